"""Random days in the life of a synced mailbox, with `watch --sweep` running and killed at random.

Usage: python -m tests.sweep.watched_sequences COUNT [FIRST_SEED]
"""

import json
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.watcher import Watcher
from tests.sweep.sequences import FOLDERS, Sequence, mailtriage, main

STEPS = 14


class WatchedSequence(Sequence):
    """The watcher moves mail while a sync runs, so the server is checked once both are at rest."""

    FLAGS = None, None, None, r"(\Seen)"  # the watcher leaves spam that has been read

    def play(self):
        self.home, self.wanted = Path(os.environ["MAILTRIAGE_HOME"]), {}
        self.deliver()
        self.run_sync()
        with ExitStack() as self.running:
            self.start()
            self.deliver_to("INBOX", "spam")  # so that every sequence has a sweep
            self.rest()
            steps = {self.burst: 5, self.burst_and_kill: 3, self.move_by_hand: 3, self.undo: 1}
            for step in self.random.choices([*steps], [*steps.values()], k=STEPS):
                step()
            self.rest()
            self.done["sweeps"] += self.watcher.log.count("Moved")
        self.account.imap.logout()
        return self.done

    def start(self):
        self.watcher = self.running.enter_context(Watcher(self.home, self.local, "--sweep"))
        self.watcher.until((self.home / "cache/watched.json").exists)

    def burst(self):
        for _ in range(self.random.randint(1, 6)):
            self.deliver()
        for _ in range(2):
            self.try_sync()

    def burst_and_kill(self):
        self.burst()
        time.sleep(self.random.random() * 0.15)
        self.watcher.process.kill()
        self.watcher.process.wait()
        assert "unexpected" not in self.watcher.log, self.watcher.log
        self.done["sweeps"] += self.watcher.log.count("Moved")
        self.done["kills"] += 1
        self.start()

    def move_by_hand(self):
        self.rest()
        raw, folder = self.pick_on_server()
        target = self.random.choice([other for other in FOLDERS if other != folder])
        self.account.command(folder, raw, "MOVE", target)
        self.wanted[raw] = target
        self.run_sync()

    def undo(self):
        self.rest()
        mailtriage("sweep", "--undo")

    def rest(self):
        for _ in range(2):
            self.wait_for_round()
            self.try_sync()
        self.sync()
        for raw, folder in self.wanted.items():
            assert raw in self.account.mail(folder), "the person's move was reversed"
        assert "unexpected" not in self.watcher.log, self.watcher.log

    def try_sync(self):
        try:
            self.run_sync()
        except AssertionError:
            self.done["syncs that stumbled over a moved file"] += 1

    def wait_for_round(self):
        began, mark = time.time_ns(), self.home / "cache/watched.json"
        os.utime(next(self.local.rglob("cur")))
        (self.local / ".nudge").write_text("Look.")
        self.watcher.until(lambda: json.loads(mark.read_bytes())[2] > began)


if __name__ == "__main__":
    main(WatchedSequence, int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
