"""How both SQLite files are opened, written and found damaged."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from mailtriage.errors import TriageError
from mailtriage.store.home import Home

T = TypeVar("T")

PATIENCE = 120.0  # seconds to wait for another process's write
OLDEST_SQLITE = (3, 34)  # as in RHEL 9


def connect(
    path: Path, schema: str, version: int, page_bytes: int = 8192
) -> tuple[sqlite3.Connection, int]:
    """Open a database, creating its tables if it is new. Also gives the version found in it."""
    # A connection may be made in one thread for another; no two use it at once.
    db = sqlite3.connect(path, timeout=PATIENCE, isolation_level=None, check_same_thread=False)
    try:
        _check_sqlite(db)
        if not _version(db):
            db.execute(f"PRAGMA page_size = {page_bytes}")
            _switch_to_wal(db)
            with transaction(db):
                if not _version(db):
                    for statement in schema.split(";\n"):
                        db.execute(statement)
                    db.execute(f"PRAGMA user_version = {version}")
        return db, _version(db)
    except (sqlite3.Error, TriageError):
        db.close()
        raise


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (
        sqlite3.SQLITE_CORRUPT,
        sqlite3.SQLITE_NOTADB,
    )


def damage(what: str) -> sqlite3.DatabaseError:
    """For damage that SQLite itself did not report here."""
    error = sqlite3.DatabaseError(what)
    error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
    return error


def rebuilding_cache(home: Home, job: Callable[[], T]) -> T:
    """Do a job, and again on an empty cache if the index proves damaged.

    The label store words its own errors, so any damage that gets this far is the index's.
    """
    try:
        return job()
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    home.drop_cache()
    return job()


def is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _check_sqlite(db: sqlite3.Connection) -> None:
    found = sqlite3.sqlite_version
    if sqlite3.sqlite_version_info >= OLDEST_SQLITE:
        try:
            db.execute("SELECT json('[]')")
            return
        except sqlite3.OperationalError as error:
            if "no such function" not in str(error):
                raise
            found += " without them"
    needed = ".".join(map(str, OLDEST_SQLITE))
    raise TriageError(
        f"mailtriage needs SQLite {needed} or later with its JSON functions, and this Python has "
        f"{found}. Install mailtriage with another Python."
    )


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _switch_to_wal(db: sqlite3.Connection) -> None:
    """SQLite does not wait for this lock, and two programs may start on a new home together."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
