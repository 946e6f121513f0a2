import shutil
import signal
import time

import pytest

from benchmarks.watcher import Watcher
from tests.actions.mail import held, like
from tests.support import message, write_maildir
from tests.sweep.sequences import play
from tests.sweep.servers import dovecot, mbsync, offlineimap
from tests.sweep.watched_sequences import WatchedSequence

SPAM, HAM = like("spam"), like("ham")


def deliver(folder, raw):
    name = f"{time.time_ns()}.M1.host"
    (folder / "tmp" / name).write_bytes(raw)
    return (folder / "tmp" / name).rename(folder / "new" / name)


def swept(watcher, folder, raw):
    """Deliver it, and wait until it has left."""
    path = deliver(folder, raw)
    watcher.until(lambda: not path.exists())


def test_only_new_mail_is_swept_and_an_undo_or_a_move_back_holds(taught, inbox):
    old, undone, wanted, last, while_down = (like("spam", number) for number in range(5))
    write_maildir(inbox, [old])
    taught("rule", "--file", "ann@example.com", "Friends")
    before = taught.status()["labelled"]
    with Watcher(taught.home, inbox, "--sweep") as watcher:
        deliver(inbox, HAM)
        swept(watcher, inbox, message("Confidential"))
        swept(watcher, inbox, undone)
        assert taught("sweep", "--undo").stdout == b"Moved 1 message back.\n"
        (path,) = (path for path in inbox.glob("new/*") if path.read_bytes() == undone)
        path.unlink()  # a sync takes it away for a moment
        taught("index")
        deliver(inbox, undone)
        deliver(write_maildir(inbox / ".Old", []), like("spam", 9))
        swept(watcher, inbox, wanted)
        assert taught.status()["labelled"] == before
        next(inbox.glob(".Junk/new/*")).rename(inbox / "cur/1767229999.phone:2,S")
        watcher.until(lambda: "Learned from 1 move" in watcher.log)
        taught("learn", "--spam", "-", input=last)
        swept(watcher, inbox, last)
        assert "Confidential" not in watcher.log
        assert "example.com" not in watcher.log
    assert held(inbox) == sorted([old, undone, wanted, HAM])
    assert held(inbox / ".Friends") == [message("Confidential")]
    taught("learn", "--spam", "-", input=while_down)
    path = deliver(inbox, while_down)
    with Watcher(taught.home, "--sweep") as watcher:
        watcher.until(lambda: not path.exists())
    assert held(inbox / ".Junk") == sorted([last, while_down])


@pytest.mark.parametrize("route", ["dovecot", "mbsync", "offlineimap"])
def test_spam_that_was_rescued_before_it_was_first_seen_stays(taught, tmp_path, monkeypatch, route):
    monkeypatch.setenv("HOME", str(tmp_path))
    new, labelled, by_rule = like("spam", 0), like("spam", 1), message("By a rule")
    rescued = {like("spam", 2): r"(\Seen)", by_rule: r"(\Seen)"}
    if route == "dovecot":  # the sync tools bring no keywords
        rescued |= {like("spam", 3): "($NotJunk)", like("spam", 4): "(NonJunk)"}
    taught("rule", "--spam", "ann@example.com")
    with dovecot() as server:
        account, local = server.account("Junk"), tmp_path / "mail"
        if route == "dovecot":
            local, sync = account.maildir, lambda: account.imap.select("INBOX")
        elif route == "mbsync":
            sync = mbsync(account, local, tmp_path / ".mbsyncrc")
        else:
            sync = offlineimap(account, local)
        account.deliver("INBOX", [HAM])
        sync()
        with Watcher(taught.home, local, "--sweep") as watcher:
            watcher.until((taught.home / "cache/watched.json").exists)
        account.deliver("INBOX", [new], "($Other)")
        taught("learn", "--spam", "-", input=labelled)
        account.deliver("INBOX", [labelled], r"(\Seen)")
        for raw, flags in rescued.items():
            account.deliver("Junk", [raw], flags)
            account.command("Junk", raw, "MOVE", "INBOX")
        sync()
        with Watcher(taught.home, local, "--sweep") as watcher:
            watcher.until(lambda: f"Left {len(rescued)} new spam in the inbox" in watcher.log)
        sync()
        assert account.mail("Junk") == sorted([new, labelled])
        assert account.mail("INBOX") == sorted([HAM, *rescued])


def test_without_sweep_nothing_moves_and_a_slow_mass_move_is_asked_about(taught, inbox):
    write_maildir(inbox, [like("spam", number) for number in range(60)])
    with Watcher(taught.home, inbox) as watcher:
        deliver(inbox, like("spam", 60))
        for path in sorted(inbox.glob("cur/*")):
            path.rename(inbox / ".Junk/cur" / path.name)
            time.sleep(0.02)
        watcher.until(lambda: "You moved 60 messages into Junk at once" in watcher.log)
        assert "Learned" not in watcher.log
    assert held(inbox) == [like("spam", 60)]


def test_it_outlasts_its_disk_and_its_cache(taught, inbox, tmp_path):
    with Watcher(taught.home, inbox, "--sweep") as watcher:
        inbox.rename(tmp_path / "away")
        watcher.until(lambda: "Waiting for it" in watcher.log)
        (tmp_path / "away").rename(inbox)
        swept(watcher, inbox, SPAM)
        shutil.rmtree(taught.home / "cache")
        deliver(inbox, HAM)
        for name in ("filter.bin", "watched.json"):
            watcher.until((taught.home / "cache" / name).exists)
        swept(watcher, inbox, like("spam", 1))
    assert held(inbox / ".Junk") == sorted([SPAM, like("spam", 1)])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_one_runs_at_a_time_and_a_signal_ends_it(cli, inbox, ending):
    with Watcher(cli.home, inbox) as watcher:
        assert b"already running" in cli("watch", inbox, expect=1).stderr
        watcher.process.send_signal(ending)
        is_clean = ending != signal.SIGKILL
        assert (watcher.process.wait(30) == 0) == is_clean != watcher.socket.exists()
    with Watcher(cli.home, inbox) as watcher:
        assert watcher.socket.exists()


def test_beside_mbsync_and_killed_at_random_it_loses_nothing(taught_home, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with dovecot() as server:
        done = play(server, taught_home, tmp_path, 0, WatchedSequence)
    assert done["sweeps"]
    assert done["kills"]
