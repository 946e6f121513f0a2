"""The installed command in a real pseudo-terminal."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import COMMAND, message

MESSAGE = b"Date    "

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and a pseudo-terminal")


@pytest.fixture
def open_app(home):
    from benchmarks.terminal import Terminal

    return lambda mailbox: Terminal(home, mailbox)


def read(file):
    try:
        return file.read_bytes()
    except OSError:  # the process has gone
        return b""


def test_a_held_key_labels_one_message(open_app, maildir, cli):
    with open_app(maildir) as app:
        app.idle(1)
        for gap in (0.5, *[0.03] * 20, 0.5):
            os.write(app.fd, b"s")
            app.idle(gap)
    assert cli.status()["labelled"] == {"spam": 1, "ham": 0}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP])
def test_a_killed_app_keeps_its_label_and_leaves_no_process(open_app, maildir, cli, home, ending):
    def survivors():
        return [file for file in Path("/proc").glob("*/cmdline") if os.fsencode(home) in read(file)]

    app = open_app(maildir)
    app.press(b"h", "✓ ham".encode())
    assert survivors()
    app.process.send_signal(ending)
    app.process.wait(10)
    deadline = time.monotonic() + 10
    while survivors() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not survivors()
    assert cli.status()["labelled"] == {"spam": 0, "ham": 1}


def test_the_demo_keeps_nothing(open_app, home):
    with open_app("demo") as app:
        app.press(b"s", "✗ spam".encode())
    assert app.process.returncode == 0
    assert not home.exists()


def test_the_app_rebuilds_a_damaged_index(open_app, maildir, cli, home):
    cli("index", maildir)
    index = home / "cache/index.sqlite3"
    index.write_bytes(index.read_bytes()[:8192] + b"damage" * 100_000)
    with open_app(maildir) as app:
        app.press(b"s", "✗ spam".encode())
    assert cli.status()["messages"] == 300


def test_without_a_terminal_it_says_so(maildir, cli, home):
    assert b"needs a terminal" in cli(maildir, expect=1).stderr
    assert not home.exists()


def test_version_and_shell_completion(cli):
    assert cli("--version").stdout.startswith(b"mailtriage 0.")
    asking = os.environ | {"_MAILTRIAGE_COMPLETE": "bash_complete", "COMP_CWORD": "1"}
    for typed, offered in (("sw", b"plain,sweep"), ("~/Mai", b"file,~/Mai")):
        line = {"COMP_WORDS": f"mailtriage {typed}"}
        assert subprocess.check_output(COMMAND, env=asking | line, timeout=60).strip() == offered


def test_two_apps_and_learn_at_once_lose_nothing(open_app, maildir, cli):
    with open_app(maildir) as first, open_app(maildir) as second:
        for number in range(4):
            first.press(b"n", MESSAGE)
            second.press(b"n", MESSAGE)
            cli("learn", "--spam", "-", input=message(f"Outside {number}"))
            first.press(b"s", MESSAGE)
            second.press(b"h", MESSAGE)
    with closing(sqlite3.connect(cli.home / "labels.sqlite3")) as store:
        saved = dict(store.execute("SELECT label, count(*) FROM log GROUP BY label"))
    assert saved == {None: 8, "spam": 8, "ham": 4}
