"""Keys needed when the mail starts in an inbox and a Junk folder, however well it is filed."""

from dataclasses import replace

import numpy as np

from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for, measure, trial_for
from benchmarks.young import deliver, halves
from mailtriage.evaluate.corpus import Corpus

MONTH = 30 * 24 * 3600


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "filing")
        trial = trial_for(
            name, spamassassin=range(70, 131, 10), trec07p=[*range(35, 61, 5), 80, 100]
        )
        result = measure(f"{name}, 5% misfiled", corpus, replace(trial, misfiled=0.05))
        shares = [run.misfiled / run.messages for run in result.runs]
        show("  misfiled at the start", f"{min(shares):.1%} to {max(shares):.1%}")
        for what, share in (("at random", 0.5), ("backwards", 0.95)):
            trial = trial_for(name, spamassassin=range(100, 141, 10), trec07p=range(50, 81, 10))
            measure(f"{name}, filed {what}", corpus, replace(trial, misfiled=share, runs=5))
        _short_junk(name, corpus)


def _short_junk(name: str, corpus: Corpus) -> None:
    """Junk holds the spam of the last month. Earlier spam was deleted, or never filed."""
    past, future = halves(corpus)
    times, spam = corpus.pool.received[past], corpus.spam[past]
    is_old = times < np.quantile(times[spam], 0.98) - MONTH
    for what, rows in (("deleted", past[~(spam & is_old)]), ("in the inbox", past)):
        mailbox = replace(corpus.pool, rows=rows, junk=np.sort(past[spam & ~is_old]))
        deliver(f"{name}, older spam {what}", corpus, mailbox, future, (120,), runs=3)
