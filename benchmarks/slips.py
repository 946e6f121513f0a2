"""Keys needed, and the estimate, when 3% of the keys are wrong."""

from dataclasses import replace

from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for, measure, trial_for


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "slips")
        trial = trial_for(name, spamassassin=range(100, 191, 10), trec07p=range(60, 131, 10))
        runs = measure(f"{name}, 3% of keys wrong", corpus, replace(trial, slip_rate=0.03)).runs
        again, slips = sum(r.slips_offered_again for r in runs), sum(r.slips for r in runs)
        show(
            "  slips offered again / second looks",
            f"{again} of {slips} / {[r.rechecks for r in runs]}",
        )
