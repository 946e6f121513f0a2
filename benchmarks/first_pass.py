"""The first pass over a mailbox, beside bogofilter. Run it on an idle machine."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from benchmarks import bogofilter
from benchmarks.bench import MAILTRIAGE, Bench, seconds, show, write_maildir, write_mbox
from benchmarks.scale import varied
from mailtriage.mail import mbox

MODERN, FOLDERS = 10_000, 2000


def run(bench: Bench) -> None:
    known, words = bench.listing("trec07p")[:2000], bench.empty("bogofilter-first-pass")
    bogofilter.train(words, known)
    modern = bench.once("takeouts.mbox", lambda p: write_mbox(p, islice(_takeouts(bench), MODERN)))
    for name, mail in (("trec07p", bench.mbox("trec07p")), (f"{MODERN:,} of the Takeout", modern)):
        home = bench.taught_home(known)
        theirs = seconds(words, "bogofilter", "-C", "-d", words, "-M", "-T", "-I", mail)
        cold, again = (seconds(home, MAILTRIAGE, "classify", mail) for _ in range(2))
        show(f"{name}: bogofilter -M -T", f"{theirs:.1f} s")
        show("  classify PATH, cold", f"{cold:.1f} s, {theirs / cold:.2f} times as fast")
        show("  again", f"{again:.1f} s")
        show("  then the search index", f"{seconds(home, MAILTRIAGE, 'index', mail):.1f} s")
    tree = bench.once("folders", lambda path: _write_tree(bench, path))
    seconds(home, MAILTRIAGE, "status", tree)
    show(f"a plan over {FOLDERS:,} folders", f"{seconds(home, MAILTRIAGE, 'sweep', tree):.1f} s")


def _takeouts(bench: Bench) -> Iterator[bytes]:
    """Its messages over and over, each copy with its own id and subject."""
    (path,) = (bench.corpora / "formats/takeout").glob("*.mbox")
    data = path.read_bytes()
    with path.open("rb") as file:
        raws = [mbox.unpack(data[start : start + length]) for start, length in mbox.spans(file)]
    for number in count():
        tagged = raws[number % len(raws)].replace(b"\nSubject: ", b"\nSubject: %x " % number, 1)
        yield b"Message-ID: <%d@example.com>\r\n%s" % (number, tagged)


def _write_tree(bench: Bench, root: Path) -> None:
    mail = varied(bench)
    for name in ("INBOX", "Junk", *(f"Folder {number}" for number in range(FOLDERS - 2))):
        write_maildir(root / name, islice(mail, 2))
