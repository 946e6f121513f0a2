import subprocess
import sys

import pytest

from tests.support import message, snapshot

WATCH_SOCKETS = """
import os, sys

def watch(event, _):
    if event.startswith("socket."):
        with open(os.environ["SOCKET_LOG"], "a") as log:
            log.write(event + "\\n")

sys.addaudithook(watch)
"""
CRASH = """
import mailtriage.mail.identity

def identify(headers, body):
    raise ValueError(headers, body)

mailtriage.mail.identity.identify = identify
"""


def starting_with(code, cli, folder):
    (folder / "site").mkdir()
    (folder / "site/sitecustomize.py").write_text(code)
    cli.environment["PYTHONPATH"] = str(folder / "site")


def test_commands_use_no_network_share_no_file_and_leave_the_mailbox_alone(cli, maildir, tmp_path):
    starting_with(WATCH_SOCKETS, cli, tmp_path)
    log = tmp_path / "sockets"
    cli.environment["SOCKET_LOG"] = str(log)
    unconnected = "import socket; socket.socket().close()"
    subprocess.run([sys.executable, "-c", unconnected], env=cli.environment, check=True)
    log.unlink()  # so the watch works
    out = tmp_path / "out"
    out.mkdir()
    before = snapshot(maildir)
    cli.teach(tmp_path, 200)
    (cli.home / "config.toml").touch(0o600)
    (cli.home / "config.toml").write_text('[accounts.home]\nhost = "127.0.0.1"\nuser = "me"\n')
    for arguments in (
        ["index", maildir],
        ["status"],
        ["report", "-k", "3", "-v", "1", "--output", out / "report"],
        ["export", "--all", "--format", "maildir", "--output", out / "corpus"],
        ["export", "--format", "csv", "--output", out / "table"],
        ["classify", maildir],
        ["classify", "-e"],
        ["simulate", out / "corpus/spam", out / "corpus/ham", "--runs", "1", "--keys", "10"],
        ["sweep"],
        ["senders"],
        ["rule", "--ham", "example.com"],
        ["learn", "--forget", "-"],
    ):
        cli(*arguments, input=message(), umask=0)
    assert snapshot(maildir) == before
    cli("sweep", "--yes", umask=0)
    assert not log.exists()
    written = [cli.home, *cli.home.rglob("*"), *out.rglob("*")]
    assert not [path for path in written if path.stat().st_mode & 0o077]


def test_a_crash_shows_no_mail_and_loses_none(taught, tmp_path):
    starting_with(CRASH, taught, tmp_path)
    raw = message("Confidential", "Confidential too")
    delivery = taught("classify", "-p", "-e", input=raw, expect=3)
    assert delivery.stdout == raw
    for result in (delivery, taught("learn", "--ham", "-", input=raw, expect=1)):
        assert b"unexpected ValueError" in result.stderr
        assert b"Confidential" not in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="uses a pseudo-terminal")
def test_the_app_makes_no_socket_but_the_pair_in_its_event_loop(
    cli, maildir, tmp_path, monkeypatch
):
    from benchmarks.terminal import MESSAGE, Terminal

    starting_with(WATCH_SOCKETS, cli, tmp_path)
    monkeypatch.setenv("PYTHONPATH", cli.environment["PYTHONPATH"])
    monkeypatch.setenv("SOCKET_LOG", str(tmp_path / "sockets"))
    with Terminal(cli.home, maildir) as app:
        app.press(b"s", MESSAGE)
        app.press(b"r", b"Too little evidence")
    assert (tmp_path / "sockets").read_text().split() == ["socket.__new__"] * 2
