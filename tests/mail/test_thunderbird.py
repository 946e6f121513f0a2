"""Deletions that only a `.msf` records. Thunderbird 153 wrote the folders in `thunderbird/`.

before     An IMAP account, with every message downloaded.
deleted    Deleted went to Trash, Newest was deleted outright, another client expunged Expunged,
           and Marked was marked as deleted. No mbox has changed.
moved      Moved went to Junk, and Rescued to the inbox, which has not yet asked the server again.
emptied    All that was in Junk was deleted.
repairing  Another folder, whose new index lists only one of its four messages so far.
imported   A local folder with none of Thunderbird's headers, from which I1 and I3 were deleted.
"""

import json
import mailbox
import os
import time
from pathlib import Path

import pytest

from tests.support import message, write_mbox

STAGES = Path(__file__).parent / "thunderbird"
KEPT = {"Kept", "Moved", "Later", "Spam", "Rescued"}
ALL = KEPT | {"Deleted", "Expunged", "Marked", "Newest"}


@pytest.fixture
def account(tmp_path):
    (tmp_path / "account").mkdir()
    return tmp_path / "account"


def reach(account, stage, files="*"):
    for source in sorted((STAGES / stage).glob(files)):
        path, content = account / source.name, source.read_bytes()
        if source.suffix == ".msf":
            write_msf(path, content)
        elif not path.exists() or path.read_bytes() != content:
            path.write_bytes(content)
    return account


def write_msf(path, content, seconds_from_now=60):
    path.write_bytes(content)
    os.utime(path, (time.time() + seconds_from_now,) * 2)


def subjects(cli, account):
    return {record["subject"] for record in cli.records(account)}


def moves(cli, account):
    return {r["subject"]: r["label"] for r in cli.records(account) if r["source"] == "moved"}


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        ("deleted", KEPT),
        ("moved", KEPT),
        ("emptied", {"Kept", "Later", "Rescued"}),
        ("repairing", {"Repair0", "Repair1", "Repair2", "Repair3"}),
        ("imported", {"I0", "I2"}),
    ],
)
def test_only_the_mail_that_is_still_there_is_read(cli, account, stage, expected):
    assert subjects(cli, reach(account, stage)) == expected


def test_mail_goes_and_comes_back_when_only_the_index_changes(cli, account):
    assert subjects(cli, reach(account, "before")) == ALL
    assert cli.status(reach(account, "deleted"))["skipped"] == {"deleted": 4}
    assert subjects(cli, account) == KEPT
    (account / "INBOX.msf").unlink()
    assert subjects(cli, account) == ALL


