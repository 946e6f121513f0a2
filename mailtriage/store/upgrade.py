"""Bringing the label store of an earlier release up to date.

The old store is copied first, and the change is one transaction. So a kill loses nothing, and the
next command starts the upgrade again.
"""

import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path

from mailtriage.mail.identity import ID_VERSION
from mailtriage.mail.message import Message
from mailtriage.store import format_1
from mailtriage.store.database import transaction
from mailtriage.store.home import Home
from mailtriage.store.large_copies import LARGE, START, LargeCopies, write_copy
from mailtriage.store.packing import pack
from mailtriage.store.schema import ADDED_IN_FORMAT_2, FORMAT

_LAST_ENTRY = "SELECT coalesce(max(seq), 0) FROM log"


def upgrade(db: sqlite3.Connection, home: Home) -> None:
    with transaction(db):
        is_format_1 = db.execute("PRAGMA user_version").fetchone() == (1,)
        if not is_format_1 and db.execute("SELECT * FROM about").fetchone() == (ID_VERSION,):
            return  # another process was first
        _keep_original(db, home)
        if is_format_1:
            for statement in ADDED_IN_FORMAT_2.split(";\n"):
                db.execute(statement)
            format_1.take_journals(db, home)
        new_ids = _renew_copies(db, home)
        if is_format_1:
            new_ids |= format_1.ids_of_messages_without_copies(db, home)
        _rename_messages(db, new_ids)
        db.execute("DELETE FROM about")
        db.execute("INSERT INTO about VALUES (?)", (ID_VERSION,))
        db.execute(f"PRAGMA user_version = {FORMAT}")
    format_1.put_journals_away(home)
    for old_id in new_ids:
        (home.copies / old_id).unlink(missing_ok=True)
    with suppress(sqlite3.Error, OSError):  # the upgrade is whole without these
        if db.execute("SELECT 1 FROM large_copies").fetchall():
            db.execute("VACUUM")
        _renew_backup(home)


def _keep_original(db: sqlite3.Connection, home: Home) -> None:
    """An older store that is restored later must not take the place of a fuller one."""
    original = home.before_upgrade / home.labels.name
    if original.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(original)) as kept:
            if kept.execute(_LAST_ENTRY).fetchone() > db.execute(_LAST_ENTRY).fetchone():
                original = original.with_name("labels-restored.sqlite3")
    _copy_store(home, original)


def _renew_backup(home: Home) -> None:
    """Some of what the upgrade has found out could not be found out again from an old backup."""
    latest, previous = home.backup_files
    if latest.exists():
        with closing(sqlite3.connect(latest)) as backup:
            if backup.execute("PRAGMA user_version").fetchone() == (FORMAT,):
                return
        latest.replace(previous)
    _copy_store(home, latest)


def _copy_store(home: Home, path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = path.with_name(".partial-upgrade")
    for leftover in path.parent.glob(f"{partial.name}*"):
        leftover.unlink()
    with closing(sqlite3.connect(home.labels)) as store, closing(sqlite3.connect(partial)) as copy:
        store.backup(copy)
    partial.replace(path)


def _renew_copies(db: sqlite3.Connection, home: Home) -> dict[str, str]:
    """Give each large copy a file under its present id. Gives the ids that have changed."""
    new_ids = {}
    in_files = {id for (id,) in db.execute("SELECT message FROM large_copies")}
    for (id,) in db.execute("SELECT message FROM copies").fetchall():
        (packed,) = db.execute("SELECT packed FROM copies WHERE message = ?", (id,)).fetchone()
        try:
            raw = LargeCopies(home).read(id) if id in in_files else zlib.decompress(packed)
        except zlib.error:
            continue  # its label is kept, under the old id
        if raw is None:
            continue
        new_id = Message(raw).id
        if new_id != id:
            new_ids[id] = new_id
        if len(raw) > LARGE and (new_id != id or id not in in_files):
            write_copy(home, new_id, raw)
            db.execute("UPDATE copies SET packed = ? WHERE message = ?", (pack(raw[:START]), id))
            db.execute("INSERT OR IGNORE INTO large_copies VALUES (?)", (id,))
    return new_ids


def _rename_messages(db: sqlite3.Connection, new_ids: dict[str, str]) -> None:
    """If two messages prove to be one, it has the history of both."""
    for table in ("log", "moves", "copies", "large_copies", "origins"):
        db.executemany(
            f"UPDATE OR REPLACE {table} SET message = ?2 WHERE message = ?1", new_ids.items()
        )
