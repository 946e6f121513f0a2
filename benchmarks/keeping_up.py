"""trec07p delivered in order, to a person who corrects most mistakes a day late, by moving files.

A mistake is spam that is not called spam, or good mail that is.
"""

import shutil
import socket
from collections import Counter, defaultdict
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from benchmarks import bogofilter
from benchmarks.bench import MAILTRIAGE, Bench, seconds, show, write_maildir
from benchmarks.keys import corpus_for
from benchmarks.taught import label
from benchmarks.watcher import Watcher
from mailtriage.core.decisions import Decisions
from mailtriage.learn.digest import digest
from mailtriage.learn.features import encode
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.message import Message
from mailtriage.store.entries import Label
from mailtriage.store.home import Home
from mailtriage.store.journal import Journal, Stage
from mailtriage.store.label_store import LabelStore
from mailtriage.store.saved_filter import load_filter

KEYS, CORRECTED, DAY = 100, 0.8, 86400
OURS, FROZEN = "mailtriage watch", "mailtriage, left frozen"
SAME, OWN = "bogofilter, the same corrections", "bogofilter, its own mistakes corrected"

Mail = list[tuple[bool, Path]]


def run(bench: Bench) -> None:
    listing = bench.listing("trec07p")
    first, home, inbox = len(listing) // 10, bench.empty("home"), bench.empty("mail") / "Maildir"
    label(corpus_for(bench, "trec07p", "keeping-up"), first, home, KEYS)
    write_maildir(inbox, (file.read_bytes() for _, file in listing[:first]))
    write_maildir(inbox / ".Junk", [])
    seconds(home, MAILTRIAGE, "status", inbox)
    frozen = load_filter(Home(home))
    assert frozen
    words = {peer: bench.empty(f"bogofilter-{number}") for number, peer in enumerate((SAME, OWN))}
    for folder in words.values():
        bogofilter.train(folder, _keyed(home, bench.empty("keyed")))
    draws = np.random.default_rng(0).random(len(listing))
    noticed = {file for (_, file), draw in zip(listing, draws, strict=True) if draw < CORRECTED}
    mistakes: dict[str, Counter[bool]] = defaultdict(Counter)
    to_correct: dict[str, Mail] = defaultdict(list)
    with Watcher(home, inbox) as watcher, closing(LabelStore(Home(home))) as store:
        for day in _days(listing[first:]):
            files = [file for _, file in day]
            called = {peer: list(bogofilter.judge(words[peer], files)[1]) for peer in words}
            messages = [Message(file.read_bytes()) for file in files]
            margins = frozen.filter.margins(encode([*map(digest, messages)]))
            called[FROZEN] = list(frozen.filter.cutoffs.give(Verdict.SPAM, margins))
            called[OURS] = [_is_spam(watcher.socket, message.raw) for message in messages]
            for file, is_spam in zip(files, called[OURS], strict=True):
                shutil.copy(file, _place(inbox, file, is_spam))
            _correct(to_correct[OURS], inbox, watcher, store)
            bogofilter.train(words[SAME], to_correct[OURS])
            bogofilter.train(words[OWN], to_correct[OWN])
            for who, verdicts in called.items():
                wrong = [mail for mail, said in zip(day, verdicts, strict=True) if said != mail[0]]
                mistakes[who].update(spam for spam, _ in wrong)
                to_correct[who] = [mail for mail in wrong if mail[1] in noticed]
        show("labels in the end", Decisions().caught_up(store)[0].total)
    show("mistakes: spam let through + good mail lost, of", f"{len(listing) - first:,}")
    for who, counts in mistakes.items():
        show(f"  {who}", f"{counts[True]:,} + {counts[False]:,} = {counts.total():,}")


def _keyed(home: Path, folder: Path) -> Mail:
    mail = []
    with closing(LabelStore(Home(home))) as store:
        for id, entry in Decisions().caught_up(store)[0].labelled.items():
            if filed := store.copy_of(id):
                (folder / id).write_bytes(filed.message.raw)
                mail.append((entry.label is Label.SPAM, folder / id))
    return mail


def _days(mail: Mail) -> list[Mail]:
    days: dict[int, Mail] = defaultdict(list)
    day = 0
    for spam, file in mail:
        day = max(day, (Message(file.read_bytes()).received or 0) // DAY)
        days[day].append((spam, file))
    return [*days.values()]


def _place(inbox: Path, file: Path, is_spam: bool) -> Path:
    return (inbox / ".Junk" if is_spam else inbox) / "new" / file.name


def _is_spam(path: Path, raw: bytes) -> bool:
    """As `spamc -c` asks, without the time that it takes to start."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        connection.sendall(b"CHECK SPAMC/1.5\r\nContent-length: %d\r\n\r\n%s" % (len(raw), raw))
        reply = connection.recv(4096)
    assert b"EX_OK" in reply
    return b"Spam: True" in reply


def _correct(mail: Mail, inbox: Path, watcher: Watcher, store: LabelStore) -> None:
    """Move them, say yes if asked, and wait until the filter has learned them."""
    journal, home = Journal(store), store.home
    ids = [Message(file.read_bytes()).id for _, file in mail]
    for spam, file in mail:
        _place(inbox, file, not spam).rename(_place(inbox, file, spam))
    with suppress(TimeoutError):  # no move is seen while a twin stays behind
        watcher.until(lambda: all(map(journal.of, ids)) and not journal.at(Stage.SEEN))
    if journal.at(Stage.HELD):
        seconds(home.root, MAILTRIAGE, "learn", "--moves", "yes")
    watcher.until(lambda: store.revision().encode() in _start_of(home.filter), timeout=600)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(200)
