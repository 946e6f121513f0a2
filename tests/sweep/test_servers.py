"""Sweeps of mail that the real Dovecot serves, or that the real sync tools keep."""

import re
from pathlib import Path

import pytest

from tests.actions.mail import held, labelled
from tests.support import snapshot, write_maildir
from tests.sweep import sequences
from tests.sweep.servers import LAYOUTS, mbsync, offlineimap

SPAM, HAM = labelled("spam")[0], labelled("ham")[0]
LARGE = SPAM + b"A long line of an appendix.\n" * 4500
LOCAL = "mail/account"


@pytest.mark.parametrize("seed", [1, 5, 7, 9, 12])
def test_random_sequences_lose_nothing_and_overrule_nobody(server, taught_home, tmp_path, seed):
    assert sequences.play(server, taught_home, tmp_path, seed)["moved"]


def label_all_spam(cli, folder):
    for path in (*folder.glob("cur/*"), *folder.glob("new/*")):
        cli("learn", "--spam", "-", input=path.read_bytes())


def test_a_placeholder_never_moves(cli, server, tmp_path):
    account, local = server.account("Junk"), tmp_path / LOCAL
    account.deliver("INBOX", [LARGE, labelled("spam")[1]])
    sync = mbsync(account, local, tmp_path / "elsewhere", store="MaxSize 50k")
    sync()
    label_all_spam(cli, local / "INBOX")
    assert b"only mbsync's placeholders" in cli("sweep", local, "--yes").stdout
    sync()
    assert (account.mail("INBOX"), account.mail("Junk")) == ([LARGE], [labelled("spam")[1]])


@pytest.mark.parametrize(("where", "folder"), [("channel", "INBOX"), ("store", "Junk")])
def test_large_mail_moves_only_if_it_will_be_uploaded_whole(cli, server, tmp_path, where, folder):
    account, local = server.account("Junk"), tmp_path / LOCAL
    account.deliver("INBOX", [LARGE])
    mbsync(account, local, Path.home() / ".mbsyncrc")()
    sync = mbsync(account, local, Path.home() / ".mbsyncrc", **{where: "MaxSize 50k"})
    label_all_spam(cli, local / "INBOX")
    cli("sweep", local, "--yes")
    sync()
    assert account.mail(folder) == [LARGE]


