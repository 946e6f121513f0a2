"""What the person moves in their own mail program stays where they put it."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from mailtriage.core.setup import Setup
from mailtriage.mail.sources import discover
from mailtriage.store.home import Home
from mailtriage.sweep.sweeper import MaildirSweeper
from tests.actions.mail import held, labelled, like
from tests.support import message, snapshot, write_maildir

SPAM, HAM = like("spam"), like("ham")


@pytest.fixture
def root(tmp_path):
    write_maildir(tmp_path / "mail/INBOX", [])
    write_maildir(tmp_path / "mail/Junk", [])
    return tmp_path / "mail"


def client_moves(source, target):
    (path,) = source.glob("cur/*")
    path.rename(target / f"cur/1767229999.{time.time_ns()}.phone,U=6:2,S")


@pytest.mark.parametrize("spam", [SPAM, labelled("spam")[0]], ids=["verdict", "import"])
@pytest.mark.parametrize("opened", ["", "INBOX"])
def test_a_message_that_was_moved_back_is_never_swept_again(taught, root, spam, opened):
    write_maildir(root / "INBOX", [spam])
    taught("sweep", root / opened, "--yes")
    client_moves(root / "Junk", root / "INBOX")
    for _ in range(2):
        shutil.rmtree(taught.home / "cache")
        assert b"they were moved there, and not by a sweep" in taught("sweep", "--yes").stdout
        assert held(root / "INBOX") == [spam]


def test_a_move_beats_an_earlier_key_and_a_later_key_beats_the_move(taught, root):
    write_maildir(root / "INBOX", [SPAM])
    taught("sweep", root, "--yes")
    taught("learn", "--spam", "-", input=SPAM)
    client_moves(root / "Junk", root / "INBOX")
    taught("sweep", root, "--yes")
    assert held(root / "INBOX") == [SPAM]
    taught("learn", "--spam", "-", input=SPAM)
    taught("sweep", root, "--yes")
    assert held(root / "Junk") == [SPAM]


@pytest.mark.parametrize(
    ("raw", "first", "then"), [(SPAM, "Junk", "INBOX"), (HAM, "INBOX", "Junk")]
)
def test_a_move_of_mail_that_was_never_swept_holds_too(taught, root, raw, first, then):
    write_maildir(root / first, [raw])
    write_maildir(root / "Archive", [message()])
    taught("status", root)
    (path,) = root.glob(f"{first}/cur/*")
    path.unlink()
    taught("status")  # a sync caught halfway
    write_maildir(root / then, [raw])
    for _ in range(2):
        taught("sweep", root, "--yes", "--rescue")
        assert held(root / then) == [raw]
        shutil.rmtree(taught.home / "cache")


def test_undo_leaves_what_the_person_has_moved_since(taught, root):
    write_maildir(root / "INBOX", [SPAM])
    taught("sweep", root, "--yes")
    client_moves(root / "Junk", root / "INBOX")
    taught("sweep", root)
    client_moves(root / "INBOX", root / "Junk")
    assert b"where you have moved them since: 1" in taught("sweep", "--undo").stdout
    assert held(root / "Junk") == [SPAM]


def test_a_sweep_of_one_account_says_nothing_of_anothers_copy(taught, tmp_path):
    for account in ("home", "work"):
        inbox = write_maildir(tmp_path / account / "INBOX", [SPAM])
        taught("sweep", inbox.parent, "--yes")
        assert held(inbox) == []


def test_each_move_is_checked_when_it_is_made(taught, root):
    mail = [like("spam", number) for number in range(4)]
    write_maildir(root / "INBOX", mail)
    sweeper = MaildirSweeper(
        Setup(Home(taught.home), discover([root]), {}), lambda read, found: None
    )
    shown = sweeper.plan().to_junk
    taught("learn", "--spam", "-", input=mail[3])
    taught("learn", "--ham", "-", input=mail[0])
    flagged = next(path for path in root.glob("INBOX/cur/*") if path.read_bytes() == mail[1])
    flagged.rename(str(flagged).replace(":2,S", ":2,FS"))
    write_maildir(root / "INBOX", [labelled("spam")[0]])  # never shown
    assert len(shown) == 4
    sweeper.carry_out(shown)
    assert {mail[0], mail[1], labelled("spam")[0]} <= set(held(root / "INBOX"))
    assert mail[3] in held(root / "Junk")


def test_an_approved_move_is_made_whichever_others_are_left_out(taught, root):
    senders = {"gas@one.example": "Bills", "water@two.example": "bills"}
    mail = [message(sender, sender=sender) for sender in senders]
    write_maildir(root / "INBOX", mail)
    for sender, folder in senders.items():
        taught("rule", "--file", sender, folder)
    sweeper = MaildirSweeper(
        Setup(Home(taught.home), discover([root]), {}), lambda read, found: None
    )
    for move in reversed(sweeper.plan().filings):
        assert sweeper.carry_out([move]) == 1
    assert held(root / "Bills") == sorted(mail)


@pytest.mark.parametrize("option", ["--filed", "--spam"])
def test_a_sweeps_own_moves_never_become_labels(taught, root, option):
    write_maildir(root / "INBOX", [SPAM])
    write_maildir(root / "Junk", [message("Filed by hand")])
    taught("sweep", root, "--yes")
    assert len(held(root / "Junk")) == 2
    before = taught.status()["labelled"]["spam"]
    taught("learn", option, root if option == "--filed" else root / "Junk")
    assert taught.status()["labelled"]["spam"] == before + 1


def test_undo_takes_the_latest_sweep_whatever_the_clock_said(taught, root):
    write_maildir(root / "INBOX", [like("spam", 1)])
    taught("sweep", root, "--yes")
    with closing(sqlite3.connect(taught.home / "labels.sqlite3")) as db, db:
        db.execute("UPDATE moves SET time = time + 86400e9")
    write_maildir(root / "INBOX", [like("spam", 2)])
    taught("sweep", root, "--yes")
    taught("sweep", "--undo")
    assert held(root / "INBOX") == [like("spam", 2)]


def test_undo_with_a_path_takes_that_mailboxs_last_sweep(taught, tmp_path):
    boxes = [write_maildir(tmp_path / name, [like("spam", n)]) for n, name in enumerate("ab")]
    for box in boxes:
        taught("sweep", box, "--yes")
    assert b"no sweep to undo in" in taught("sweep", "--undo", tmp_path / "c", expect=1).stderr
    taught("sweep", "--undo", boxes[0])
    assert list(map(held, boxes)) == [[like("spam", 0)], []]


def test_undo_forgets_nothing_that_it_could_not_undo(taught, root, tmp_path):
    mail = [like("spam", number) for number in range(3)]
    for batch in (mail[:1], mail[1:]):
        write_maildir(root / "INBOX", batch)
        taught("sweep", root, "--yes")
    root.rename(tmp_path / "unplugged")
    for _ in range(2):
        assert b"2 could not be moved back" in taught("sweep", "--undo", expect=1).stdout
    (tmp_path / "unplugged").rename(root)
    next(path for path in root.glob("Junk/cur/*") if path.read_bytes() == mail[2]).unlink()
    assert b"1 could not be moved back" in taught("sweep", "--undo", expect=1).stdout
    assert held(root / "INBOX") == [mail[1]]
    taught("sweep", "--undo")
    assert held(root / "INBOX") == sorted(mail[:2])
    write_maildir(root / "Junk", mail[2:])
    taught("sweep", "--undo")
    assert held(root / "INBOX") == sorted(mail)


def test_a_sweep_of_the_first_release_is_remembered_and_can_be_undone(cli, root):
    mail = [message(f"Swept {number}") for number in range(2)]
    write_maildir(root / "INBOX", mail)
    before = snapshot(root)
    entries = []
    for number, path in enumerate(sorted(root.glob("INBOX/cur/*"))):
        name = f"1767225600.R{number:016x}.mailtriage"
        places = {"folder": str(root / "INBOX"), "target": str(root / "Junk")}
        entries.append(places | {"file": f"cur/{path.name}", "name": name})
        path.rename(root / f"Junk/cur/{name}:2,S")
    (cli.home / "sweeps").mkdir(parents=True)
    (cli.home / f"sweeps/{time.time_ns():020}.json").write_text(json.dumps(entries))
    shutil.copy(Path(__file__).parents[1] / "store/format-1.sqlite3", cli.home / "labels.sqlite3")
    assert b"new" not in cli("learn", "--filed", root).stdout
    assert cli("sweep", "--undo").stdout == b"Moved 2 messages back.\n"
    assert snapshot(root) == before


def test_undo_does_not_double_a_message_that_a_sync_is_bringing_back(taught, root):
    write_maildir(root / "INBOX", [SPAM])
    taught("sweep", root, "--yes")
    write_maildir(root / "INBOX", [SPAM])
    taught("sweep", "--undo")
    assert held(root / "INBOX") == [SPAM]


def test_a_sweep_can_be_undone_after_its_mailbox_has_moved(taught, root, tmp_path):
    write_maildir(root / "INBOX", [SPAM])
    taught("sweep", root, "--yes")
    moved = root.rename(tmp_path / "moved")
    assert b"give its new path" in taught("sweep", "--undo", expect=1).stdout
    taught("sweep", "--undo", moved)
    assert held(moved / "INBOX") == [SPAM]


def test_the_persons_move_holds_in_a_copy_of_the_mailbox(taught, root, tmp_path):
    write_maildir(root / "INBOX", [SPAM])
    taught("sweep", root, "--yes")
    client_moves(root / "Junk", root / "INBOX")
    taught("sweep", root)
    taught("sweep", shutil.copytree(root, tmp_path / "copy"), "--yes")
    assert held(tmp_path / "copy/INBOX") == [SPAM]
