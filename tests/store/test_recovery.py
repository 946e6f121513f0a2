import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.actions.mail import like
from tests.support import message, write_maildir


def execute(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(sql)


def overwrite(path, start):
    data = path.read_bytes()
    path.write_bytes(data[:start] + b"\xa5" * (len(data) - start))


CACHE_DAMAGE = {
    "deleted": shutil.rmtree,
    "rubbish": lambda cache: [path.write_bytes(b"rubbish" * 999) for path in cache.iterdir()],
    "damaged within": lambda cache: overwrite(cache / "index.sqlite3", 3 * 8192),
    "other features": lambda cache: execute(
        cache / "index.sqlite3", "UPDATE digests SET body = x''; PRAGMA user_version = 9999"
    ),
}


@pytest.mark.parametrize("damage", CACHE_DAMAGE)
def test_the_cache_is_rebuilt_unasked_from_the_stored_messages(taught, tmp_path, damage):
    box = write_maildir(tmp_path / "box", [like("spam"), like("ham")])
    before = taught("classify", box).stdout
    CACHE_DAMAGE[damage](taught.home / "cache")
    after = taught("classify", box)
    assert (after.stdout, after.stderr) == (before, b"")


@pytest.mark.parametrize("kept", [0, 100, 2 * 8192, None])
def test_a_damaged_label_store_is_left_alone_and_its_backup_works(taught, kept):
    store = taught.home / "labels.sqlite3"
    if kept is None:
        store.write_bytes(b"")
    else:
        overwrite(store, kept)
    damaged = store.read_bytes()
    advice = taught("learn", "--spam", "-", input=message(), expect=1).stderr.decode()
    assert store.read_bytes() == damaged
    store.unlink()
    shutil.copy(re.search(r"is damaged.* copy (.*) in its place", advice)[1], store)
    assert sum(taught.status()["labelled"].values()) == 300


def test_a_deleted_label_store_is_noticed_and_its_backup_works(taught):
    store = taught.home / "labels.sqlite3"
    store.unlink()
    advice = taught("status", expect=1).stderr.decode()
    assert taught("classify", "-p", input=message(), expect=3).stdout == message()
    assert not store.exists()
    shutil.copy(re.search(r"is missing.* copy (.*) in its place", advice)[1], store)
    assert sum(taught.status()["labelled"].values()) == 300


def test_going_back_to_an_older_backup_does_not_push_out_the_newer(taught):
    store, backups = taught.home / "labels.sqlite3", taught.home / "backups"
    taught("learn", "--spam", "-", input=message("Newest"))
    shutil.copy(backups / "labels-previous.sqlite3", store)
    for subject in ("One", "Two", "Three"):
        taught("learn", "--spam", "-", input=message(subject))
    shutil.copy(backups / "labels-displaced.sqlite3", store)
    assert sum(taught.status()["labelled"].values()) == 301
    taught("learn", "--forget", "-", input=message("One"))
    assert [path.name for path in backups.glob("labels-*")] == ["labels-latest.sqlite3"]


def test_a_store_from_a_newer_release_is_refused_and_left_alone(taught):
    store = taught.home / "labels.sqlite3"
    execute(store, "PRAGMA user_version = 3")
    before = store.read_bytes()
    assert b"Upgrade" in taught("learn", "--spam", "-", input=message(), expect=1).stderr
    assert store.read_bytes() == before