@pytest.mark.parametrize("config", [".mbsyncrc", "elsewhere"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_spam_goes_to_the_accounts_real_junk(taught, server, tmp_path, layout, config):
    account, local = server.account("Spam", "Lists", "Lists.python"), tmp_path / LOCAL
    mail = labelled("spam")[:3]
    for folder, raw in zip(("INBOX", "Lists", "Lists.python"), mail, strict=True):
        account.deliver(folder, [raw])
    sync = mbsync(account, local, Path.home() / config, layout)
    sync()
    taught("sweep", next(local.rglob("*python")), "--yes")
    taught("sweep", local, "--yes")
    sync()
    assert account.folders() == ["INBOX", "Lists", "Lists.python", "Spam"]
    assert account.mail("Spam") == sorted(mail)


@pytest.mark.parametrize("junk", ["absent", "made by hand", "no longer synced", "only pulled"])
def test_nothing_moves_to_a_folder_that_mbsync_will_not_upload(taught, server, tmp_path, junk):
    account, local, config = server.account("Junk"), tmp_path / LOCAL, Path.home() / ".mbsyncrc"
    account.deliver("INBOX", [SPAM])
    if junk == "no longer synced":
        mbsync(account, local, config)()
    pull = "\nChannel junk\nFar :far:Junk\nNear :near:Junk\nSync Pull\nCreate Near\nSyncState *"
    mbsync(account, local, config, patterns="INBOX", channel=pull * (junk == "only pulled"))()
    if junk == "made by hand":
        config.unlink()
        write_maildir(local / "Junk", [])
    before = snapshot(local)
    for options in ([], ["--to", "Held"], ["--to", write_maildir(tmp_path / "outside", [])]):
        said = taught("sweep", local, "--yes", *options, expect=1).stderr
        assert b"The server could lose or double the mail" in said
    assert snapshot(local) == before


def test_with_unknown_settings_a_folder_that_stopped_syncing_is_noticed(taught, server, tmp_path):
    account, local, config = server.account("Junk"), tmp_path / LOCAL, tmp_path / "elsewhere"
    mbsync(account, local, config)()
    write_maildir(local / "Junk", [labelled("spam")[1]])
    account.deliver("INBOX", [SPAM])
    mbsync(account, local, config, patterns="INBOX")()
    assert b"without uploading" in taught("sweep", local, "--yes", expect=1).stderr


def test_undo_finds_what_offlineimap_has_renamed(taught, server, tmp_path):
    account, local = server.account("Junk"), tmp_path / LOCAL
    account.deliver("INBOX", [SPAM, HAM])
    sync = offlineimap(account, local)
    sync()
    taught("sweep", local, "--yes")
    sync()
    assert account.mail("Junk") == [SPAM]
    assert not list(local.glob("Junk/*/*mailtriage*"))
    assert taught("sweep", "--undo").stdout == b"Moved 1 message back.\n"
    sync()
    assert (account.mail("INBOX"), account.mail("Junk")) == (sorted([SPAM, HAM]), [])


def test_nothing_moves_to_a_folder_that_offlineimap_filters_out(taught, server, tmp_path):
    account, local = server.account("Junk"), tmp_path / LOCAL
    account.deliver("INBOX", [SPAM])
    offlineimap(account, local, "folderfilter = lambda name: name == 'INBOX'")()
    assert b"does not exist" in taught("sweep", local, "--yes", expect=1).stderr
    write_maildir(local / "Junk", [])
    assert b"does not sync" in taught("sweep", local, "--yes", expect=1).stderr
    assert len(held(local / "INBOX")) == 1


@pytest.mark.parametrize(
    ("options", "name"), [([], "Junk"), (["--to", "Indésirables"], "Ind&AOk-sirables")]
)
def test_dovecots_conventions_hold(taught, server, options, name):
    account = server.account("Work")
    account.imap.subscribe("Work")
    account.deliver("INBOX", [HAM], "(First)")
    account.deliver("INBOX", [SPAM], r"(\Seen Second $Forwarded)")
    account.mail("INBOX")

    def sizes():
        return sorted(re.findall(r",S=\d+,W=\d+", str(list(account.maildir.rglob("cur/*")))))

    def flags(folder):
        (answer,) = account.command(folder, SPAM, "FETCH", "FLAGS")
        return set(re.search(rb"FLAGS \((.*?)\)", answer)[1].split()) - {rb"\Recent"}

    before = flags("INBOX"), sizes()
    assert list(map(len, before)) == [3, 2]
    taught("sweep", account.maildir, "--yes", *options)
    assert account.folders("lsub") == [name, "Work"]
    assert account.mail(name) == [SPAM]
    assert (flags(name), sizes()) == before
    taught("sweep", "--undo")
    assert (flags("INBOX"), sizes()) == before
    log = (server.root / "log").read_text().splitlines()
    assert not [line for line in log if f"({account.user})" in line and "Info" not in line]


def test_two_servers_in_one_mbsync_store_keep_their_own_mail(taught, server, tmp_path):
    home, work, local = server.account("Junk"), server.account("Junk"), tmp_path / LOCAL
    work.deliver("INBOX", [SPAM])
    work.deliver("Junk", [HAM])
    second = (
        f"\nIMAPStore work\nHost 127.0.0.1\nPort {work.port}\nUser {work.user}\nPass test\n"
        "SSLType None\nAuthMechs LOGIN\n\nChannel work\nFar :work:\nNear :near:work/\n"
        "Patterns *\nCreate Both\nExpunge Both\nSyncState *"
    )
    sync = mbsync(home, local, Path.home() / ".mbsyncrc", patterns="* !work*", channel=second)
    sync()
    taught("sweep", local, "--yes", "--rescue")
    sync()
    assert (work.mail("INBOX"), work.mail("Junk")) == ([HAM], [SPAM])
    assert home.mail("INBOX") == home.mail("Junk") == []


def test_nothing_leaves_a_folder_whose_deletions_do_not_reach_the_server(taught, server, tmp_path):
    account, local = server.account("Junk"), tmp_path / LOCAL
    account.deliver("INBOX", [SPAM])
    pull = "\nChannel in\nFar :far:INBOX\nNear :near:INBOX\nSync Pull\nCreate Near\nSyncState *"
    mbsync(account, local, Path.home() / ".mbsyncrc", patterns="Junk", channel=pull)()
    write_maildir(local / "Only here", [labelled("spam")[1]])
    said = taught("sweep", local, "--yes", expect=1).stderr
    assert b"pushes new mail and deletions" in said
    assert b"never synced" in said
    assert held(local / "Junk") == []


def test_a_folder_that_offlineimap_no_longer_syncs_is_refused(taught, server, tmp_path):
    account, local = server.account("Junk"), tmp_path / LOCAL
    account.deliver("INBOX", [SPAM])
    offlineimap(account, local)()
    offlineimap(account, local, "folderfilter = lambda name: name not in ['Junk']")
    assert b"does not sync" in taught("sweep", local, "--yes", expect=1).stderr
    offlineimap(account, local, "folderfilter = lambda name: name in ['INBOX', 'Junk']")
    assert b"Moved 1" in taught("sweep", local, "--yes").stdout
