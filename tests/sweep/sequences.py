"""Random days in the life of a synced mailbox, against the real Dovecot, mbsync and offlineimap.

After each sync the server must hold every message once and whole, and no sweep or undo may reverse
what the person decided. Usage: python -m tests.sweep.sequences COUNT [FIRST_SEED]
"""

import io
import os
import random
import re
import shutil
import sys
from collections import Counter, defaultdict
from contextlib import redirect_stderr, redirect_stdout
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from mailtriage.cli.failures import run
from tests.actions.mail import like
from tests.support import Cli
from tests.sweep.servers import LAYOUTS, dovecot, mbsync, offlineimap

STEPS = 30
FOLDERS = ["INBOX", "Junk", "Lists.python"]
LIMITS = [{}, {"channel": "MaxSize 50k"}, {"store": "MaxSize 50k"}]
SETUPS = [(layout, limit) for layout in LAYOUTS for limit in LIMITS] + [("offlineimap", {})] * 3
TYPICAL = {kind: like(kind) for kind in ("spam", "ham")}


def mailtriage(*arguments, input=b""):
    """In this process, as starting Python would take most of the time."""
    said, before = io.StringIO(), sys.stdin
    sys.stdin = io.TextIOWrapper(io.BytesIO(input))
    try:
        with redirect_stdout(said), redirect_stderr(said):
            run([*map(str, arguments)])
    finally:
        sys.stdin = before
    assert "unexpected" not in said.getvalue(), said.getvalue()
    assert "cannot be moved" not in said.getvalue(), said.getvalue()
    return said.getvalue()


