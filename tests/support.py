"""Mail to test with, and the command line as a person runs it."""

import csv
import json
import mailbox
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.forking import can_fork, run_forked

SAMPLE = Path(__file__).parent.parent / "sample_data"
COMMAND = [sys.executable, "-m", "mailtriage"]


@cache
def answers():
    """Message-ID to "spam" or "ham"."""
    with (SAMPLE / "answers.csv").open(newline="") as file:
        return {row["message_id"]: row["label"] for row in csv.DictReader(file)}


@cache
def sample():
    """The sample's inbox in arrival order, as (bytes, label), split by the standard library."""
    box = mailbox.mbox(SAMPLE / "mailbox/Inbox.mbox", create=False)
    return [(box.get_bytes(key), answers()[box[key]["Message-ID"]]) for key in box.iterkeys()]


def message(subject="Hello", body="Some text.", *, headers="", sender="Ann <ann@example.com>"):
    name = "".join(filter(str.isalnum, subject.encode("ascii", "ignore").decode()))
    return (
        f"From: {sender}\nTo: bo@example.org\nSubject: {subject}\n"
        f"Message-ID: <{name}@example.com>\n"
        f"Date: Mon, 05 Jan 2026 10:00:00 +0000\n{headers}\n{body}\n"
    ).encode()


def write_maildir(path, messages, flags="S"):
    for part in ("cur", "new", "tmp"):
        (path / part).mkdir(parents=True, exist_ok=True)
    first = len(list((path / "cur").iterdir()))
    for number, raw in enumerate(messages, first):
        (path / "cur" / f"{1767225600 + number}.M{number}.host:2,{flags}").write_bytes(raw)
    return path


def write_mbox(path, messages):
    separator = b"From ann@example.com Mon Jan  5 10:00:00 2026\n"
    quoted = (raw.replace(b"\nFrom ", b"\n>From ") for raw in messages)
    path.write_bytes(b"".join(separator + raw + b"\n" for raw in quoted))
    return path


def sample_maildir(path, count):
    return write_maildir(path, [raw for raw, _ in sample()[:count]])


def sorted_sample(folder, count):
    """The first messages of the sample as a spam and a ham mbox."""
    return [
        write_mbox(folder / f"sorted-{kind}.mbox", [r for r, k in sample()[:count] if k == kind])
        for kind in ("spam", "ham")
    ]


def snapshot(root):
    """Every file's name, bytes and modification time."""
    files = [root] if root.is_file() else filter(Path.is_file, root.rglob("*"))
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


def run(name, *arguments, input=b"", expect=0, **options):
    result = subprocess.run(
        [program(name), *map(str, arguments)], input=input, capture_output=True, **options
    )
    assert result.returncode == expect, result.stderr.decode()
    return result


class Cli:
    def __init__(self, home):
        self.home = home
        self.environment = os.environ | {"MAILTRIAGE_HOME": str(home)}

    def __call__(self, *arguments, input=b"", expect=0, **options):
        words = [*map(str, arguments)]
        if not options and can_fork(self.environment):
            result = run_forked(words, input, self.environment, timeout=120)
        else:
            options = {"env": self.environment, "input": input, "timeout": 120} | options
            result = subprocess.run([*COMMAND, *words], capture_output=True, **options)
        assert expect is None or result.returncode == expect, result.stderr.decode()
        return result

    def status(self, *arguments):
        return json.loads(self("status", *arguments, "--json").stdout)

    def records(self, *arguments):
        """The JSON export of all messages, and of every label."""
        if arguments:
            self("index", *arguments)
        result = self("export", "--all", "--format", "jsonl", "--output", "-")
        return [json.loads(line) for line in result.stdout.splitlines()]

    def teach(self, folder, count):
        spam, ham = sorted_sample(folder, count)
        return self("learn", "--spam", spam, "--ham", ham)
