"""What one more label costs, with few labels, with many, and on large messages."""

import base64
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.bench import MAILTRIAGE, Bench, seconds, show, write_maildir
from benchmarks.terminal import Terminal
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore
from mailtriage.store.locks import exclusive
from mailtriage.store.saved_filter import load_filter

DELIVERIES = 8


def run(bench: Bench) -> None:
    listing = bench.listing("trec07p")
    later = [(spam, file.read_bytes()) for spam, file in listing[30_000:30_010]]
    for count in (200, 20_000):
        home = bench.taught_home(listing[:count])
        piped, fitted = [], []
        for spam, raw in later:
            option = "--spam" if spam else "--ham"
            piped.append(seconds(home, MAILTRIAGE, "learn", option, "-", input=raw))
            fitted.append(piped[-1] + _seconds_until_fitted(Home(home)))
        show(f"{count:,} labels: a piped label", f"{median(piped):.2f} s")
        show("  until the filter has learned it", f"{median(fitted):.2f} s")
        Home(home).filter.unlink()
        show(f"  slowest of {DELIVERIES} deliveries with no filter", f"{_burst(home, raw):.2f} s")
        _seconds_until_fitted(Home(home))
    large = bench.once("large.maildir", lambda path: write_maildir(path, _large_messages(60)))
    home = bench.empty("home")
    seconds(home, MAILTRIAGE, "index", large)
    with Terminal(home, large) as app:
        app.idle(5)
        show("key to paint, 50 messages of 25 MB", app.key_times(50))
    size = sum(path.stat().st_size for path in home.rglob("*"))
    show("  the home after them", f"{size / 1e6:.0f} MB")


def _burst(home: Path, raw: bytes) -> float:
    with ThreadPoolExecutor(DELIVERIES) as pool:
        waits = [
            pool.submit(seconds, home, MAILTRIAGE, "classify", input=raw) for _ in range(DELIVERIES)
        ]
    return max(wait.result() for wait in waits)


def _seconds_until_fitted(home: Home) -> float:
    started = time.perf_counter()
    with closing(LabelStore(home)) as store:
        while not (saved := load_filter(home)) or saved.revision != store.revision():
            time.sleep(0.02)
    waited = time.perf_counter() - started
    with exclusive(home.fit_lock):  # the backup is still under way
        return waited


def _large_messages(count: int) -> Iterator[bytes]:
    chance = random.Random(0)
    for number in range(count):
        yield (
            b"From: photos%d@example.com\nSubject: Album %d\n" % (number % 7, number)
            + b'Content-Type: multipart/mixed; boundary="b"\n\n--b\n\nHere is album %d.\n' % number
            + b"--b\nContent-Type: application/zip\nContent-Transfer-Encoding: base64\n\n"
            + base64.encodebytes(chance.randbytes(18_500_000))
            + b"--b--\n"
        )
