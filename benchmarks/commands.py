"""Every other command and screen: on trec07p, and on large modern HTML mail."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import MAILTRIAGE, Bench, seconds, show, write_maildir, write_mbox
from benchmarks.terminal import MESSAGE, Terminal

FORMATS = ("jsonl", "csv", "notmuch", "mbox", "maildir", "trec")


def run(bench: Bench) -> None:
    small = bench.once(
        "spamassassin.maildir", lambda p: write_maildir(p, bench.messages("spamassassin"))
    )
    home = bench.taught_home(bench.listing("trec07p")[::75][:1000])
    with Terminal(home, small) as app:
        app.idle(8)  # until the mailbox is read
        show("report screen, 1,000 labels", first_line_of_report(app))

    home = bench.empty("home")
    _learn(bench, home, "spamassassin")
    _time(home, "report, 6,046 labels", "report", "--labels-only", "--details")
    for format in FORMATS:
        output = bench.empty("export") / "out"
        _time(home, f"export {format}, 6,046", "export", "--format", format, "--output", output)
    _time(home, "sweep --yes, 1,896 of 6,046", "sweep", small, "--yes")
    _time(home, "sweep --undo", "sweep", "--undo")

    home = bench.empty("home")
    _learn(bench, home, "trec07p")
    _time(home, "status, 75,419, all labelled", "status", bench.mbox("trec07p"))
    other = bench.mbox("spamassassin")
    with Terminal(home, other) as app:
        show("first message, 75,000 labels", f"{app.first_message:.2f} s")
        show("key to paint, 75,000 labels", app.key_times(40))
        show("report screen, 75,000 labels", first_line_of_report(app))
    seconds(home, MAILTRIAGE, "status")  # waits for the fit that the app left running

    modern = bench.once("modern.mbox", lambda path: write_mbox(path, _newsletters(2000)))
    home = bench.empty("home")
    _time(home, "index, 2,000 HTML messages of 100 KB", "index", modern)
    with Terminal(home, modern) as app:
        show("key to paint, 100 KB HTML", app.key_times(30))
        screens(app)


def first_line_of_report(app: Terminal) -> str:
    return f"{app.press(b'r', b'Of 1,000') / 1000:.1f} s"


def screens(app: Terminal) -> None:
    times = {
        "why": app.press(b"w", b"Toward spam"),
        "undo": app.press(b"u", MESSAGE),
        "list": app.press(b"l", rb"\d messages"),
        "next list": app.press(b"\t", rb"\d messages"),
    }
    app.press(b"\x1b[Z", rb"\d messages")
    show("  screens", ", ".join(f"{name} {time:.0f} ms" for name, time in times.items()))


def _learn(bench: Bench, home: Path, name: str) -> None:
    spam, ham = bench.mbox(name, True), bench.mbox(name, False)
    _time(home, f"learn, all of {name}", "learn", "--spam", spam, "--ham", ham)


def _time(home: Path, name: str, *arguments: object) -> None:
    show(name, f"{seconds(home, MAILTRIAGE, *arguments):.1f} s")


def _newsletters(count: int) -> Iterator[bytes]:
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5000)]
    style = "font-family:Helvetica,Arial,sans-serif;font-size:16px;line-height:24px;color:#333;" * 3
    for number in range(count):
        rows = "".join(
            f'<tr><td style="{style}"><table><tr><td>{" ".join(chance.choices(words, k=12))} '
            f'<a href="https://t.example.com/{chance.randbytes(100).hex()}">more</a></td></tr>'
            "</table></td></tr>\n"
            for _ in range(160)
        )
        yield (
            f"From: news{number % 50}@example.com\n"
            f"Subject: {' '.join(chance.choices(words, k=5))}\n"
            f"Message-ID: <{number}@example.com>\nContent-Type: text/html; charset=utf-8\n\n"
            f"<html><body><table>{rows}</table></body></html>\n"
        ).encode()
