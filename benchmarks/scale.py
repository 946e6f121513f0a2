"""Speed and memory from 10,000 to 1,000,000 messages. Copies say nothing of accuracy."""

from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path

from benchmarks.bench import MAILTRIAGE, Bench, seconds, show, write_maildir, write_mbox
from benchmarks.commands import screens
from benchmarks.searching import search_times, sender_times
from benchmarks.terminal import Terminal
from mailtriage.mail.headers import envelope_length

SIZES = (("mbox", 10_000), ("mbox", 100_000), ("Maildir", 10_000), ("Maildir", 100_000))
LARGEST = ("mbox", 1_000_000)


def run(bench: Bench) -> None:
    for kind, size in (*SIZES, LARGEST):
        mailbox = bench.once(f"{size}.{kind}", partial(_build, bench, kind, size))
        name = f"{size:,} as {kind}"
        with Terminal(bench.empty("home"), mailbox) as app:
            cold = app.first_message
        home = bench.empty("home")
        read = seconds(home, MAILTRIAGE, "status", mailbox)
        taken = seconds(home, MAILTRIAGE, "index", mailbox)
        stored = sum(file.stat().st_size for file in (home / "cache").rglob("*"))
        show(f"{name}: first pass, search index", f"{read:.1f} s, {taken:.1f} s")
        show("  bytes of cache a message", f"{stored / size:.0f}")
        with Terminal(home, mailbox) as app:
            show("  first message, cold / reopened", f"{cold:.2f} / {app.first_message:.2f} s")
            show("  key to paint", app.key_times(40))
            app.wait_for(b"Up to date", timeout=1200)
            screens(app)
            search_times(app)
            sender_times(app)
            show("  private memory", f"{app.private_megabytes()} MB")
        show("  status", f"{seconds(home, MAILTRIAGE, 'status'):.1f} s")
        show("  senders", f"{seconds(home, MAILTRIAGE, 'senders'):.1f} s")


def _build(bench: Bench, kind: str, size: int, path: Path) -> None:
    (write_mbox if kind == "mbox" else write_maildir)(path, islice(varied(bench), size))


def varied(bench: Bench) -> Iterator[bytes]:
    """Both corpora over and over, each copy with its own id and subject."""
    raws = [
        raw[envelope_length(raw) :] for name in bench.names[::-1] for raw in bench.messages(name)
    ]
    for number in count():
        raw = raws[number * 7919 % len(raws)]
        tagged = raw.replace(b"\nSubject: ", b"\nSubject: %x " % number, 1)
        yield b"Message-ID: <%d@example.com>\n%s" % (number, tagged)
