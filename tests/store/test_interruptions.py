import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.store.kill_repeatedly import ROOT
from tests.support import COMMAND, message, snapshot, write_mbox


def disk_full_at(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_kills_at_random_points_lose_nothing():
    subprocess.run([sys.executable, "-m", "tests.store.kill_repeatedly", "5"], cwd=ROOT, check=True)


def test_a_label_that_does_not_fit_on_the_disk_is_not_acknowledged(taught):
    large = message(body=os.urandom(120_000).hex())
    result = taught("learn", "--spam", "-", input=large, expect=1, **disk_full_at(100_000))
    assert result.stdout == b""
    assert b"disk has room" in result.stderr
    assert sum(taught.status()["labelled"].values()) == 300


@pytest.mark.parametrize("format", ["jsonl", "mbox"])
def test_an_export_that_does_not_fit_leaves_nothing(taught, tmp_path, format):
    (tmp_path / "out").mkdir()
    arguments = ["export", "--format", format, "--output", tmp_path / "out/export"]
    result = taught(*arguments, expect=1, **disk_full_at(100_000))
    assert result.stderr.endswith(b"File too large.\n")
    assert not list((tmp_path / "out").iterdir())


def run_bound_by_modes(*arguments):
    """Root may write anywhere, unless it gives that up."""
    prefix = []
    if os.getuid() == 0:
        prefix = [shutil.which("setpriv") or pytest.skip("root needs setpriv for this")]
        prefix += ["--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    return subprocess.run([*prefix, *COMMAND, *arguments], input=message(), capture_output=True)


def make_read_only(root):
    for path in (root, *root.rglob("*")):
        path.chmod(0o500 if path.is_dir() else 0o400)


def test_a_read_only_home_can_be_read_and_says_why_it_takes_no_label(taught, maildir):
    make_read_only(taught.home)
    before = snapshot(taught.home)
    result = run_bound_by_modes("learn", "--spam", "-")
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"is writable" in result.stderr
    result = run_bound_by_modes("classify", "-p", "-e")
    assert result.returncode == 0
    assert re.fullmatch(
        rb"X-Mailtriage: \w+; score=(?!0.5000).*\n", result.stdout[: -len(message())]
    )
    status = json.loads(run_bound_by_modes("status", maildir, "--json").stdout)
    assert (status["messages"], sum(status["labelled"].values())) == (300, 300)
    exported = run_bound_by_modes("export", "--format", "jsonl", "--output", "-").stdout
    assert len(exported.splitlines()) == 300
    assert snapshot(taught.home) == before


def test_a_read_only_mailbox_can_be_learned_from(maildir):
    make_read_only(maildir)
    assert run_bound_by_modes("learn", "--ham", maildir).stdout == b"300 new ham\n"


def test_a_broken_pipe_ends_quietly(taught):
    command = [*COMMAND, "export", "--format", "jsonl", "--output", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def living_in_group(group):
    if not shutil.which("ps"):
        pytest.skip("ps is not installed")
    listing = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat="], text=True)
    rows = map(str.split, listing.splitlines())
    return sum(int(pgid) == group and state[0] != "Z" for pgid, state in rows)


ENDINGS = {
    "Ctrl-C": (os.killpg, signal.SIGINT, 130),
    "closed terminal": (os.killpg, signal.SIGHUP, -signal.SIGHUP),
    "kill -9": (os.kill, signal.SIGKILL, -signal.SIGKILL),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_interrupted_index_leaves_no_worker(tmp_path, ending):
    send, number, code = ENDINGS[ending]
    box = write_mbox(tmp_path / "large.mbox", [message(f"Number {n}") for n in range(20_000)])

    def as_in_a_terminal():
        os.setsid()
        for handled in (signal.SIGINT, signal.SIGHUP):
            signal.signal(handled, signal.SIG_DFL)

    command = [*COMMAND, "index", box]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal) as process:
        while living_in_group(process.pid) < 3:  # itself, a worker and the resource tracker
            assert process.poll() is None
        send(process.pid, number)
        errors = process.communicate(timeout=30)[1]
    assert process.returncode == code
    assert ending != "Ctrl-C" or errors == b""
    deadline = time.monotonic() + 10
    while living_in_group(process.pid):
        assert time.monotonic() < deadline
