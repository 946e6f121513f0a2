import pytest

from tests.actions.mail import held, labelled, like
from tests.support import snapshot, write_maildir, write_mbox

SPAM, HAM = labelled("spam")[:3], labelled("ham")[:3]


@pytest.fixture
def box(tmp_path):
    return write_maildir(tmp_path / "Maildir", [*SPAM, *HAM])


def test_without_yes_a_sweep_only_shows_what_would_move(taught, box):
    before = snapshot(box)
    result = taught("sweep", box)
    assert b".Junk: 3" in result.stdout
    assert b"--yes" in result.stderr
    assert snapshot(box) == before
    assert not (box / ".Junk").exists()


def test_labelled_and_sure_spam_moves_and_undo_restores_names_and_times(taught, box):
    write_maildir(box, [like("spam"), like("ham")], flags="Sab")
    before = snapshot(box)
    taught("sweep", box, "--yes")
    assert held(box / ".Junk") == sorted([*SPAM, like("spam")])
    assert held(box) == sorted([*HAM, like("ham")])
    assert all(path.name.endswith(":2,S") for path in box.glob(".Junk/cur/*"))
    assert b"no spam" in taught("sweep", "--yes").stdout
    taught("sweep", "--undo")
    assert snapshot(box) == before
    assert b"no sweep to undo" in taught("sweep", "--undo", expect=1).stderr


def test_flagged_or_answered_mail_moves_on_a_label_but_not_on_a_verdict(taught, tmp_path):
    box = write_maildir(tmp_path / "Maildir", [like("spam", 1), SPAM[0]], flags="F")
    write_maildir(box, [like("spam", 2)], flags="RS")
    assert b"flagged or answered: 2" in taught("sweep", box, "--yes").stdout
    assert held(box / ".Junk") == [SPAM[0]]


def test_unsure_mail_stays(cli, tmp_path):
    box = write_maildir(tmp_path / "Maildir", [SPAM[0], HAM[0], *labelled("spam")[10:30]])
    taught = [write_maildir(tmp_path / k, m[:1]) for k, m in (("a", SPAM), ("b", HAM))]
    cli("learn", "--spam", taught[0], "--ham", taught[1])
    verdicts = [line.split(b"\t")[0] for line in cli("classify", box).stdout.splitlines()]
    assert b"unsure" in verdicts
    cli("sweep", box, "--yes")
    assert len(held(box / ".Junk")) == verdicts.count(b"spam")


def test_good_mail_leaves_junk_only_when_asked(taught, box):
    write_maildir(box / ".Spam", [like("ham")])
    assert b"--rescue" in taught("sweep", box, "--yes").stderr
    assert held(box / ".Spam") == sorted([*SPAM, like("ham")])
    taught("sweep", box, "--yes", "--rescue")
    assert held(box) == sorted([*HAM, like("ham")])


def test_to_names_the_folder(taught, box):
    taught("sweep", box, "--yes", "--to", "../outside", expect=1)
    taught("sweep", box, "--yes", "--to", "Held/Back")
    assert held(box / ".Held.Back") == sorted(SPAM)


def test_a_refused_sweep_does_not_stand_in_the_way_of_undo(taught, box, tmp_path):
    taught("sweep", box, "--yes")
    write_maildir(box, [like("spam")])
    assert b"not a Maildir" in taught("sweep", box, "--yes", "--to", tmp_path, expect=1).stderr
    assert taught("sweep", "--undo").stdout == b"Moved 3 messages back.\n"


def test_sync_marks_are_dropped_both_ways(taught, tmp_path):
    inbox = write_maildir(tmp_path / "mail/INBOX", [])
    junk = write_maildir(tmp_path / "mail/Junk", [])
    (inbox / "cur/1767225600.1_1.host,U=7:2,FS").write_bytes(SPAM[0])
    taught("sweep", inbox, "--yes")
    (moved,) = junk.glob("cur/*")
    assert "U=" not in moved.name
    moved.rename(moved.with_name(moved.name.replace(":2,FS", ",U=3:2,RS")))
    taught("sweep", "--undo")
    (back,) = inbox.glob("cur/*")
    assert "U=" not in back.name
    assert back.name.endswith(":2,RS")


def test_each_account_keeps_its_own_spam(taught, tmp_path):
    root = tmp_path / "mail"
    write_maildir(root / "gmail/INBOX", SPAM[:1])
    write_maildir(root / "gmail/[Gmail]/Spam", [])
    write_maildir(root / "work/Inbox", SPAM[1:2])
    write_maildir(root / "work/Sent", SPAM[2:])
    taught("sweep", root, "--yes")
    assert held(root / "gmail/[Gmail]/Spam") == SPAM[:1]
    assert held(root / "work/Junk") == SPAM[1:2]
    assert held(root / "work/Sent") == SPAM[2:]


def test_maildirs_side_by_side_in_one_folder_keep_their_own_spam(taught, tmp_path):
    root = tmp_path / "mail"
    for name, raw in zip(("home", "work"), SPAM, strict=False):
        write_maildir(write_maildir(root / name, [raw]) / ".Junk", [])
    taught("sweep", root, "--yes")
    assert (held(root / "home/.Junk"), held(root / "work/.Junk")) == (SPAM[:1], SPAM[1:2])


def test_an_mbox_is_never_rewritten(taught, tmp_path):
    box = write_mbox(tmp_path / "in.mbox", SPAM)
    before = snapshot(box)
    assert b"export" in taught("sweep", box, "--yes", expect=1).stderr
    assert snapshot(box) == before
