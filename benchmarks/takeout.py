"""Modern mail: a Google Takeout, with Gmail's labels as the teacher."""

from dataclasses import replace

import numpy as np

from benchmarks.bench import Bench, show
from benchmarks.keys import SEEDS, measure, show_done
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.pool import no_rows
from mailtriage.core.setup import Setup
from mailtriage.evaluate.corpus import Corpus
from mailtriage.evaluate.simulation import Trial
from mailtriage.mail.sources import discover
from mailtriage.store.home import Home


def run(bench: Bench) -> None:
    sources = discover([bench.corpora / "formats/takeout"])
    setup = Setup(Home(bench.empty("takeout")), sources, durable=False)
    with Core(setup) as core:
        pool = read_mail(core).pool
    spam = np.isin(np.arange(pool.size), pool.junk)
    show("Takeout: messages / in Gmail's Spam", f"{len(pool.rows)} / {len(pool.junk)}")
    # Gmail's filing is the answer, so it is hidden from the app.
    corpus = Corpus(setup, replace(pool, junk=no_rows()), spam)
    trial = Trial(keys=240, runs=SEEDS, whole=True)
    for name, misfiled in (("no Junk folder", None), ("5% misfiled", 0.05)):
        result = measure(f"Takeout, {name}", corpus, replace(trial, misfiled=misfiled))
        errors = [f"{error:.1%}" for keys, error, _ in result.curve() if keys in (20, 50, 100)]
        show("  wrong after 20 / 50 / 100 keys", " / ".join(errors))
        show_done(result)
