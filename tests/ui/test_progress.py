"""The line of progress that a command shows on a terminal."""

import os
import select
import subprocess
import sys
import time

import pytest

from mailtriage.store.home import Home
from mailtriage.store.locks import exclusive
from tests.support import COMMAND, message, write_maildir

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses a pseudo-terminal")


def read_until(terminal, wanted):
    seen, deadline = b"", time.monotonic() + 60
    while wanted not in seen:
        assert select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0], seen
        seen += os.read(terminal, 4096)
    return seen


@pytest.mark.parametrize(
    ("command", "task", "result"),
    [
        ("status", b"Judging the mail", b"Mailboxes "),
        ("classify", b"Judging the mail", b"unsure\t"),
        ("senders", b"Judging the mail", b"Messages "),
        ("sweep", b"Planning the sweep", b"There is no spam"),
        ("export --all --format csv --output out", b"Choosing the mail", b"Exported"),
    ],
)
def test_a_long_fit_is_shown_and_rubbed_out_before_the_result(
    cli, home, tmp_path, command, task, result
):
    box = write_maildir(tmp_path / "mail", [message()])
    cli("index", box)
    ours, theirs = os.openpty()
    with exclusive(Home(home).fit_lock):  # as another process does while it fits
        process = subprocess.Popen(
            [*COMMAND, *command.split(), box], cwd=tmp_path, stdout=theirs, stderr=theirs
        )
        read_until(ours, task + b" (1 s)")
    assert b"  \r" + result in read_until(ours, result)
    assert process.wait(60) == 0
    os.close(ours)
    os.close(theirs)