def test_an_index_that_cannot_be_trusted_hides_nothing(cli, account):
    sound = (reach(account, "deleted") / "INBOX.msf").read_bytes()
    start = sound[: sound.index(b"\n")]
    for content in (
        b"",
        sound[: len(sound) // 2],
        sound + b"@$${FF{@\n{1:^80 {(k^96:c)(s=9)} [-9(^88=",
        sound + b"@$${FF{@\n@$$}~~}@\n",
        sound + b"{1:^80 [1(^88^FFFF)]}",
        sound + b"{1:^80 [1(^88=no number)]}",
        sound + b"{1:^80 -1}",
        sound.replace(b"Later@", b"Other@"),
        (STAGES / "emptied/Junk.msf").read_bytes(),
        (STAGES / "imported/Imported.msf").read_bytes(),
        *(start + noise * 100_000 for noise in (b"<(", b"{1{(", b"[1(", b"/", b" -")),
    ):
        write_msf(account / "INBOX.msf", content)
        assert subjects(cli, account) == ALL, content[-60:]


def test_an_index_from_before_a_compaction_hides_nothing(cli, account):
    inbox = reach(account, "deleted") / "INBOX"
    content = inbox.read_bytes()
    inbox.write_bytes(content[content.index(b"\nFrom - ") + 1 :])
    assert subjects(cli, account) == ALL - {"Kept"}


@pytest.mark.parametrize("seconds_from_now", [-60, 60], ids=["running", "copied"])
def test_mail_that_came_after_the_index_was_written_stays(cli, account, seconds_from_now):
    inbox = reach(account, "deleted") / "INBOX"
    new = write_mbox(account.parent / "new", [message("New")]).read_bytes()
    inbox.write_bytes(inbox.read_bytes() + new)
    write_msf(account / "INBOX.msf", (account / "INBOX.msf").read_bytes(), seconds_from_now)
    assert subjects(cli, account) == KEPT | {"Newest", "New"}


def test_an_older_index_says_nothing_of_the_last_messages(cli, account):
    index = reach(account, "emptied") / "Junk.msf"
    write_msf(index, index.read_bytes(), seconds_from_now=-60)
    assert "Spam" in subjects(cli, account)


@pytest.mark.parametrize(
    "steps",
    [
        [("moved", "*")],
        [("moved", "*[!f]"), ("moved", "*")],
        [("moved", "Junk*"), ("moved", "*")],
        [("emptied", "*")],
    ],
    ids=["at once", "the mail first", "a folder at a time", "with Junk emptied since"],
)
def test_moves_are_labels_whenever_the_index_shows_them(cli, account, steps):
    cli("index", reach(account, "before"))
    assert moves(cli, reach(account, "deleted")) == {}
    for stage, files in steps:
        cli("index", reach(account, stage, files))
    assert moves(cli, account) == {"Moved": "spam", "Rescued": "ham"}


def test_losing_and_regaining_an_index_is_no_move(cli, account):
    assert moves(cli, reach(account, "moved")) == {}
    for name in ("INBOX", "Junk"):
        (account / f"{name}.msf").write_bytes(b"")
        (account / name).touch()  # so that all of it is read again
        assert moves(cli, account) == {}
        assert moves(cli, reach(account, "moved")) == {}


def test_a_deleted_copy_gives_no_role_to_the_copy_in_all_mail(cli, account):
    for path in list(reach(account, "emptied", "Junk*").iterdir()):
        path.rename(path.with_stem("Trash"))
    (account / "All Mail").write_bytes((STAGES / "before/Junk").read_bytes())
    assert subjects(cli, account) == {"Spam", "Rescued"}


@pytest.mark.parametrize("index", ["current", "behind", "half written"])
def test_unread_mail_that_goes_to_junk_does_not_overrule_a_key(cli, account, index):
    """Its header calls it read, as in every IMAP folder."""
    inbox = mailbox.mbox(reach(account, "before") / "INBOX", create=False)
    (raw,) = (inbox.get_bytes(key) for key, m in inbox.items() if m["Subject"] == "Moved")
    cli("index", account)
    cli("learn", "--ham", "-", input=raw)
    reach(account, "moved", "*[!f]" if index == "behind" else "*")
    if index == "half written":
        write_msf(account / "Junk.msf", (account / "Junk.msf").read_bytes()[:-20])
    assert cli.status(account)["moves_waiting"] == 1
    assert cli("classify", "-e", input=raw).stdout.startswith(b"ham")


def test_senders_count_as_unread_what_the_index_does(cli, account):
    def unread():
        return sum(row["unread"] for row in json.loads(cli("senders", account, "--json").stdout))

    index = reach(account, "before", "INBOX*") / "INBOX.msf"
    assert unread() == 7
    write_msf(index, index.read_bytes() + b"{1:^80 [1(^88=81)]}")
    assert unread() == 6


def test_mail_that_was_emptied_from_junk_is_not_learned_from_a_stale_inbox(cli, account):
    (reach(account, "emptied") / "INBOX.msf").write_bytes(b"")
    cli("learn", "--filed", account)
    learned = {r["subject"] for r in cli.records(account) if r["source"] == "imported"}
    assert "Kept" in learned
    assert "Moved" not in learned


def test_mail_that_was_rescued_from_junk_is_learned_as_ham(cli, account):
    cli("learn", "--filed", reach(account, "moved"))
    learned = {r["subject"]: r["label"] for r in cli.records(account) if r["source"] == "imported"}
    assert (learned["Rescued"], learned["Moved"]) == ("ham", "spam")
