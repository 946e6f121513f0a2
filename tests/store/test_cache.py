"""Mail that is deleted leaves the cache."""

import gzip
import random
import shutil
from contextlib import closing

import pytest

from mailtriage.index.database import Index
from mailtriage.index.indexer import update
from mailtriage.mail.sources import discover
from mailtriage.store.home import Home
from tests.support import message, write_maildir, write_mbox

SECRET = message("zanzibar", "zanzibar " * 400)


def cached(home):
    return b"".join(path.read_bytes() for path in (home / "cache").rglob("*") if path.is_file())


def whole_maildir(path):
    write_maildir(path, [SECRET])
    return lambda: shutil.rmtree(path)


def subfolder(path):
    write_maildir(path, [message("Stays")])
    return whole_maildir(path / ".Private")


def one_file(path):
    write_maildir(path, [SECRET, message("Stays")])
    return min((path / "cur").iterdir()).unlink


def one_in_an_mbox(path):
    write_mbox(path, [message("Stays"), SECRET, message("Last")])
    return lambda: write_mbox(path, [message("Stays"), message("Last")])


def gzipped_mbox(path):
    path.write_bytes(gzip.compress(write_mbox(path, [SECRET]).read_bytes()))
    return path.unlink


@pytest.mark.parametrize("make", [whole_maildir, subfolder, one_file, one_in_an_mbox, gzipped_mbox])
def test_deleted_mail_leaves_when_another_mailbox_is_read(cli, tmp_path, make):
    delete = make(tmp_path / "mail")
    other = write_maildir(tmp_path / "other", [message("Other")])
    # An open connection, like the app's, keeps the write-ahead log from being removed.
    with closing(Index(Home(cli.home))):
        cli("index", tmp_path / "mail")
        assert b"zanzibar" in cached(cli.home)
        delete()
        cli("index", other)
        assert b"zanzibar" not in cached(cli.home)


def test_a_labelled_message_outlives_its_mailbox(cli, tmp_path):
    box = write_mbox(tmp_path / "box", [SECRET])
    cli("learn", "--spam", box)
    box.unlink()
    other = write_maildir(tmp_path / "other", [message("Other")])
    assert {record["subject"] for record in cli.records(other)} == {"zanzibar", "Other"}


def test_a_mailbox_that_comes_back_is_read_again(cli, tmp_path):
    box = write_mbox(tmp_path / "box", [SECRET, message("Second")])
    cli("index", box)
    box.rename(tmp_path / "away")
    cli("index", write_maildir(tmp_path / "other", [message("Other")]))
    (tmp_path / "away").rename(box)
    assert cli.status(box)["messages"] == 2


def test_a_move_is_remembered_though_another_mailbox_is_read_first(cli, tmp_path):
    root = write_maildir(tmp_path / "mail", [])
    junk = write_maildir(root / ".Junk", [SECRET])
    cli("index", root)
    min((junk / "cur").iterdir()).rename(root / "cur/moved")
    cli("index", write_maildir(tmp_path / "other", [message("Other")]))
    cli("index", root)
    assert cli.status(root)["labelled"] == {"spam": 0, "ham": 1}


def test_many_small_deletions_leave_no_scraps(home, tmp_path):
    chance = random.Random(0)
    words = [f"secret{number:04}" for number in range(400)]
    raws = [message(word, f"{word} " * chance.choice([1, 5, 40, 300])) for word in words]
    root = write_maildir(tmp_path / "mail", raws)
    files = list(zip(words, sorted((root / "cur").iterdir()), strict=True))
    chance.shuffle(files)
    with closing(Index(Home(home))) as index:
        update(index, discover([root]).folders, lambda *_: None, workers=False)
        for word, file in files[:200]:
            file.unlink()
            update(index, discover([root]).folders, lambda *_: None, workers=False)
            assert word.encode() not in cached(home)
        assert all(word.encode() in cached(home) for word, _ in files[200:])
