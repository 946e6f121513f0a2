import pytest

from tests.actions.mail import held
from tests.rules.mail import FORGED, sent_by
from tests.support import write_maildir

RECEIPT, ADVERT = sent_by("till@shop.example"), sent_by("ads@shop.example")


@pytest.fixture
def box(cli, tmp_path):
    cli("rule", "--file", "till@shop.example", "Receipts", "--spam", "ads@shop.example")
    root = write_maildir(tmp_path / "Maildir", [RECEIPT, ADVERT])
    write_maildir(root / ".Junk", [])
    return root


def move(source, target):
    (file,) = source.glob("cur/*")
    file.rename(write_maildir(target, []) / "cur" / file.name)


def test_a_sweep_junks_and_files_by_rules_and_undo_takes_it_back(cli, box):
    forged = sent_by("till@shop.example", "Forged", FORGED)
    flagged = [sent_by(f"{name}@shop.example", f"Flagged {name}") for name in ("till", "ads")]
    write_maildir(box, [forged])
    write_maildir(box, flagged, flags="FS")
    write_maildir(box / ".Archive", [archived := sent_by("till@shop.example", "Archived")])
    before = held(box)
    assert b"Receipts: 1" in cli("sweep", box).stdout
    assert held(box) == before
    cli("sweep", "--yes")
    assert held(box) == sorted([forged, *flagged])
    assert [held(box / f".{name}") for name in ("Receipts", "Junk", "Archive")] == [
        [RECEIPT],
        [ADVERT],
        [archived],
    ]
    assert cli.status()["labelled"] == {"spam": 0, "ham": 0}
    cli("sweep", "--undo")
    assert held(box) == before
    cli("sweep", "--yes")
    assert held(box / ".Receipts") == [RECEIPT]


@pytest.mark.parametrize(("folder", "raw"), [(".Receipts", RECEIPT), (".Junk", ADVERT)])
def test_what_the_person_moved_back_stays(cli, box, folder, raw):
    cli("sweep", box, "--yes")
    move(box / folder, box)
    for _ in range(2):
        cli("sweep", "--yes")
        assert held(box) == [raw]


@pytest.mark.parametrize("folder", [".Archive", ".Trash"])
def test_what_the_person_brought_to_the_inbox_is_not_filed(cli, box, folder):
    write_maildir(box / folder, [wanted := sent_by("till@shop.example", "Wanted")])
    cli("status", box)
    move(box / folder, box)
    cli("sweep", "--yes")
    assert held(box) == [wanted]


def test_an_export_does_not_tag_away_what_the_person_took_out_of_junk(cli, box):
    def tags():
        return cli("export", box, "--all", "--format", "notmuch", "--output", "-").stdout

    cli("sweep", box, "--yes")
    assert b"-inbox" in tags()
    move(box / ".Junk", box)
    assert b"-inbox" not in tags()
    cli("sweep", "--yes")
    assert b"-inbox" not in tags()


def test_a_label_of_spam_beats_a_filing_and_one_of_ham_does_not(cli, box):
    write_maildir(box, [fraud := sent_by("till@shop.example", "Fraud")])
    cli("learn", "--spam", "-", input=fraud)
    cli("learn", "--ham", "-", input=RECEIPT)
    cli("sweep", box, "--yes")
    assert (held(box / ".Junk"), held(box / ".Receipts")) == (sorted([ADVERT, fraud]), [RECEIPT])


@pytest.mark.parametrize("folder", [".Junk", ".Trash", ".Receipts"])
def test_mail_is_not_filed_halfway_through_a_sync(cli, box, folder):
    write_maildir(box / folder, [RECEIPT])
    cli("sweep", box, "--yes")
    assert held(box) == [RECEIPT]


def test_a_rule_on_a_list_leaves_the_copy_that_came_direct(cli, box):
    direct = sent_by("ann@example.org")
    write_maildir(box / ".Lists", [listed := b"List-Id: <chat.example>\n" + direct])
    cli("status", box)
    write_maildir(box, [direct])
    cli("rule", "--spam", "list:chat.example")
    cli("sweep", "--yes")
    assert (held(box), held(box / ".Junk")) == ([direct], sorted([ADVERT, listed]))


def test_a_folder_that_cannot_be_made_holds_up_no_other(cli, box):
    write_maildir(box, [sent_by(f"{name}@example.org") for name in ("file", "long", "a", "b")])
    (box / ".Notes").write_text("Buy milk")
    cli("rule", "--file", "file@example.org", "Notes", "--file", "long@example.org", "🙂" * 70)
    cli("rule", "--file", "a@example.org", "Inbox / Sub", "--file", "b@example.org", "inbox/sub")
    assert cli("sweep", box, "--yes").stderr.count(b"cannot be a Maildir") == 2
    assert sorted(len(held(folder)) for folder in box.glob(".INBOX.*")) == [2]
    assert len(held(box)) == 2


def test_spam_is_not_swept_into_a_maildirs_own_directories(cli, box):
    assert b"uses the name new itself" in cli("sweep", box, "--to", "new", "--yes", expect=1).stderr
