"""The index's database. Only it and its parts, `changes` and `shards`, write its SQL.

A message's `row` is its number in this cache, and in the arrays that cover a whole mailbox. All
that lasts names messages by id.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mailtriage.index.changes import Changes
from mailtriage.index.derived import UNDATED, Derived, Texts, derive, in_parsing_batches, numbers_in
from mailtriage.index.records import Group, IndexedCopy, IndexedFolder, Result, Summary
from mailtriage.index.schema import SCHEMA
from mailtriage.index.shards import Shards
from mailtriage.learn.digest import VERSION, Digest
from mailtriage.learn.features import Floats, Rows
from mailtriage.mail.copies import CLIENT_FLAGS, LISTED_FLAGS, MSF_FLAGS, Copy, Location, State
from mailtriage.mail.files import Kind
from mailtriage.mail.message import Message
from mailtriage.mail.sender import LIST, Sender, is_address, is_domain, is_list, tail_of
from mailtriage.store.database import PATIENCE, connect, damage, is_damage, transaction
from mailtriage.store.home import Home

PAGE_BYTES = 1024  # digests then spill over full pages, where larger ones stay a fifth empty
MAPPED_BYTES = 2 * 1024**3  # SQLite's limit. Reading digests from a map is three times as fast
MOST_FREE = 0.2  # share of the file that may lie unused before it is written anew
ROWS_AT_ONCE = 20_000  # parsing their numbers holds the interpreter, and so any key
LOG_PATIENCE = 2.0  # seconds to wait for other processes to finish with the write-ahead log

_HAS_COPIES = "EXISTS (SELECT 1 FROM copies WHERE folder = folders.id)"
_AMONG = "IN (SELECT value FROM json_each(?))"
_SENDER = "address, list, fails_dmarc"
_ERASED = {  # each table of what is derived from a message, and what erasing leaves in it
    "digests": "sender = '', subject = '', recipients = x'', body = x'', head = x'', shape = x''",
    "senders": "address = '', list = '', tail = ''",
    "texts": "packed = x''",
}


class Index:
    def __init__(self, home: Home) -> None:
        self.home = home
        home.create()
        try:
            self._db, found = connect(home.index, SCHEMA, VERSION, PAGE_BYTES)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            found = 0
        if found != VERSION:
            if found:
                self._db.close()
            home.drop_cache()
            home.create()
            self._db, _ = connect(home.index, SCHEMA, VERSION, PAGE_BYTES)
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA cache_size = -32000")  # KB; a chunk must fit
        self._db.execute("PRAGMA secure_delete = ON")
        self._db.execute(f"PRAGMA mmap_size = {MAPPED_BYTES}")
        self._db.execute("PRAGMA wal_autocheckpoint = 64000")  # pages, so 64 MB
        self._db.execute("PRAGMA journal_size_limit = 0")
        (name,) = self._db.execute("SELECT name FROM about").fetchone()
        self.changes = Changes(self._db)
        self.shards = Shards(home.search, name, self._texts)

    def close(self) -> None:
        self._db.close()

    def version(self) -> int:
        """Changes whenever another connection writes."""
        return self._pragma("data_version")

    def folders(self, *, holding_mail: bool = False) -> list[IndexedFolder]:
        return self._folders(_HAS_COPIES if holding_mail else "true")

    def register(self, path: Path, data: str, kind: Kind) -> IndexedFolder:
        """The folder's record, which is made or corrected if need be."""
        known = self._folders("path = ?", os.fsencode(path))
        if not known or (known[0].data, known[0].kind) != (data, kind):
            self._db.execute(
                "INSERT INTO folders (path, data, kind) VALUES (?, ?, ?) "
                "ON CONFLICT (path) DO UPDATE SET data = excluded.data, kind = excluded.kind",
                (os.fsencode(path), os.fsencode(data), kind.value),
            )
            known = self._folders("path = ?", os.fsencode(path))
        return known[0]

    def mark_read(self, folder: int, stamp: str, *, complete: bool) -> None:
        query = "UPDATE folders SET stamp = ?, complete = ? WHERE id = ?"
        self._db.execute(query, (stamp, complete, folder))

    def mark_pruned(self, folder: int, stamp: str) -> None:
        self._db.execute("UPDATE folders SET pruned = ? WHERE id = ?", (stamp, folder))

    def files_in(self, folder: int) -> dict[str, tuple[int, int]]:
        """The fingerprint and the state of each."""
        query = "SELECT file, fingerprint, state FROM copies WHERE folder = ?"
        return {os.fsdecode(row[0]): row[1:] for row in self._db.execute(query, (folder,))}

    def spans_in(self, folder: int) -> list[tuple[int, int, int]]:
        """The start, length and fingerprint of each message in an mbox, in order."""
        query = "SELECT start, length, fingerprint FROM copies WHERE folder = ? ORDER BY start"
        return self._db.execute(query, (folder,)).fetchall()

    def places_in(self, folder: int) -> set[tuple[str, int]]:
        """The file and the start of each copy."""
        query = "SELECT file, start FROM copies WHERE folder = ?"
        return {(os.fsdecode(file), start) for file, start in self._db.execute(query, (folder,))}

    def has_copy_in_state(self, folder: int, state: int) -> bool:
        query = "SELECT 1 FROM copies WHERE folder = ? AND gmail_labels = '' AND state = ? LIMIT 1"
        return bool(self._db.execute(query, (folder, int(state))).fetchall())

    def add_copies(self, folder: int, copies: Iterable[Copy]) -> None:
        """A message that the index already has is not parsed again."""
        new: list[Derived] = []
        records = []
        for batch in in_parsing_batches(copies, lambda copy: copy.message):
            ids = [copy.message.id if copy.is_message else "" for copy in batch]
            known = self.rows_of(ids)
            unknown: dict[str, Message] = {}
            for id, copy in zip(ids, batch, strict=True):
                if id and id not in known:
                    unknown.setdefault(id, copy.message)
                file, start, length = copy.location
                where = (folder, os.fsencode(file), start, length)
                facts = copy.fingerprint, bytes.fromhex(id), int(copy.state), copy.gmail_labels
                records.append((*where, *facts, copy.message.delivery))
            new += derive(unknown)
        with transaction(self._db):
            self._insert(new)
            self._db.executemany(
                "INSERT OR REPLACE INTO copies VALUES "
                "(?, ?, ?, ?, ?, coalesce((SELECT row FROM messages WHERE id = ?), 0), ?, ?, ?)",
                records,
            )

    def follow_msf(self, folder: int, states: Mapping[int, int]) -> None:
        """Give an mbox's copies these flags, by their start. None has come or gone by this."""
        with transaction(self._db):
            for state in set(states.values()):
                decided = LISTED_FLAGS if state & State.LISTED_IN_MSF else MSF_FLAGS
                self._db.execute(
                    f"UPDATE copies SET state = state & ~{decided} | {state} "
                    f"WHERE folder = ? AND state & {decided} != {state} "
                    f"AND NOT state & ~{CLIENT_FLAGS} AND start {_AMONG}",
                    (folder, _json(start for start in states if states[start] == state)),
                )

    def add_messages(self, messages: Iterable[Derived]) -> None:
        """For labelled messages that are in no folder."""
        with transaction(self._db):
            self._insert(messages)

    def drop_files(self, folder: int, files: Iterable[str]) -> None:
        self._drop_copies(folder, "file = ?", [*map(os.fsencode, files)])

    def drop_spans(self, folder: int, starts: Sequence[int]) -> None:
        self._drop_copies(folder, "start = ?", starts)

    def drop_from(self, folder: int, start: int = 0) -> None:
        """Drop the copies from that offset on, or all of them."""
        self._drop_copies(folder, "start >= ?", [start])

    def erase_homeless(self) -> None:
        """Erase the messages that have lost their last copy, also from the files' free space."""
        if not self._db.execute("SELECT 1 FROM losses LIMIT 1").fetchall():
            return
        found = self._db.execute(
            "SELECT row FROM losses JOIN messages USING (row) "
            "WHERE NOT EXISTS (SELECT 1 FROM copies WHERE copies.row = losses.row)"
        )
        homeless = [row for (row,) in found]
        with self.shards.without(homeless), transaction(self._db):
            self._erase(homeless)
            self._db.execute("DELETE FROM losses")
        if homeless:
            free, pages = (self._pragma(name) for name in ("freelist_count", "page_count"))
            if free > pages * MOST_FREE:
                with suppress(sqlite3.OperationalError):  # such as a disk with no room for it
                    self._compact()
            self._empty_log()

    def forget(self, ids: Iterable[str]) -> None:
        """Erase these messages. One that is still in a mailbox comes back when that is read."""
        ids = list(ids)
        rows = list(self.rows_of(ids).values())
        with self.shards.without(rows), transaction(self._db):
            self._db.execute(
                "UPDATE folders SET complete = 0 WHERE id IN "
                f"(SELECT folder FROM copies WHERE row {_AMONG})",
                (_json(rows),),
            )
            self._db.execute(f"DELETE FROM copies WHERE row {_AMONG}", (_json(rows),))
            self.changes.forget(ids)
            self._erase(rows)
        self._compact()
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def groups(self, folders: Iterable[int], limit: int | None = None) -> list[Group]:
        source = f"copies INDEXED BY copies_by_place WHERE folder {_AMONG}"
        if limit:  # the lowest rows, so that the arrays that cover them are short
            first = f"copies INDEXED BY copies_by_row WHERE folder {_AMONG} ORDER BY row"
            source = f"(SELECT folder, gmail_labels, state, row FROM {first} LIMIT {limit})"
        found = self._db.execute(
            f"SELECT folder, gmail_labels, state, group_concat(row) FROM {source} GROUP BY 1, 2, 3",
            (_json(folders),),
        )
        return [
            Group(folder, labels, state, numbers_in(rows)) for folder, labels, state, rows in found
        ]

    def columns(self, after: int, through: int) -> Iterator[list[Rows]]:
        """Slices of that range: rows, and their short ids, arrival times, signatures, origins."""
        for start in range(after, through, ROWS_AT_ONCE):
            found = self._db.execute(
                "SELECT group_concat(row), group_concat(short_id), group_concat(received), "
                "group_concat(signature), group_concat(origin) "
                "FROM messages WHERE row > ? AND row <= ?",
                (start, min(start + ROWS_AT_ONCE, through)),
            )
            yield [*map(numbers_in, found.fetchone())]

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        """In the order given."""
        ids, found = list(ids), dict[str, int]()
        for start in range(0, len(ids), 500):
            batch = [*map(bytes.fromhex, ids[start : start + 500])]
            query = f"SELECT id, row FROM messages WHERE id IN ({','.join('?' * len(batch))})"
            found |= {id.hex(): row for id, row in self._db.execute(query, batch)}
        return {id: found[id] for id in ids if id in found}

    def ids_of(self, rows: Iterable[int]) -> dict[int, str]:
        return {row: id.hex() for row, id in self._select("id FROM messages", rows)}

    def digests(self, rows: Sequence[int]) -> list[Digest]:
        """In order. A message that another process has just removed has an empty one."""
        stored = self._select("head, body, shape FROM digests", rows)
        found = {row: Digest(*rest) for row, *rest in stored}
        return [found.get(row) or Digest(b"", b"") for row in rows]

    def summaries(self, rows: Iterable[int]) -> dict[int, Summary]:
        found = self._select(
            f"id, nullif(received, {UNDATED}), sender, subject, {_SENDER} "
            "FROM messages JOIN digests USING (row) JOIN senders USING (row)",
            rows,
        )
        return {
            row: Summary(id.hex(), received, sender, subject, Sender(address, list_id, bool(fails)))
            for row, id, received, sender, subject, address, list_id, fails in found
        }

    def recipients(self, rows: Iterable[int]) -> list[bytes]:
        return [recipients for _, recipients in self._select("recipients FROM digests", rows)]

    def with_subject(self, rows: Iterable[int], start: str) -> Rows:
        """Those of the rows whose subject starts so."""
        query = (
            f"SELECT group_concat(row) FROM digests WHERE row {_AMONG} AND instr(subject, ?) = 1"
        )
        return numbers_in(self._db.execute(query, (_json(rows), start)).fetchone()[0])

    def senders_like(self, names: Collection[str], rows: range) -> Iterator[tuple[Sender, Rows]]:
        """Each sender that may go by one of the names, and its messages among the rows."""
        lists = [name.removeprefix(LIST) for name in filter(is_list, names)]
        tails = [*map(tail_of, filter(is_domain, names))]
        found = self._db.execute(
            f"SELECT {_SENDER}, group_concat(row) FROM senders WHERE row >= ? AND row < ? "
            f"AND (address {_AMONG} OR list {_AMONG} OR tail {_AMONG}) GROUP BY 1, 2, 3",
            (rows.start, rows.stop, *map(json.dumps, ([*filter(is_address, names)], lists, tails))),
        )
        for address, list_id, fails_dmarc, its_rows in found:
            yield Sender(address, list_id, bool(fails_dmarc)), numbers_in(its_rows)

    def sender_names(self, rows: Rows, *, of_lists: bool = False) -> tuple[Rows, list[str]]:
        """The rows that are still there, and the address or the list's id of each."""
        names = f"group_concat({'list' if of_lists else 'address'}, char(10))"
        query = f"SELECT group_concat(row), {names} FROM senders WHERE row {_AMONG}"
        found, listed = self._db.execute(query, (_json(rows),)).fetchone()
        return numbers_in(found), listed.split("\n") if found else []

    def offering_unsubscribe(self, rows: Rows) -> Rows:
        query = f"SELECT group_concat(row) FROM senders WHERE row {_AMONG} AND offers_unsubscribe"
        return numbers_in(self._db.execute(query, (_json(rows),)).fetchone()[0])

    def last_row(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(row), 0) FROM messages").fetchone()[0])

    def results(self, kind: Result, name: str) -> Floats:
        """Empty unless the latest of that kind were saved under this name."""
        query = "SELECT by_row FROM margins WHERE id = ? AND revision = ?"
        found = self._db.execute(query, (kind, name)).fetchone()
        return np.frombuffer(found[0] if found else b"", np.float32)

    def save_results(self, kind: Result, name: str, values: Floats) -> None:
        self._db.execute("REPLACE INTO margins VALUES (?, ?, ?)", (kind, name, values.tobytes()))

    def copies_of(self, row: int) -> list[IndexedCopy]:
        found = self._db.execute(
            "SELECT folder, data, file, start, length, state, gmail_labels, delivery "
            "FROM copies JOIN folders ON folders.id = folder WHERE row = ?",
            (row,),
        )
        return [
            IndexedCopy(
                folder, os.fsdecode(data), Location(os.fsdecode(file), start, length), *rest
            )
            for folder, data, file, start, length, *rest in found
        ]

    def _folders(self, condition: str, *values: object) -> list[IndexedFolder]:
        query = (
            f"SELECT id, path, data, kind, stamp, pruned, complete FROM folders WHERE {condition}"
        )
        return [
            IndexedFolder(id, Path(os.fsdecode(path)), os.fsdecode(data), Kind(kind), *rest)
            for id, path, data, kind, *rest in self._db.execute(query, values)
        ]

    def _insert(self, messages: Iterable[Derived]) -> None:
        for message, *records in messages:
            query = "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?, ?)"
            cursor = self._db.execute(query, message)
            if cursor.rowcount:
                for table, record in zip(_ERASED, records, strict=True):
                    query = f"INSERT INTO {table} VALUES (?{', ?' * len(record)})"
                    self._db.execute(query, (cursor.lastrowid, *record))

    def _erase(self, rows: Sequence[int]) -> None:
        """Emptied, and not deleted: a deletion moves other records between pages, and the bytes
        that they leave behind would outlast them.
        """
        self._db.execute(f"DELETE FROM messages WHERE row {_AMONG}", (_json(rows),))
        for table, emptied in _ERASED.items():
            self._db.execute(f"UPDATE {table} SET {emptied} WHERE row {_AMONG}", (_json(rows),))

    def _texts(self, after: int, through: int) -> Iterator[tuple[int, Texts]]:
        query = "SELECT row, packed FROM texts WHERE row > ? AND row <= ? AND packed != x''"
        for row, packed in self._db.execute(query, (after, through)):
            try:
                yield row, Texts.unpacked(packed)
            except zlib.error:
                raise damage("a message's text cannot be unpacked") from None

    def _drop_copies(self, folder: int, condition: str, values: Sequence[object]) -> None:
        if values:
            with transaction(self._db):
                dropped = self._db.executemany(
                    f"DELETE FROM copies WHERE folder = ? AND {condition}",
                    [(folder, value) for value in values],
                )
                if dropped.rowcount:
                    self._db.execute("UPDATE folders SET complete = 0 WHERE id = ?", (folder,))

    def _compact(self) -> None:
        for table in _ERASED:
            self._db.execute(f"DELETE FROM {table} WHERE row NOT IN (SELECT row FROM messages)")
        self._db.execute("VACUUM")  # moved rows leave old bytes that no deletion reaches

    def _empty_log(self) -> None:
        """If another process is in the way, the log goes when the last of them ends."""
        self._db.execute(f"PRAGMA busy_timeout = {LOG_PATIENCE * 1000:.0f}")
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        self._db.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")

    def _pragma(self, name: str) -> int:
        return int(self._db.execute(f"PRAGMA {name}").fetchone()[0])

    def _select(self, columns: str, rows: Iterable[int]) -> list[Any]:
        return self._db.execute(
            f"SELECT row, {columns} WHERE row {_AMONG}", (_json(rows),)
        ).fetchall()


def _json(numbers: Iterable[int]) -> str:
    return str(numbers.tolist() if isinstance(numbers, np.ndarray) else list(numbers))