class Sequence:
    """A local file is known by its message's number, and by whether it is only a placeholder."""

    FLAGS = None, r"(\Seen)"  # of new mail, chosen at random

    def __init__(self, server, folder, seed):
        self.random, self.clock = random.Random(seed), count()
        self.account, self.local = server.account(*FOLDERS[1:]), folder / "mail"
        layout, limit = SETUPS[seed % len(SETUPS)]
        if layout == "offlineimap":
            self.run_sync = offlineimap(self.account, self.local)
        else:
            # Half the time the sweep cannot find the settings, unless it needs them for the limit.
            is_hidden = "channel" not in limit and self.random.random() < 0.5
            config = Path.home() / ("elsewhere" if is_hidden else ".mbsyncrc")
            state = self.random.choice(["*", f"{folder}/state-"])
            self.run_sync = mbsync(self.account, self.local, config, layout, state=state, **limit)
        self.mail = []
        self.server_is_ahead = self.disk_is_ahead = False
        self.seen_in_junk = {}  # where mailtriage last saw each file
        self.moved_at = {}  # when the person last moved each message
        self.seen_moved_at = {}  # the same, for the moves that mailtriage could see
        self.decided = {}  # when, and whether for Junk
        self.swept = defaultdict(list)  # when each sweep that is not undone moved a file
        self.must_be_swept = set()
        self.done = Counter()

    def play(self):
        for _ in range(6):
            self.deliver()
        self.sync()
        weights = {self.deliver: 3, self.label: 5, self.sweep: 4, self.rescue: 2, self.undo: 2}
        weights |= {self.move_on_server: 3, self.move_on_disk: 1, self.flag: 2, self.look: 1}
        weights |= {self.sync: 3}
        for step in self.random.choices([*weights], [*weights.values()], k=STEPS):
            step()
        self.sync()
        self.account.imap.logout()
        return self.done

    def deliver(self):
        kind, seen = self.random.choice(["spam", "ham"]), self.random.choice(self.FLAGS)
        self.deliver_to(
            self.random.choice(["INBOX", *FOLDERS]), kind, seen, self.random.random() < 0.3
        )

    def deliver_to(self, folder, kind, seen=None, is_long=False):
        raw = TYPICAL[kind]
        raw = re.sub(rb"\nMessage-ID: .*", b"\nMessage-ID: <%d@sequence>" % len(self.mail), raw)
        if is_long:
            raw += b"A long line of an appendix.\n" * 3000
        self.mail.append(raw)
        self.account.deliver(folder, [raw], seen)

    def sync(self):
        self.run_sync()
        self.server_is_ahead = self.disk_is_ahead = False
        assert self.account.folders() == FOLDERS
        held = [raw for folder in FOLDERS for raw in self.account.mail(folder)]
        assert sorted(held) == sorted(self.mail)
        junk = {self.mail.index(raw) for raw in self.account.mail("Junk")}
        assert junk == {number for (number, _), in_junk in self.sides().items() if in_junk}
        self.done["syncs"] += 1

    def label(self):
        key, path = self.random.choice(sorted(self.files().items()))
        spam = self.random.random() < 0.6
        mailtriage("learn", "--spam" if spam else "--ham", "-", input=path.read_bytes())
        self.decided[key] = next(self.clock), spam
        self.must_be_swept.discard(key)
        if spam and len(self.mail[key[0]]) < 50_000:
            self.must_be_swept.add(key)

    def sweep(self, *options):
        self.watching("sweep", self.local, "--yes", *options)
        sides = self.sides()
        assert all(sides[key] for key in self.must_be_swept if key[0] not in self.moved_at)
        if self.random.random() < 0.2:
            shutil.rmtree(Path(os.environ["MAILTRIAGE_HOME"], "cache"))
            # What a sweep moved is in the journal. Of the rest, nothing is known now.
            self.seen_in_junk = {k: v for k, v in self.seen_in_junk.items() if self.swept[k]}

    def rescue(self):
        self.sweep("--rescue")

    def undo(self):
        self.watching("sweep", "--undo", self.local)

    def look(self):
        mailtriage("status", self.local)
        self.observe()

    def move_on_server(self):
        raw, folder = self.pick_on_server()
        target = self.random.choice([other for other in FOLDERS if other != folder])
        self.account.command(folder, raw, "MOVE", target)
        self.moved_at[self.mail.index(raw)] = next(self.clock)

    def move_on_disk(self):
        """As mutt does. Like any client, it would destroy a large message."""
        self.catch_up()
        key, path = self.random.choice(sorted(self.files().items()))
        others = sorted({cur.parent for cur in self.local.rglob("cur")} - {path.parent.parent})
        others = [other for other in others if other.name not in ("Lists", ".Lists")]
        if len(self.mail[key[0]]) < 50_000:
            moment = self.moved_at[key[0]] = next(self.clock)
            path.rename(self.random.choice(others) / f"cur/1767225600.{moment}.mutt:2,S")
            self.disk_is_ahead = True

    def flag(self):
        """Flagging a placeholder makes mbsync fetch the message."""
        self.catch_up()
        key, path = self.random.choice(sorted(self.files().items()))
        name, _, flags = path.name.partition(":2,")
        flags = "".join(sorted(set(flags) ^ {"F"}))
        path.rename(path.parent.parent / "cur" / f"{name}:2,{flags}")
        self.disk_is_ahead = True
        if key[1]:
            self.sync()

    def pick_on_server(self):
        if self.disk_is_ahead:
            self.sync()
        self.server_is_ahead = True
        return self.random.choice([(r, f) for f in FOLDERS for r in self.account.mail(f)])

    def catch_up(self):
        """Moving one message on both sides between two syncs doubles it, whoever moves it."""
        if self.server_is_ahead:
            self.sync()

    def watching(self, *command):
        self.catch_up()
        before = self.sides()
        is_undo = "--undo" in command
        said = mailtriage(*command)
        if not (is_undo and "no sweep to undo" in said):
            self.observe(before)
        after = self.sides()
        assert before.keys() == after.keys()
        for key in (key for key in before if before[key] != after[key]):
            assert not key[1], "a placeholder moved"
            _, wanted = self.decided.get(key, (None, after[key]))
            if is_undo:  # the person's latest act, unless they have moved this message since
                assert self.swept[key].pop() > self.seen_moved_at.get(key, -1)
            else:
                assert wanted == after[key], f"{key} was overruled:\n{said}"
                self.swept[key].append(next(self.clock))
            self.seen_in_junk[key] = after[key]
            self.disk_is_ahead = True
            self.done["moved back" if is_undo else "moved"] += 1
        self.done["plans that spared the person's move"] += "not by a sweep" in said
        self.done["plans that spared a large message"] += "placeholder" in said

    def observe(self, sides=None):
        """A move can only be honoured if mailtriage saw the message before it."""
        for key, in_junk in (sides or self.sides()).items():
            moment = self.moved_at.get(key[0], -1)
            crossed = self.seen_in_junk.get(key, in_junk) != in_junk
            if crossed:
                self.seen_moved_at[key] = moment
            if crossed and moment > self.decided.get(key, (-1,))[0]:
                self.decided[key] = moment, in_junk
            self.seen_in_junk[key] = in_junk

    def files(self):
        found = {}
        for path in (*self.local.rglob("cur/*"), *self.local.rglob("new/*")):
            raw = path.read_bytes()
            key = int(re.search(rb"<(\d+)@sequence>", raw)[1]), b"[placeholder]" in raw
            assert key not in found
            found[key] = path
        return found

    def sides(self):
        return {key: "Junk" in path.parent.parent.name for key, path in self.files().items()}


def play(server, taught_home, folder, seed, kind=Sequence):
    """$HOME and $MAILTRIAGE_HOME must be new folders."""
    shutil.copytree(taught_home, os.environ["MAILTRIAGE_HOME"])
    return kind(server, folder, seed).play()


def main(kind, sequences, first_seed):
    total = Counter()
    with dovecot() as server, TemporaryDirectory() as lessons:
        Cli(Path(lessons, "home")).teach(Path(lessons), 300)
        for seed in range(first_seed, first_seed + sequences):
            with TemporaryDirectory() as folder:
                os.environ.update(HOME=folder, MAILTRIAGE_HOME=f"{folder}/home")
                print(f"seed {seed}", flush=True)
                total += play(server, Path(lessons, "home"), Path(folder).resolve(), seed, kind)
    print(f"Nothing was lost or overruled in {sequences} sequences: {dict(total)}")


if __name__ == "__main__":
    main(Sequence, int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
