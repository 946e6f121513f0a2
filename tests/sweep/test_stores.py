"""A sweep moves only what it understands."""

import pytest

from tests.actions.mail import held, labelled, like
from tests.support import message, snapshot, write_maildir

SPAM, HAM = labelled("spam")[0], like("ham")


@pytest.mark.parametrize(
    ("folder", "sign", "words"),
    [
        ("gmail/mail", "gmail/.gmailieer.json", "lieer.*--format notmuch"),
        ("jmap", "jmap/mujmap.toml", "mujmap.*--format notmuch"),
        ("imap.example.org/INBOX", "imap.example.org/INBOX.msf", "Thunderbird.*--account"),
        ("local/.Work", "local/..maildir++", "Evolution.*--account"),
        ("local-mail/inbox", "local-mail/.inbox.directory", "KMail.*--account"),
    ],
)
def test_another_programs_store_is_refused_with_what_to_do(taught, tmp_path, folder, sign, words):
    root = tmp_path / "mail"
    write_maildir(root / folder, [SPAM])
    (root / sign).touch()
    before = snapshot(root)
    program, advice = words.split(".*")
    for path in (root, root / folder):
        said = taught("sweep", path, "--yes", expect=1).stderr.decode()
        assert program in said
        assert advice in said
    write_maildir(tmp_path / "plain", [SPAM])
    assert program in taught("sweep", root, tmp_path / "plain", "--yes").stderr.decode()
    assert held(tmp_path / "plain/.Junk") == [SPAM]
    assert snapshot(root) == before


def test_all_mail_is_a_view_so_one_copy_moves(taught, tmp_path):
    root, archived = tmp_path / "gmail", labelled("spam")[1]
    for name in ("INBOX", "Deals"):
        write_maildir(root / name, [SPAM])
    everything = write_maildir(root / "[Gmail]/All Mail", [SPAM, archived])
    junk = write_maildir(root / "[Gmail]/Spam", [])
    write_maildir(root / "Junk", [message("A label that a mail program once made")])
    before = snapshot(everything)
    for _ in range(2):
        assert b"only in All Mail" in taught("sweep", root, "--yes").stdout
        assert (held(root / "INBOX"), held(junk)) == ([], [SPAM])
    assert snapshot(everything) == before


def test_a_file_that_is_cut_short_or_a_link_stays(taught, tmp_path):
    box = write_maildir(tmp_path / "Maildir", [])
    (box / f"cur/1767225600.M1.host,S={2 * len(SPAM)}:2,S").write_bytes(SPAM)
    (tmp_path / "real").write_bytes(labelled("spam")[1])
    (box / "cur/1767225600.M2.host:2,S").symlink_to("../../real")
    said = taught("sweep", box, "--yes").stdout
    assert b"shorter than their names say" in said
    assert b"only links to others: 1" in said
    assert len(held(box)) == 2


@pytest.mark.parametrize(("inbox", "junk"), [("INBOX", "Junk"), ("", ".Junk"), ("", "Junk")])
def test_naming_only_junk_rescues_to_the_real_inbox(taught, tmp_path, inbox, junk):
    root = tmp_path / "mail"
    write_maildir(root / inbox, [SPAM])
    write_maildir(root / junk, [HAM])
    taught("sweep", root / junk, "--rescue", "--yes")
    assert (held(root / inbox), held(root / junk)) == (sorted([SPAM, HAM]), [])


def test_a_rescue_with_no_inbox_is_an_error(taught, tmp_path):
    junk = write_maildir(tmp_path / "mail/Junk", [HAM])
    before = snapshot(junk)
    assert b"No inbox" in taught("sweep", junk, "--rescue", "--yes", expect=1).stderr
    assert snapshot(junk) == before


def test_the_plan_says_that_a_folder_will_be_made(taught, tmp_path):
    box = write_maildir(tmp_path / "mail/INBOX", [SPAM])
    write_maildir(tmp_path / "mail/Archive/2019/Spam", [])
    assert b"will be made" in taught("sweep", box.parent).stdout
    taught("sweep", box.parent, "--yes")
    assert held(tmp_path / "mail/Junk") == [SPAM]
