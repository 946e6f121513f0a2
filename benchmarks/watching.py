"""What the watcher costs, and spamc beside bogofilter. Run it on an idle machine."""

import subprocess
import time
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import bogofilter
from benchmarks.bench import Bench, show, write_maildir
from benchmarks.scale import varied
from benchmarks.watcher import Watcher

SIZE, CALLS, AT_ONCE, IDLE = 100_000, 500, 50, 30


def run(bench: Bench) -> None:
    listing = bench.listing("trec07p")
    known, later = listing[:2000], listing[2000 : 2000 + CALLS]
    home, words = bench.taught_home(known), bench.empty("bogofilter-watching")
    bogofilter.train(words, known)
    inbox = bench.once(f"{SIZE}.Maildir", lambda p: write_maildir(p, islice(varied(bench), SIZE)))
    with Watcher(home, inbox, "--sweep") as watcher:
        ours, theirs = [*watcher.spamc, "-x"], ["bogofilter", "-C", "-d", str(words), "-p", "-e"]
        times = np.array([[_call(c, [file]) for c in (ours, theirs)] for _, file in later]) * 1000
        show("spamc / bogofilter, median", "{:.2f} / {:.2f} ms".format(*np.median(times, axis=0)))
        show("  mean", "{:.2f} / {:.2f} ms".format(*times.mean(axis=0)))
        files = [file for _, file in later[:AT_ONCE]]
        show(f"  {AT_ONCE} at once", f"{_call(ours, files):.2f} / {_call(theirs, files):.2f} s")
        waits = []
        for number, file in enumerate([file for spam, file in known if spam][:10]):
            path = inbox / f"new/{time.time_ns()}.{number}.bench"
            path.write_bytes(b"Message-ID: <%s>\n" % path.name.encode() + _message(file))
            waits.append(watcher.until(partial(_is_gone, path)))
            time.sleep(2)
        show(
            f"new spam filed, among {SIZE:,}", f"{np.median(waits):.2f} s, {max(waits):.2f} at most"
        )
        time.sleep(5)  # for the round that follows its own last move
        before = watcher.cpu_seconds()
        time.sleep(IDLE)
        used = watcher.cpu_seconds() - before
        show(f"idle for {IDLE} s: CPU, memory", f"{used:.2f} s, {watcher.megabytes()} MB")


def _message(file: Path) -> bytes:
    """Without its `From ` line."""
    return file.read_bytes().partition(b"\n")[2]


def _is_gone(path: Path) -> bool:
    return not path.exists()


def _call(command: Sequence[str], files: Sequence[Path]) -> float:
    started, running = time.perf_counter(), []
    for file in files:
        with file.open("rb") as message:
            running.append(subprocess.Popen(command, stdin=message, stdout=subprocess.DEVNULL))
    if sum(abs(process.wait()) for process in running):
        raise RuntimeError(f"{command[0]} failed")
    return time.perf_counter() - started
