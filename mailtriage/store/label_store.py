"""The label store: an append-only log of decisions, and a copy of each labelled message."""

import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import Any, NamedTuple

from mailtriage.errors import TriageError
from mailtriage.store.database import connect, is_damage, transaction
from mailtriage.store.home import Home

FORMAT = 1

_SCHEMA = """
CREATE TABLE log (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    step INTEGER NOT NULL,  -- shared by all that one key or import decided; undone together
    time INTEGER NOT NULL,  -- nanoseconds since 1970
    message TEXT NOT NULL,
    label TEXT,  -- spam or ham; null for a skip or an undo
    pick TEXT NOT NULL,
    margin REAL,  -- what the filter thought before it knew
    weight REAL,  -- of a random check
    estimate REAL  -- how many messages were then thought wrong
);
CREATE INDEX log_by_message ON log (message);
CREATE TABLE copies (
    message TEXT PRIMARY KEY,
    received INTEGER,
    folder TEXT NOT NULL,
    packed BLOB NOT NULL  -- the message's bytes, in zlib format
)"""


class Label(StrEnum):
    SPAM = "spam"
    HAM = "ham"


class Pick(StrEnum):
    """How a message came to be decided."""

    UNCERTAIN = "uncertain"
    CHECK = "check"
    RECHECK = "recheck"
    LOOKALIKE = "look-alike"
    CHOSEN = "chosen"
    IMPORTED = "imported"
    UNDO = "undo"  # cancels the message's entry with the same step
    FORGET = "forget"  # says only that entries were erased


class Entry(NamedTuple):
    message: str
    label: Label | None
    pick: Pick
    margin: float | None = None
    weight: float | None = None
    estimate: float | None = None
    step: int = 0


class StoredCopy(NamedTuple):
    message: str
    received: int | None
    folder: str
    packed: bytes


def pack(raw: bytes) -> bytes:
    return zlib.compress(raw, 1)


class LabelStore:
    def __init__(self, home: Home, *, durable: bool = True) -> None:
        self.home = home
        with self.explaining_failure():
            if home.labels.exists() and not home.labels.stat().st_size and home.backups.exists():
                raise self.damaged()
            home.create()
            self.db, found = connect(home.labels, _SCHEMA, FORMAT)
            if found > FORMAT:
                raise TriageError(
                    f"{home.labels} is in format {found}, from a newer mailtriage; "
                    f"this one reads format {FORMAT}. Upgrade mailtriage."
                )
            self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            self.db.execute("PRAGMA secure_delete = ON")

    def close(self) -> None:
        self.db.close()

    def revision(self) -> str:
        """Changes whenever the labels do."""
        rows = self._query("SELECT seq, time FROM log ORDER BY seq DESC LIMIT 1")
        return "{}-{}".format(*rows[0]) if rows else "0-0"

    def grew_from(self, revision: str) -> bool:
        query = "SELECT 1 FROM log WHERE seq = ? AND time = ?"
        return bool(self._query(query, revision.partition("-")[::2]))

    def entries_after(self, seq: int) -> tuple[list[Entry], int, str]:
        """The entries since then, the last one's number, and the revision that they make."""
        rows = self._query(
            "SELECT message, label, pick, margin, weight, estimate, step, seq, time FROM log "
            "WHERE seq > ? ORDER BY seq",
            (seq,),
        )
        labels: dict[str | None, Label | None] = {x.value: x for x in Label}
        labels[None] = None
        picks = {x.value: x for x in Pick}
        try:
            entries = [Entry(row[0], labels[row[1]], picks[row[2]], *row[3:7]) for row in rows]
        except KeyError:
            raise self.damaged() from None
        if not rows:
            return [], seq, ""
        *_, last, written = rows[-1]
        return entries, last, f"{last}-{written}"

    def label_of(self, message: str) -> Label | None:
        """One message's label, without reading the whole log."""
        rows = self._query(
            "SELECT label FROM log WHERE message = ?1 AND label NOT NULL AND step NOT IN "
            "(SELECT step FROM log WHERE message = ?1 AND pick = 'undo') ORDER BY seq DESC LIMIT 1",
            (message,),
        )
        return Label(rows[0][0]) if rows else None

    def record(self, entries: Sequence[Entry], copies: Iterable[StoredCopy]) -> int:
        """Save one step, and give its number. On return it is on the disk."""
        with self.explaining_failure(), transaction(self.db):
            step = time.time_ns()
            self.db.executemany("INSERT OR IGNORE INTO copies VALUES (?, ?, ?, ?)", copies)
            self._append(entry._replace(step=step) for entry in entries)
        return step

    def undo(self, step: int, messages: Iterable[str]) -> None:
        with self.explaining_failure(), transaction(self.db):
            for message in messages:
                self._append([Entry(message, None, Pick.UNDO, step=step)])
                if self.label_of(message) is None:
                    self.db.execute("DELETE FROM copies WHERE message = ?", (message,))

    def forget(self, messages: Iterable[str]) -> None:
        """Erase these messages' entries and copies, also from the file's free space."""
        rows = [(message,) for message in messages]
        with self.explaining_failure():
            with transaction(self.db):
                self.db.executemany("DELETE FROM log WHERE message = ?", rows)
                self.db.executemany("DELETE FROM copies WHERE message = ?", rows)
                self._append([Entry("", None, Pick.FORGET)])
            self.db.execute("VACUUM")  # page splits leave old bytes that no deletion reaches
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_of(self, message: str) -> tuple[bytes, int | None, str] | None:
        """A labelled message's bytes, arrival time and folder."""
        query = "SELECT packed, received, folder FROM copies WHERE message = ?"
        for packed, received, folder in self._query(query, (message,)):
            try:
                return zlib.decompress(packed), received, folder
            except zlib.error:
                raise self.damaged() from None
        return None

    def _append(self, entries: Iterable[Entry]) -> None:
        self.db.executemany(
            "INSERT INTO log (message, label, pick, margin, weight, estimate, step, time) "
            f"VALUES (?, ?, ?, ?, ?, ?, ?, {time.time_ns()})",
            entries,
        )

    def _query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self.explaining_failure():
            return self.db.execute(sql, values).fetchall()

    def damaged(self) -> TriageError:
        backup = next((path for path in self.home.backup_files if path.exists()), None)
        advice = f"copy {backup} in its place" if backup else "start again without it"
        return TriageError(
            f"The label store {self.home.labels} is damaged, and has been left as it is. "
            f"Move it and any -wal file beside it away, and {advice}."
        )

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if is_damage(error) or "no such" in str(error) or "already exists" in str(error):
                raise self.damaged() from None
            reason = getattr(error, "strerror", None) or error
            raise TriageError(
                f"Cannot keep labels in {self.home.root}: {reason}. "
                "Check that the folder is writable and that the disk has room."
            ) from None
