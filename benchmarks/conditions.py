"""Keys needed, and the estimate, when spam is rare or nearly all, or the labels are poor."""

from dataclasses import replace

from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for, measure, quietly
from mailtriage.evaluate.corpus import open_corpus
from mailtriage.evaluate.simulation import Trial
from mailtriage.store.home import Home
from tests.support import sample, sorted_sample

FEW = Trial(keys=140, every=20, runs=5, whole=True)


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "conditions")
        measure(f"{name}, a coin as the teacher", corpus, replace(FEW, keys=100, slip_rate=0.5))
        measure(f"{name}, 100 spam and 3 ham imported", corpus, replace(FEW, imported=(100, 3)))
        for share in (0.02, 0.98):
            trial = replace(FEW, keys=100, runs=3, spam_share=share)
            result = measure(f"{name}, {share:.0%} spam", corpus, trial)
            show(
                "  keys until both classes are found", [r.keys_to_both_classes for r in result.runs]
            )
    sorted_mail = sorted_sample(bench.empty("sample"), len(sample()))  # type: ignore[no-untyped-call]
    measure("the sample", open_corpus(sorted_mail, Home(bench.empty("sample-home")), quietly), FEW)
