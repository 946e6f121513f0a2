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
from mailtriage.store.schema import FORMAT, SCHEMA

# A key beats an import, even one that was saved later.
_IN_FORCE = (
    "FROM log WHERE message = ?1 AND label NOT NULL AND step NOT IN "
    "(SELECT step FROM log WHERE message = ?1 AND pick = 'undo') "
    "ORDER BY pick = 'imported', seq DESC LIMIT 1"
)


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


class Moment(NamedTuple):
    seq: int
    time: int  # nanoseconds since 1970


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
            if not home.labels.exists() and (backup := home.newest_backup):
                raise TriageError(
                    f"The label store {home.labels} is missing. To get your labels back, copy "
                    f"{backup} in its place. To start afresh, move {home.backups} away."
                )
            if home.labels.exists() and not home.labels.stat().st_size and home.newest_backup:
                raise self.damaged()
            home.create()
            self.db, found = connect(home.labels, SCHEMA, FORMAT)
            if found > FORMAT:
                raise TriageError(
                    f"{home.labels} is in format {found}, from a newer mailtriage; "
                    f"this one reads format {FORMAT}. Upgrade mailtriage."
                )
            self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            # On macOS an ordinary sync leaves the data in the drive's own cache.
            self.db.execute(f"PRAGMA fullfsync = {durable}")
            self.db.execute("PRAGMA secure_delete = ON")
            if found < FORMAT:
                from mailtriage.store.upgrade import upgrade

                upgrade(self.db, home)

    def close(self) -> None:
        self.db.close()

    def revision(self) -> str:
        """Changes whenever the labels do."""
        rows = self.query("SELECT seq, time FROM log ORDER BY seq DESC LIMIT 1")
        return "{}-{}".format(*rows[0]) if rows else "0-0"

    def last_seq(self) -> int:
        return int(self.query("SELECT coalesce(max(seq), 0) FROM log")[0][0])

    def grew_from(self, revision: str) -> bool:
        query = "SELECT 1 FROM log WHERE seq = ? AND time = ?"
        return bool(self.query(query, revision.partition("-")[::2]))

    def entries_after(self, seq: int) -> tuple[list[Entry], int, str]:
        """The entries since then, the last one's number, and the revision that they make."""
        rows = self.query(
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
        rows = self.query(f"SELECT label {_IN_FORCE}", (message,))
        return Label(rows[0][0]) if rows else None

    def last_key(self, message: str) -> Moment | None:
        """When the message got its label, if that was by key."""
        rows = self.query(f"SELECT seq, time, pick {_IN_FORCE}", (message,))
        return next((Moment(*row[:2]) for row in rows if row[2] != Pick.IMPORTED), None)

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

    def forget(self, messages: Iterable[str]) -> int:
        """Erase all about these messages, also from the free space. Gives how many were known."""
        moved = {message for (message,) in self.query("SELECT message FROM moves")}
        query = "SELECT 1 FROM log WHERE message = ?"
        rows = [(id,) for id in messages if id in moved or self.query(query, (id,))]
        if not rows:
            return 0
        with self.explaining_failure():
            with transaction(self.db):
                self.db.executemany("DELETE FROM log WHERE message = ?", rows)
                self.db.executemany("DELETE FROM copies WHERE message = ?", rows)
                self.db.executemany("DELETE FROM moves WHERE message = ?", rows)
                self._append([Entry("", None, Pick.FORGET)])
            self.db.execute("VACUUM")  # page splits leave old bytes that no deletion reaches
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return len(rows)

    def copy_of(self, message: str) -> tuple[bytes, int | None, str] | None:
        """A labelled message's bytes, arrival time and folder."""
        query = "SELECT packed, received, folder FROM copies WHERE message = ?"
        for packed, received, folder in self.query(query, (message,)):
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

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self.explaining_failure():
            return self.db.execute(sql, values).fetchall()

    def damaged(self) -> TriageError:
        backup = self.home.newest_backup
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
