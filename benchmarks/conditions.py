"""Keys needed when spam is rare or nearly all, and when the teacher slips."""

from dataclasses import replace

from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for, measure, trial_for
from mailtriage.evaluate.simulation import Trial


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "conditions")
        for share in (0.02, 0.1, 0.98):
            trial = Trial(keys=100, runs=3, whole=True, spam_share=share)
            result = measure(f"{name}, {share:.0%} spam", corpus, trial)
            show(
                "  keys until both classes are found", [r.keys_to_both_classes for r in result.runs]
            )
        trial = replace(trial_for(name, spamassassin=(100, 190), trec07p=(60, 130)), every=10)
        runs = measure(f"{name}, 3% of keys wrong", corpus, replace(trial, slip_rate=0.03)).runs
        again, slips = sum(r.slips_offered_again for r in runs), sum(r.slips for r in runs)
        show(
            "  slips offered again / second looks",
            f"{again} of {slips} / {[r.rechecks for r in runs]}",
        )
