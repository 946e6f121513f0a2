"""However the core got to where it is, it knows what one that starts from nothing would."""

import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict

import numpy as np
import pytest

from mailtriage.actions.learn import Request, learn
from mailtriage.actions.status import status
from mailtriage.core import events
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.core.snapshot import Mark
from mailtriage.errors import TriageError
from mailtriage.mail.sources import discover
from mailtriage.store.entries import Label
from mailtriage.store.home import Home
from tests.core.driving import Session, truth
from tests.support import sample, write_maildir, write_mbox

SEEDS = 6
EVENTS = 60
CHECK_EVERY = 12
CLOSE = 2e-3  # of a margin


class World:
    """An open app, its mail, and other programs. The other programs have their own connections."""

    def __init__(self, folder, seed):
        self.folder, self.home, self.random = folder, folder / "home", random.Random(seed)
        self.mail = [raw for raw, _ in self.random.sample(sample(), 70)]
        self.maildir, self.mbox = folder / "Maildir", folder / "Archive.mbox"
        self.folders = [self.maildir, self.maildir / ".Junk", self.maildir / ".Trash"]
        for path, part in zip(self.folders, (slice(25), slice(25, 30), slice(30, 33)), strict=True):
            write_maildir(path, [])
            for raw in self.mail[part]:
                self.put(path, raw)
        write_mbox(self.mbox, self.mail[22:24] + self.mail[33:42])
        self.session = Session(self.home, self.maildir, self.mbox)
        self.session.settle()

    def put(self, folder, raw):
        (folder / f"cur/1767225600.R{self.random.getrandbits(48)}.host:2,S").write_bytes(raw)

    def some_file(self):
        return self.random.choice(sorted(self.maildir.glob("**/cur/*")))

    def some_label(self):
        return self.random.choice(list(Label))

    def other_program(self, option, piped=b"", path=None):
        paths = {name: [] for name in ("spam", "ham", "filed", "forget")}
        paths[option] = [path] if path else []
        learn(Home(self.home), {}, Request(paths, piped, option), ignore, ignore)
        self.maybe(lambda: self.session.core.apply(events.LabelsMayHaveChanged()))

    def maybe(self, notice):
        """The app may hear of a change only after more has happened."""
        if self.random.random() < 0.7:
            notice()

    def label(self):
        if question := self.session.now.question:
            self.session.label(truth(question))

    def skip(self):
        if self.session.now.question:
            self.session.label(None)

    def label_group(self):
        rows = self.session.now.marked(Mark.OPEN).tolist()
        if question := self.session.now.question:
            others = set(rows) - set(self.session.now.pool.rows_of([question.id]).tolist())
            self.session.label(truth(question), lookalikes=sorted(others)[:3])

    def relabel(self):
        ids = sorted(self.session.decisions.histories)
        for row in self.session.browser.rows_of(self.random.sample(ids, min(len(ids), 1))):
            if question := self.session.question(int(row)):
                self.session.label(self.some_label(), question)

    def undo(self):
        self.session.undo()

    def redo(self):
        self.session.undo()
        if self.random.random() < 0.3:
            self.pipe()
        try:
            self.session.redo()
        except TriageError as refusal:
            assert "since" in str(refusal)

    def pipe(self):
        self.other_program(self.some_label().value, self.random.choice(self.mail))

    def import_mbox(self):
        path = self.folder / f"sorted{self.random.getrandbits(32)}"
        write_mbox(path, self.random.sample(self.mail, 5))
        self.other_program(self.some_label().value, path=path)
        if self.random.random() < 0.5:
            path.unlink()

    def forget(self):
        for id in sorted(self.session.decisions.labelled)[:1]:
            if copy := self.session.storage.store.copy_of(id):
                self.other_program("forget", copy.message.raw)

    def deliver(self):
        self.put(self.random.choice(self.folders), self.random.choice(self.mail))
        self.maybe(self.session.read_mail)

    def delete(self):
        self.some_file().unlink()
        self.maybe(self.session.read_mail)

    def move(self):
        file = self.some_file()
        file.rename(self.random.choice(self.folders) / "cur" / file.name)
        self.maybe(self.session.read_mail)

    def make_folder(self):
        self.folders.append(write_maildir(self.maildir / f".Folder{len(self.folders)}", []))
        self.put(self.folders[-1], self.random.choice(self.mail))
        self.maybe(self.session.read_mail)

    def rewrite_mbox(self):
        write_mbox(self.mbox, self.random.sample(self.mail, self.random.randrange(12)))
        self.maybe(self.session.read_mail)

    def happen(self):
        own = [*[self.label] * 4, self.skip, self.label_group, self.relabel, self.undo, self.redo]
        others = [self.pipe, self.import_mbox, self.forget]
        mail = [self.deliver, self.delete, self.move, self.make_folder, self.rewrite_mbox]
        event = self.random.choice(own + others + mail)
        print(event.__name__)  # shown with a failure
        event()
        for _ in range(self.random.choice([0, 1, 2, 5, 15, 40])):
            if self.session.refiner.has_work(self.session.now):
                self.session.step()

    def home_with_no_cache(self):
        home = Home(self.folder / "afresh")
        shutil.rmtree(home.root, ignore_errors=True)
        home.root.mkdir(mode=0o700)
        with closing(sqlite3.connect(home.labels)) as copy:
            self.session.storage.store.db.backup(copy)
        return home.root


