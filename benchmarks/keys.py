"""Keys needed with default settings, and how far the app's own claims can be trusted."""

from collections.abc import Iterable

import numpy as np

from benchmarks.bench import Bench, show
from mailtriage.core.storage import Storage
from mailtriage.evaluate.corpus import Corpus, open_corpus
from mailtriage.evaluate.simulation import Point, Simulation, Trial, simulate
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


def trial_for(name: str, **marked: Iterable[int]) -> Trial:
    """Marking takes as long as ten keys, so each corpus has the numbers of keys that matter."""
    keys = tuple(sorted({20, *marked[name]}))
    return Trial(keys=keys[-1], marked=keys, runs=SEEDS, whole=True)


def measure(name: str, corpus: Corpus, trial: Trial) -> Simulation:
    result = simulate(corpus, trial, quietly)
    keys, errors, _ = zip(*result.curve(), strict=True)
    show_keys(name, list(keys), list(errors))
    _show_estimates([point for run in result.runs for point in run.points])
    return result


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "keys")
        trial = trial_for(
            name,
            spamassassin=[70, *range(85, 130, 5), *range(130, 231, 10)],
            trec07p=[*range(45, 70, 5), *range(70, 161, 10)],
        )
        show_done(measure(f"{name}, no Junk folder", corpus, trial))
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


def _show_estimates(points: list[Point]) -> None:
    given = [(p.keys, p.wrong - p.wrong_labels, p.estimate) for p in points if p.estimate]
    if not given:
        return
    inside = np.mean([said.low <= wrong <= said.high for _, wrong, said in given])
    narrow = np.mean([said.high <= 6 * said.low + 5 for *_, said in given])
    # An estimate that is still withheld after 100 keys is a miss.
    near = sum(said.likely / 2 <= wrong <= said.likely * 2 for k, wrong, said in given if k >= 100)
    late = sum(point.keys >= 100 for point in points)
    show(
        "  estimates given / in range / narrow / within 2x from 100 keys",
        f"{len(given)} of {len(points)} / {inside:.0%} / {narrow:.0%} / {near} of {late}",
    )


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
