"""The installed command in a real pseudo-terminal."""

import os
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import pytest

from tests.support import COMMAND, message

MESSAGE = b"Date    "
LEAVING = rb"\x1b\[\?1049l"  # back to the screen that the shell had

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and a pseudo-terminal")


def read(file):
    try:
        return file.read_bytes()
    except OSError:  # the process has gone
        return b""


def processes_using(folder):
    files = Path("/proc").glob("*/cmdline")
    return [file.parent for file in files if os.fsencode(folder) in read(file)]


def echoes(app):
    import termios

    return bool(termios.tcgetattr(app.fd)[3] & termios.ECHO)


def stop_with_ctrl_z(app):
    app.press(b"\x1a", LEAVING)
    assert os.WIFSTOPPED(os.waitpid(app.process.pid, os.WUNTRACED)[1])


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP])
def test_a_killed_app_keeps_its_label_and_leaves_no_process(open_app, maildir, cli, home, ending):
    survivors = partial(processes_using, home)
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


@pytest.mark.parametrize("what", ["demo", "mailbox", "chooser"])
def test_sigterm_gives_the_terminal_back_and_leaves_nothing(open_app, maildir, tmp_path, what):
    (scratch := tmp_path / "scratch").mkdir()
    app = open_app(
        {"demo": "demo", "mailbox": maildir, "chooser": None}[what],
        until=b"Try the demo" if what == "chooser" else MESSAGE,
        variables={"TMPDIR": str(scratch), "HOME": str(tmp_path)},
    )
    assert not echoes(app)
    app.process.terminate()
    with suppress(OSError):  # raised when it closes the terminal
        app.idle(60)
    assert app.process.wait(60) == 143
    assert echoes(app)
    assert not list(scratch.iterdir())
    assert not processes_using(tmp_path)


def test_ctrl_z_suspends_and_the_app_carries_on(open_app, maildir, cli):
    with open_app(maildir) as app:
        stop_with_ctrl_z(app)
        assert echoes(app)
        app.process.send_signal(signal.SIGCONT)
        app.wait_for(MESSAGE)
        app.press(b"s", "✗ spam".encode())
    assert app.process.returncode == 0


def test_ctrl_z_and_fg_work_in_a_shell_through_a_wrapper(tmp_path):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    tmux = ["tmux", "-S", tmp_path / "s"]

    def enter(keys, until):
        subprocess.run([*tmux, "send-keys", *keys], check=True, timeout=60)
        deadline = time.monotonic() + 60
        while until not in subprocess.check_output([*tmux, "capture-pane", "-p"], timeout=60):
            assert time.monotonic() < deadline
            time.sleep(0.1)

    subprocess.run([*tmux, "-f", os.devnull, "new", "-d", "bash --norc"], check=True, timeout=60)
    try:
        enter([f"sh -c '{shlex.join(COMMAND)} demo; echo Exit $?'", "Enter"], MESSAGE)
        enter(["C-z"], b"Stopped")
        enter(["fg", "Enter"], MESSAGE)
        enter(["q"], b"Exit 0")
    finally:
        subprocess.run([*tmux, "kill-server"], timeout=60)


def test_a_suspended_demo_can_be_killed(open_app, tmp_path):
    app = open_app("demo", variables={"TMPDIR": str(tmp_path)})
    stop_with_ctrl_z(app)
    app.process.terminate()
    app.process.send_signal(signal.SIGCONT)  # as a shell's `kill` does
    assert app.process.wait(60) == 143
    assert echoes(app)
    assert not list(tmp_path.iterdir())


def test_a_dumb_terminal_is_refused_in_one_line(maildir, home):
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    dumb = os.environ | {"TERM": "dumb"}
    assert subprocess.call([*COMMAND, maildir], env=dumb, timeout=60, **streams) == 1
    (line,) = os.read(ours, 4096).splitlines()
    assert line.startswith(b"The app cannot draw on this terminal (TERM=dumb).")
    assert not home.exists()


def test_the_indexer_has_no_pipe_for_its_workers_to_inherit(open_app, maildir, home):
    with open_app(maildir):
        (indexer,) = processes_using(home)
        assert (indexer / "fd/0").readlink() == Path(os.devnull)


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
