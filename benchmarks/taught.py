"""Time waited once a mailbox is sorted and has taught the filter. Run it on an idle machine."""

import shutil
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.bench import MAILTRIAGE, Bench, seconds, show, write_mbox
from benchmarks.commands import first_line_of_report
from benchmarks.keys import corpus_for
from benchmarks.terminal import Terminal
from benchmarks.young import halves
from mailtriage.core.vectors import Vectors
from mailtriage.evaluate.corpus import Corpus
from mailtriage.evaluate.simulation import Teacher, Trial
from mailtriage.index.database import Index
from mailtriage.learn.svm import Svm

KEYS = 130
SIZES = (10_000, 75_419)


def run(bench: Bench) -> None:
    corpus = corpus_for(bench, "trec07p", "taught")
    for size in SIZES:
        mail = islice(bench.messages("trec07p"), size)
        mbox = write_mbox(bench.scratch / f"first-{size}.mbox", mail)
        home = bench.empty(f"taught-{size}")
        label(corpus, size, home, KEYS)
        seconds(home, MAILTRIAGE, "index", mbox)
        time_waits(f"{size:,}, {KEYS} keys", home, mbox, next(bench.messages("spamassassin")))


def time_waits(name: str, home: Path, mbox: Path, other_mail: bytes) -> None:
    show(f"{name}: status, with a fit", f"{seconds(home, MAILTRIAGE, 'status', mbox):.1f} s")
    show("  status, again", f"{seconds(home, MAILTRIAGE, 'status', mbox):.1f} s")
    show("  report, whole", f"{seconds(home, MAILTRIAGE, 'report', mbox):.1f} s")
    with Terminal(home, mbox) as app:
        show("  first message", f"{app.first_message:.2f} s")
        app.idle(20)  # until every message is scored
        show("  the report's first line", first_line_of_report(app))
    with Terminal(home, mbox) as app:
        show("  key to paint", app.key_times(40))
        show("  private memory", f"{app.private_megabytes()} MB")
    piped = seconds(home, MAILTRIAGE, "learn", "--ham", "-", input=other_mail)
    delivered = seconds(home, MAILTRIAGE, "classify", input=other_mail)
    show("  a piped label, and a delivery just after", f"{piped:.2f} s, {delivered:.2f} s")
    seconds(home, MAILTRIAGE, "status", mbox)  # waits for the fit that the label began


def label(corpus: Corpus, size: int, home: Path, keys: int) -> None:
    """Give the home the labels of so many keys on the first messages."""
    pool = replace(corpus.pool, rows=np.concatenate(halves(corpus))[:size])
    with closing(Index(corpus.setup.home)) as index:
        teacher = Teacher(corpus, pool, Vectors(index, Svm()), Trial(keys=keys, every=keys + 1), 0)
        with closing(teacher.core):
            list(teacher.teach())
    shutil.copy(corpus.setup.home.labels, home)
