"""The label store: an append-only log of decisions, and a copy of each labelled message."""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any

from mailtriage.errors import TriageError
from mailtriage.mail.identity import ID_VERSION
from mailtriage.mail.message import Message
from mailtriage.store.database import PATIENCE, connect, is_busy, is_damage, transaction
from mailtriage.store.entries import ASKED, Entry, History, Label, Pick, extended, revision_after
from mailtriage.store.home import Home
from mailtriage.store.large_copies import LARGE, START, LargeCopies
from mailtriage.store.packing import pack
from mailtriage.store.rules import Action, Rule, Rules
from mailtriage.store.schema import FORMAT, SCHEMA

_LABELS: dict[str | None, Label | None] = {None: None, **{label.value: label for label in Label}}
_PICKS = {pick.value: pick for pick in Pick}
_TABLES_BY_MESSAGE = ("copies", "large_copies", "origins")


@dataclass(frozen=True)
class FiledMessage:
    """A message, and the folder that it is in or was in."""

    id: str
    message: Message
    folder: str = ""  # as shown
    origin: str = ""  # the folder's path
    is_whole: bool = True  # false for a stored copy of which only the start was kept


class LabelStore:
    def __init__(self, home: Home, *, durable: bool = True) -> None:
        self.home = home
        self.large = LargeCopies(home)
        with self.explaining_failure():
            self._check_present()
            home.prepare_for_labels()
            self.db, found = connect(home.labels, SCHEMA, FORMAT)
            if found > FORMAT or (found == FORMAT and self._id_version() > ID_VERSION):
                raise TriageError(f"{home.labels} is from a newer mailtriage. Upgrade mailtriage.")
            self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            # On macOS an ordinary sync leaves the data in the drive's own cache.
            self.db.execute(f"PRAGMA fullfsync = {durable}")
            self.db.execute("PRAGMA secure_delete = ON")
            self.db.execute("PRAGMA cache_size = -16000")  # KB; an import touches every index page
            if found < FORMAT or self._id_version() < ID_VERSION:
                from mailtriage.store.upgrade import upgrade

                upgrade(self.db, home)

    def close(self) -> None:
        self.large.wait()
        self.db.close()

    def revision(self) -> str:
        """Changes whenever the labels do."""
        return revision_after(self.latest_entries(1))

    def latest_entries(self, count: int) -> list[Entry]:
        """The newest first."""
        return self._entries("ORDER BY seq DESC LIMIT ?", count)

    def grew_from(self, revision: str) -> bool:
        query = "SELECT 1 FROM log WHERE seq = ? AND time = ?"
        return bool(self.query(query, revision.partition("-")[::2]))

    def has_more_labels_than(self, count: int) -> bool:
        return bool(self.query("SELECT 1 FROM copies LIMIT 1 OFFSET ?", (count,)))

    def entries_after(self, seq: int) -> list[Entry]:
        return self._entries("WHERE seq > ? ORDER BY seq", seq)

    def history_of(self, message: str) -> History:
        """Without reading the whole log."""
        history: History = ()
        return reduce(extended, self._entries("WHERE message = ? ORDER BY seq", message), history)

    def record(
        self, entries: Sequence[Entry], messages: Sequence[FiledMessage], step: int = 0
    ) -> int:
        """Save a new step, or more of a given one. Gives its number. It is then on the disk."""
        step = step or time.time_ns()
        self.restore([entry._replace(step=step, time=0) for entry in entries], messages)
        return step

    def restore(self, entries: Sequence[Entry], messages: Sequence[FiledMessage]) -> None:
        """Save entries with their own steps and times."""
        large = [filed for filed in messages if len(filed.message.raw) > LARGE]
        copies = [
            (filed.id, filed.message.received, filed.folder, _packed(filed.message.raw))
            for filed in messages
        ]
        origins = [(filed.id, os.fsencode(filed.origin)) for filed in messages if filed.origin]
        partial = [(f.id,) for f in messages if len(f.message.raw) > LARGE or not f.is_whole]
        with self.explaining_failure(), transaction(self.db):
            self.db.executemany("INSERT OR IGNORE INTO copies VALUES (?, ?, ?, ?)", copies)
            self.db.executemany("INSERT OR IGNORE INTO large_copies VALUES (?)", partial)
            self.db.executemany("INSERT OR IGNORE INTO origins VALUES (?, ?)", origins)
            self._append(entries)
        for filed in large:
            self.large.keep(filed.id, filed.message.raw)

    def undo(self, step: int, messages: Sequence[str]) -> None:
        with self.explaining_failure(), transaction(self.db):
            self._append(Entry(message, None, Pick.UNDO, step=step) for message in messages)
            unlabelled = [m for m in messages if not any(e.label for e in self.history_of(m))]
            self._delete(_TABLES_BY_MESSAGE, unlabelled)
        for message in unlabelled:
            self.large.remove(message)

    def rules(self, senders: Sequence[str] | None = None) -> Rules:
        """All of them, or those of some senders."""
        among = "" if senders is None else f"WHERE sender IN ({', '.join('?' * len(senders))})"
        query = f"SELECT sender, action, folder, step, seq, time FROM rules {among} ORDER BY seq"
        try:
            log = [
                Rule(row[0], Action(row[1]), *row[2:]) for row in self.query(query, senders or ())
            ]
        except ValueError:
            raise self.damaged() from None
        return Rules.from_log(log)

    def record_rules(self, rules: Sequence[Rule], step: int = 0) -> int:
        """As `record`. An entry in the label log tells other programs of the change."""
        with self.explaining_failure(), transaction(self.db):
            step = step or time.time_ns()
            self.db.executemany(
                "INSERT INTO rules (sender, action, folder, step, time) "
                f"VALUES (?, ?, ?, {step}, {time.time_ns()})",
                (rule[:3] for rule in rules),
            )
            self._append([Entry("", None, Pick.RULES, step=step)])
        return step

    def undo_rules(self, step: Sequence[Rule]) -> None:
        self.record_rules([Rule(rule.sender, Action.UNDO) for rule in step], step[0].step)

    def folders_of_copies(self) -> dict[str, str]:
        """Where each labelled message lay, as it was shown."""
        return dict(self.query("SELECT message, folder FROM copies"))

    def origins(self) -> list[tuple[str, Path]]:
        """Each labelled message, with each folder in which it lay when it was labelled."""
        as_path = cache(lambda path: Path(os.fsdecode(path)))
        return [(id, as_path(path)) for id, path in self.query("SELECT message, path FROM origins")]

    def forget(self, messages: Iterable[str]) -> int:
        """Erase all about these messages, also from the free space. Gives how many were known."""
        query = "SELECT 1 FROM log WHERE message = ?1 UNION SELECT 1 FROM moves WHERE message = ?1"
        known = [message for message in messages if self.query(query, (message,))]
        with self.explaining_failure():
            if known:
                with transaction(self.db):
                    ham_answers = sum(map(self._was_answered_as_ham, known))
                    self._delete(("log", "moves", *_TABLES_BY_MESSAGE), known)
                    self._append([Entry("", None, Pick.FORGET, weight=ham_answers)])
                self.db.execute("VACUUM")  # page splits leave old bytes that no deletion reaches
                self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            self.large.remove_all_but(set(self._large_ids()))
        return len(known)

    def copy_of(self, id: str) -> FiledMessage | None:
        rows = self.query(
            "SELECT packed, received, folder, (SELECT path FROM origins WHERE message = ?1), "
            "?1 IN large_copies FROM copies WHERE message = ?1",
            (id,),
        )
        if not rows:
            return None
        packed, received, folder, origin, is_large = rows[0]
        whole = self.large.read(id) if is_large else None
        try:
            message = Message(whole or zlib.decompress(packed), received)
        except zlib.error:
            raise self.damaged() from None
        return FiledMessage(
            id, message, folder, os.fsdecode(origin or b""), bool(whole or not is_large)
        )

    def unfinished_copies(self) -> list[str]:
        """The large messages whose file was never written, because of a kill or a full disk."""
        return [id for id in self._large_ids() if not self.large.has(id)]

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
            if is_busy(error):
                raise TriageError(
                    f"Another program has kept {self.home.labels} locked for {PATIENCE:.0f} "
                    "seconds. Let it finish, or end it, and try again."
                ) from None
            reason = getattr(error, "strerror", None) or error
            raise TriageError(
                f"Cannot keep labels in {self.home.root}: {reason}. "
                "Check that the folder is writable and that the disk has room."
            ) from None

    def _check_present(self) -> None:
        """SQLite would take a missing or emptied file for a new store."""
        home = self.home
        if backup := home.newest_backup:
            if not home.labels.exists():
                raise TriageError(
                    f"The label store {home.labels} is missing. To get your labels back, copy "
                    f"{backup} in its place. To start afresh, move {home.backups} away."
                )
            if not home.labels.stat().st_size:
                raise self.damaged()

    def _was_answered_as_ham(self, message: str) -> bool:
        return any(e.pick in ASKED and e.label is Label.HAM for e in self.history_of(message))

    def _id_version(self) -> int:
        return int(self.query("SELECT id_version FROM about")[0][0])

    def _large_ids(self) -> list[str]:
        return [id for (id,) in self.query("SELECT message FROM large_copies")]

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        columns = "message, label, pick, margin, weight, estimate, step, seq, time"
        rows = self.query(f"SELECT {columns} FROM log {condition}", values)
        try:
            return [Entry(row[0], _LABELS[row[1]], _PICKS[row[2]], *row[3:]) for row in rows]
        except KeyError:
            raise self.damaged() from None

    def _append(self, entries: Iterable[Entry]) -> None:
        now = time.time_ns()
        self.db.executemany(
            "INSERT INTO log "
            "(message, label, pick, margin, weight, estimate, step, time, id_version) "
            f"VALUES (?, ?, ?, ?, ?, ?, ?, ?, {ID_VERSION})",
            ((*entry[:7], entry.time or now) for entry in entries),
        )

    def _delete(self, tables: Iterable[str], messages: Sequence[str]) -> None:
        for table in tables:
            self.db.executemany(f"DELETE FROM {table} WHERE message = ?", zip(messages))


def _packed(raw: bytes) -> bytes:
    return pack(raw[:START] if len(raw) > LARGE else raw)