def ignore(*_):
    pass


def known(session):
    """By id, as rows differ from one index to another. Gives the exact facts, and the margins."""
    now = session.now
    ids = session.storage.index.ids_of(now.pool.rows.tolist())
    facts = {
        "marks": {ids[row]: now.marks[row] for row in now.pool.rows.tolist()},
        "junk": {ids[row] for row in now.pool.junk.tolist()},
        "copies": (now.pool.copies, dict(now.pool.left_out)),
        "labels": now.decisions.labelled,
        "skips": set(now.decisions.skipped),
        "steps": now.decisions.steps,
        "answers": now.decisions.answers,
        "counts": [now.decisions.counts[label] for label in Label],
        "learned": now.filter and (now.filter.spam, now.filter.ham),
        "unlabelled": now.scores.unlabelled,
        "has a question": bool(now.question) or not len(now.marked(Mark.OPEN)),
    }
    return facts, {id: now.verdicts.margins[row] for row, id in ids.items() if now.filter}


def contents(now):
    arrays = now.marks, now.scores.margins, now.pool.rows, now.pool.junk, now.pool.short_ids
    weights = now.filter and now.filter.weights.sum()
    decisions = now.decisions.histories, now.decisions.steps, now.decisions.counts
    mappings = *decisions, now.queue.follow_ups, now.model.latest, now.pool.left_out
    return [array.tobytes() for array in arrays], [dict(m) for m in mappings], weights


def check_against_a_fresh_start(world):
    session, paths = world.session, (world.maildir, world.mbox)
    session.read_mail()
    session.settle()
    afresh = Session(world.home_with_no_cache(), *paths)
    afresh.settle()
    (facts, margins), (fresh_facts, fresh_margins) = known(session), known(afresh)
    afresh.core.close()
    assert facts == fresh_facts
    assert margins == pytest.approx(fresh_margins, abs=CLOSE)

    with Core(Setup(Home(world.home), discover(paths, require_mail=False))) as core:
        read_mail(core)
        told = asdict(status(core))
    now = session.now
    assert (told["messages"], told["copies"]) == (len(now.pool.rows), now.pool.copies)
    assert told["labelled"] == {label: now.decisions.counts[label] for label in Label}
    if now.filter:
        assert sum(told["predicted"].values()) == now.scores.unlabelled
        on_the_line = np.sum(np.abs(now.margins_of(now.unlabelled())) < CLOSE)
        assert abs(told["predicted"]["spam"] - now.tally.leaning_spam) <= on_the_line


@pytest.mark.parametrize("seed", range(SEEDS))
def test_after_any_events_the_snapshot_equals_one_built_from_nothing(tmp_path, seed):
    world, earlier = World(tmp_path, seed), []
    for count in range(1, EVENTS + 1):
        world.happen()
        earlier.append((world.session.now, contents(world.session.now)))
        if count % CHECK_EVERY == 0:
            check_against_a_fresh_start(world)
    for snapshot, as_it_was in earlier:
        assert contents(snapshot) == as_it_was
