"""Kill mailtriage at random points, and check that nothing is lost and nothing needs repair.

Usage: python -m tests.store.kill_repeatedly ROUNDS [SEED]
"""

import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from mailtriage.actions import export, learn  # noqa: F401  (kills should not hit imports)
from mailtriage.actions.status import status
from mailtriage.cli import failures, jobs, learning, sweeping  # noqa: F401
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.mail.sources import discover
from mailtriage.store.home import Home
from tests.core.driving import Session, truth
from tests.support import Cli, sample, sample_maildir, sorted_sample

MESSAGES = 300
TAUGHT = 150
KEYS = 12
ROOT = Path(__file__).parents[2]


def child(renames, command, *arguments):
    """A command that dies by itself at a given rename, as a sweep's moves are too quick to hit."""
    left = int(renames)

    def count(event, _):
        nonlocal left
        if event == "os.rename" and (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    print("ready", flush=True)
    if command != "label":
        sys.exit(failures.run([command, *arguments]))
    session = Session(Home.default().root, Path(arguments[0]), durable=True)
    for _ in range(KEYS):
        question = session.settle()
        session.label(label := truth(question))
        print(question.id, label, flush=True)


class Trials:
    """Each trial starts from a fresh home, runs one command, and checks what a kill left."""

    def __init__(self, folder, seed):
        self.folder, self.home = folder, folder / "home"
        self.random = random.Random(seed)
        self.maildir = sample_maildir(folder / "Maildir", MESSAGES)
        self.spam, self.ham = sorted_sample(folder, MESSAGES)
        (folder / "lessons").mkdir()
        Cli(folder / "taught").teach(folder / "lessons", TAUGHT)
        self.mail = Counter(raw for raw, _ in sample()[:MESSAGES])
        self.seconds = {}
        self.kills = Counter()

    def run(self, name, *arguments, renames=0):
        """The first run of each kind is left alone, to learn how long it takes."""
        command = [sys.executable, "-m", __spec__.name, "child", renames, *arguments]
        with subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd=ROOT,
            env=Cli(self.home).environment,
        ) as process:
            process.stdout.readline()
            start = time.monotonic()
            limit = self.random.uniform(0, self.seconds[name]) if name in self.seconds else None
            try:
                out, errors = process.communicate(timeout=None if renames else limit)
                self.seconds[name] = time.monotonic() - start
            except subprocess.TimeoutExpired:
                process.kill()
                out, errors = process.communicate()
        assert process.returncode in (0, -signal.SIGKILL), errors.decode()
        self.kills[name] += process.returncode != 0
        return out.decode()

    def start_from(self, home=None):
        shutil.rmtree(self.home, ignore_errors=True)
        if home:
            shutil.copytree(self.folder / home, self.home)

    def next_start(self):
        for name in ("labels.sqlite3", "cache/index.sqlite3"):
            if (self.home / name).exists():
                with closing(sqlite3.connect(self.home / name)) as db:
                    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        with Core(Setup(Home(self.home), discover([self.maildir]))) as core:
            labelled = read_mail(core).decisions.labelled
            counts = status(core)
            assert (counts.messages, counts.copies) == (MESSAGES, MESSAGES)
            assert all(map(core.storage.store.copy_of, labelled))
            return {id: entry.label for id, entry in labelled.items()}

    def files(self):
        return {path: path.read_bytes() for path in self.maildir.rglob("*") if path.is_file()}

    def label(self):
        self.start_from()
        lines = self.run("label", "label", self.maildir).split("\n")[:-1]
        acknowledged, kept = dict(map(str.split, lines)), self.next_start()
        assert acknowledged.items() <= kept.items()
        assert len(kept) <= len(acknowledged) + 1

    def index(self):
        self.start_from()
        self.run("index", "index", self.maildir)
        self.next_start()

    def learn(self):
        self.start_from("taught")
        arguments = ["learn", "--spam", self.spam, "--ham", self.ham]
        self.run("learn", *arguments)
        assert len(self.next_start()) >= TAUGHT
        Cli(self.home)(*arguments)
        assert Counter(self.next_start().values()) == Counter(k for _, k in sample()[:MESSAGES])

    def export(self):
        self.start_from("taught")
        out = self.folder / "out"
        self.run("export", "export", self.maildir, "--all", "--format", "maildir", "-o", out)
        if out.exists():
            assert json.loads((out / "manifest.json").read_text())["messages"] == MESSAGES
            assert Counter(path.read_bytes() for path in out.glob("*/cur/*")) == self.mail
            shutil.rmtree(out)
        assert len(self.next_start()) == TAUGHT

    def sweep(self):
        self.start_from("taught")
        before = self.files()
        midway = "sweep" in self.seconds and self.random.random() < 0.5
        renames = self.random.randint(1, 40) * midway
        self.run("sweep", "sweep", self.maildir, "--yes", renames=renames)
        assert Counter(self.files().values()) == self.mail
        self.next_start()
        if self.files() != before:
            self.run("undo", "sweep", "--undo", renames=self.random.randint(1, 20))
            assert Counter(self.files().values()) == self.mail
        if self.files() != before:
            Cli(self.home)("sweep", "--undo")
        assert self.files() == before


def main(rounds, seed):
    print(f"seed {seed}", flush=True)
    with TemporaryDirectory() as folder:
        trials = Trials(Path(folder).resolve(), seed)
        kinds = [trials.label, trials.index, trials.learn, trials.export, trials.sweep]
        for number in range(-len(kinds), rounds):
            kinds[number % len(kinds)]()
            if number % 25 == 24:
                print(f"{number + 1} rounds, {trials.kills.total()} kills", flush=True)
    print(f"Nothing was lost in {trials.kills.total()} kills: {dict(trials.kills)}")


if __name__ == "__main__":
    if sys.argv[1] == "child":
        child(*sys.argv[2:])
    else:
        main(int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else random.randrange(10**6))
