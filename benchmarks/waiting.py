"""Time waited on trec07p as one mbox. Run it on an idle machine."""

import sys
from statistics import median

from benchmarks.bench import MAILTRIAGE, Bench, seconds, show
from benchmarks.terminal import Terminal


def run(bench: Bench) -> None:
    mbox, listing = bench.mbox("trec07p"), bench.listing("trec07p")
    home = bench.taught_home(listing[:2000])
    pairs = [
        (
            seconds(home, MAILTRIAGE, "classify", input=file.read_bytes()),
            seconds(home, sys.executable, "-c", "import numpy"),
        )
        for _, file in listing[5000:5030]
    ]
    ours, numpy = (1000 * median(times) for times in zip(*pairs, strict=True))
    show("classify, one message / import numpy", f"{ours:.0f} / {numpy:.0f} ms, {ours / numpy:.2f}")

    home = bench.empty("home")
    with Terminal(home, mbox) as app:
        show("first message, cold", f"{app.first_message:.2f} s")
        show("key to paint, while indexing", app.key_times(30))
    seconds(home, MAILTRIAGE, "index", mbox)
    with Terminal(home, mbox) as app:
        show("first message, warm", f"{app.first_message:.2f} s")
        show("key to paint, 80x24", app.key_times(100))
        app.wait_for(b"Up to date")
        app.idle(1)
        before = app.cpu_seconds()
        app.idle(10)
        show("CPU in 10 s with nothing to refine", f"{app.cpu_seconds() - before:.2f} s")
    with Terminal(home, mbox, (50, 200)) as app:
        show("key to paint, 200x50", app.key_times(40))
    small = bench.mbox("spamassassin")
    with Terminal(bench.empty("small-home"), small) as app:  # the other may still be learning
        show("key to paint, SpamAssassin, from cold", app.key_times(40))
