"""Keys needed with default settings, and how far the app's own claims can be trusted."""

import numpy as np

from benchmarks.bench import Bench, show
from mailtriage.core.storage import Storage
from mailtriage.evaluate.corpus import Corpus, open_corpus
from mailtriage.evaluate.simulation import Simulation, Trial, simulate
from mailtriage.store.home import Home

GOALS = (0.005, 0.0025, 0.001)
SEEDS = 10


def corpus_for(bench: Bench, name: str, part: str) -> Corpus:
    return open_corpus([bench.corpora / name], Home(bench.empty(f"{part}-{name}")), quietly)


def quietly(done: int, total: int) -> None:
    pass


def show_keys(name: str, keys: list[int], errors: list[float]) -> None:
    reached = [
        next((k for k, e in zip(keys, errors, strict=True) if e <= goal), "-") for goal in GOALS
    ]
    left = f"{errors[-1]:.3%} left at {keys[-1]}"
    show(f"{name}: keys to 0.5% / 0.25% / 0.1%", f"{' / '.join(map(str, reached))}  ({left})")


def trial_for(name: str, **keys: tuple[int, int]) -> Trial:
    """Marking takes as long as ten keys, so each corpus has the first and last key that matter."""
    first, last = keys[name]
    return Trial(keys=last, every=5, first_marked=first, runs=SEEDS, whole=True)


def measure(name: str, corpus: Corpus, trial: Trial) -> Simulation:
    result = simulate(corpus, trial, quietly)
    keys, errors, _ = zip(*result.curve(), strict=True)
    show_keys(name, list(keys), list(errors))
    return result


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "keys")
        trial = trial_for(name, spamassassin=(70, 210), trec07p=(40, 150))
        result = measure(f"{name}, no Junk folder", corpus, trial)
        show_done(result)
        _estimates(name, result)
        _lookalikes(name, corpus)


def show_done(result: Simulation) -> None:
    """A run that was never done counts with its last marking."""
    ends = [next((p for p in run.points if p.done), run.points[-1]) for run in result.runs]
    keys, never = [end.keys for end in ends], sum(not end.done for end in ends)
    spread = f"{np.mean(keys):.0f} ({min(keys)} to {max(keys)})"
    show("  keys until it says done", f"{spread}, never in {never} runs")
    spam, ham = result.runs[0].spam, result.runs[0].messages - result.runs[0].spam
    caught, lost, wrong = np.mean([(p.spam_swept, p.ham_swept, p.wrong) for p in ends], axis=0)
    show("  then swept: spam / ham", f"{caught / spam:.2%} / {lost / ham:.3%}")
    show("  then wrong: mean / most", f"{wrong:.1f} / {max(end.wrong for end in ends)}")


def _estimates(name: str, result: Simulation) -> None:
    points = [(p.wrong, p.estimate) for r in result.runs for p in r.points if p.keys >= 100]
    near = np.mean([bool(e and e.likely / 3 <= wrong <= e.likely * 3) for wrong, e in points])
    inside = np.mean([bool(e and e.low <= wrong <= e.high) for wrong, e in points])
    show(f"{name}: estimate within 3x / truth in its range", f"{near:.0%} / {inside:.0%}")
    show(f"{name}: second looks in each run", [run.rechecks for run in result.runs])


def _lookalikes(name: str, corpus: Corpus) -> None:
    """The group that `S` would offer for each of 1,500 random messages."""
    grouped = mixed = 0
    with Storage(corpus.setup.home) as storage:
        rows = corpus.pool.rows[np.argsort(corpus.pool.signatures[corpus.pool.rows])]
        for row in np.random.default_rng(0).choice(rows, 1500, replace=False).tolist():
            group = storage.lookalikes(row, corpus.pool, 300)
            grouped += len(group)
            mixed += int((corpus.spam[group] != corpus.spam[row]).sum())
    show(f"{name}: look-alikes of the other class", f"{mixed} of {grouped}")
