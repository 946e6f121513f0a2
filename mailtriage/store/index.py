"""The index: where each message lies, and what was derived from it. A cache."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np

from mailtriage.learn.digest import VERSION, Digest, digest_and_rest
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.lookalikes import signature
from mailtriage.mail.copies import Spot
from mailtriage.mail.message import Message
from mailtriage.store.database import PATIENCE, connect, is_damage, transaction
from mailtriage.store.home import Home

WORDS_BYTES = 4000  # of distinct words kept for search, beyond those in the digest
SHOWN_CHARACTERS = 160
UNDATED = -1
PAGE_BYTES = 1024  # digests then spill over full pages, where larger ones stay a fifth empty
MOST_FREE = 0.2  # share of the file that may lie unused before it is written anew
LOG_PATIENCE = 2.0  # seconds to wait for other processes to finish with the write-ahead log

_SCHEMA = """
CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    path BLOB UNIQUE NOT NULL,
    data BLOB NOT NULL,  -- what to read: the path, or an unpacked copy
    kind TEXT NOT NULL,
    stamp TEXT NOT NULL DEFAULT '',  -- size and time at which its copies were last right
    pruned TEXT NOT NULL DEFAULT '',  -- the same, when it was last checked for what is gone
    complete INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE messages (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    id BLOB UNIQUE NOT NULL,
    received INTEGER NOT NULL,
    signature INTEGER NOT NULL
);
CREATE TABLE digests (
    row INTEGER PRIMARY KEY,
    sender TEXT, subject TEXT, recipients BLOB, body BLOB, words BLOB, head BLOB, shape BLOB
);
CREATE TABLE copies (
    folder INTEGER, file BLOB, start INTEGER, length INTEGER, fingerprint INTEGER,
    row INTEGER NOT NULL,  -- 0 for what is no message
    state INTEGER, gmail_labels TEXT,
    PRIMARY KEY (folder, file, start)
) WITHOUT ROWID;
CREATE TABLE departures (  -- where each message used to lie, so that a person's moves show
    message BLOB, folder INTEGER, PRIMARY KEY (message, folder)
) WITHOUT ROWID;
CREATE TRIGGER note_departure AFTER DELETE ON copies BEGIN
    INSERT OR IGNORE INTO departures SELECT id, old.folder FROM messages WHERE row = old.row; END;
CREATE TABLE losses (  -- messages that have lost a copy, and may have none left
    row INTEGER PRIMARY KEY
);
CREATE TRIGGER note_loss AFTER DELETE ON copies BEGIN
    INSERT OR IGNORE INTO losses VALUES (old.row); END;
CREATE TABLE margins (id INTEGER PRIMARY KEY, revision TEXT, by_row BLOB);
CREATE INDEX copies_by_place ON copies (folder, gmail_labels, state, row);
CREATE INDEX copies_by_row ON copies (row)"""
_AMONG = "IN (SELECT value FROM json_each(?))"


class Derived(NamedTuple):
    """All that the index keeps of a message."""

    id: bytes
    received: int
    signature: int
    sender: str
    subject: str
    recipients: bytes
    body: bytes
    words: bytes
    head: bytes
    shape: bytes


class Found(NamedTuple):
    spot: Spot
    fingerprint: int
    id: bytes  # empty for what is no message
    state: int
    gmail_labels: str


class Place(NamedTuple):
    folder: int
    data: str
    spot: Spot
    state: int
    gmail_labels: str


class Group(NamedTuple):
    """The copies in one folder that are alike in all that decides their role."""

    folder: int
    gmail_labels: str
    state: int
    rows: Rows


class Summary(NamedTuple):
    id: str
    received: int | None
    sender: str
    subject: str


def derive(message: Message) -> Derived:
    digest, rest = digest_and_rest(message)
    return Derived(
        bytes.fromhex(message.id),
        message.received or UNDATED,
        signature(digest),
        message.sender[:SHOWN_CHARACTERS],
        message.subject[:SHOWN_CHARACTERS],
        (message.headers.raw(b"to") + b" " + message.headers.raw(b"cc"))[:200],
        digest.body,
        _further_words(rest, digest.body),
        digest.head,
        digest.shape,
    )


def _further_words(rest: bytes, body: bytes) -> bytes:
    known = set(body.split()) if rest else set()
    return b" ".join(filterfalse(known.__contains__, dict.fromkeys(rest.split())))[:WORDS_BYTES]


class Index:
    def __init__(self, home: Home) -> None:
        self.home = home
        home.create()
        try:
            self.db, found = connect(home.index, _SCHEMA, VERSION, PAGE_BYTES)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            found = 0
        if found != VERSION:
            if found:
                self.db.close()
            home.drop_cache()
            home.create()
            self.db, _ = connect(home.index, _SCHEMA, VERSION, PAGE_BYTES)
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute("PRAGMA cache_size = -32000")  # KB; a chunk must fit
        self.db.execute("PRAGMA secure_delete = ON")
        self.db.execute("PRAGMA wal_autocheckpoint = 64000")  # pages, so 64 MB
        self.db.execute("PRAGMA journal_size_limit = 0")

    def close(self) -> None:
        self.db.close()

    def version(self) -> int:
        """Changes whenever another connection writes."""
        return self._pragma("data_version")

    def folder_ids(self) -> dict[str, int]:
        return {
            os.fsdecode(path): id for id, path in self.db.execute("SELECT id, path FROM folders")
        }

    def knows(self, id: bytes) -> bool:
        return self.db.execute("SELECT 1 FROM messages WHERE id = ?", (id,)).fetchone() is not None

    def add(
        self, messages: Iterable[Derived], folder: int = 0, copies: Sequence[Found] = ()
    ) -> None:
        with transaction(self.db):
            for message in messages:
                cursor = self.db.execute(
                    "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?)", message[:3]
                )
                if cursor.rowcount:
                    self.db.execute(
                        "INSERT INTO digests VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                        (cursor.lastrowid, *message[3:]),
                    )
            self.db.executemany(
                "INSERT OR REPLACE INTO copies VALUES "
                "(?, ?, ?, ?, ?, coalesce((SELECT row FROM messages WHERE id = ?), 0), ?, ?)",
                [(folder, os.fsencode(c.spot.file), *c.spot[1:], *c[1:]) for c in copies],
            )

    def drop_copies(self, folder: int, condition: str, values: Sequence[object]) -> None:
        """Remove the folder's copies that meet the condition for any of the values."""
        if values:
            with transaction(self.db):
                dropped = self.db.executemany(
                    f"DELETE FROM copies WHERE folder = ? AND {condition}",
                    [(folder, value) for value in values],
                )
                if dropped.rowcount:
                    self.db.execute("UPDATE folders SET complete = 0 WHERE id = ?", (folder,))

    def erase_homeless(self) -> None:
        """Erase the messages that have lost their last copy, also from the files' free space."""
        if not self.db.execute("SELECT 1 FROM losses LIMIT 1").fetchall():
            return
        homeless = (
            "row IN (SELECT row FROM losses "
            "WHERE NOT EXISTS (SELECT 1 FROM copies WHERE copies.row = losses.row))"
        )
        with transaction(self.db):
            self.db.execute(f"DELETE FROM messages WHERE {homeless}")
            # Emptied, and not deleted: a deletion moves other digests between pages, and the
            # bytes that they leave behind would outlast them.
            erased = self.db.execute(
                "UPDATE digests SET sender = '', subject = '', recipients = x'', body = x'', "
                f"words = x'', head = x'', shape = x'' WHERE {homeless}"
            ).rowcount
            self.db.execute("DELETE FROM losses")
        if erased:
            free, pages = (self._pragma(name) for name in ("freelist_count", "page_count"))
            if free > pages * MOST_FREE:
                with suppress(sqlite3.OperationalError):  # such as a disk with no room for it
                    self._compact()
            self._empty_log()

    def forget(self, ids: Iterable[str]) -> None:
        """Erase these messages. One that is still in a mailbox comes back when that is read."""
        ids = list(ids)
        rows = list(self.rows_of(ids).values())
        with transaction(self.db):
            self.db.execute(
                "UPDATE folders SET complete = 0 WHERE id IN "
                f"(SELECT folder FROM copies WHERE row {_AMONG})",
                (_json(rows),),
            )
            self.db.execute(f"DELETE FROM copies WHERE row {_AMONG}", (_json(rows),))
            self.db.executemany(
                "DELETE FROM departures WHERE message = ?", [(bytes.fromhex(id),) for id in ids]
            )
            self.db.execute(f"DELETE FROM messages WHERE row {_AMONG}", (_json(rows),))
        self._compact()
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def groups(self, folders: Iterable[int], limit: int | None = None) -> list[Group]:
        source = f"copies INDEXED BY copies_by_place WHERE folder {_AMONG}"
        if limit:
            source = f"(SELECT folder, gmail_labels, state, row FROM {source} LIMIT {limit})"
        found = self.db.execute(
            f"SELECT folder, gmail_labels, state, group_concat(row) FROM {source} GROUP BY 1, 2, 3",
            (_json(folders),),
        )
        return [
            Group(folder, labels, state, _numbers(rows)) for folder, labels, state, rows in found
        ]

    def times_and_signatures(self, after: int, through: int) -> tuple[Rows, Rows, Rows]:
        rows, times, signatures = self.db.execute(
            "SELECT group_concat(row), group_concat(received), group_concat(signature) "
            "FROM messages WHERE row > ? AND row <= ?",
            (after, through),
        ).fetchone()
        return _numbers(rows), _numbers(times), _numbers(signatures)

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        """In the order given."""
        ids, found = list(ids), dict[str, int]()
        for start in range(0, len(ids), 500):
            batch = [*map(bytes.fromhex, ids[start : start + 500])]
            query = f"SELECT id, row FROM messages WHERE id IN ({','.join('?' * len(batch))})"
            found |= {id.hex(): row for id, row in self.db.execute(query, batch)}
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
            "id, received, sender, subject FROM messages JOIN digests USING (row)", rows
        )
        return {
            row: Summary(id.hex(), None if received == UNDATED else received, sender, subject)
            for row, id, received, sender, subject in found
        }

    def recipients(self, rows: Iterable[int]) -> list[bytes]:
        return [recipients for _, recipients in self._select("recipients FROM digests", rows)]

    def matching(self, rows: Iterable[int], terms: Sequence[tuple[str, str]]) -> Rows:
        """Those of the rows that hold every term. A term is a field, or "", and lower-case text."""
        tests, values = [], list[object]()
        for field, text in terms:
            # SQLite lowers only ASCII, so the usual capitals of other scripts are asked for too.
            forms = list(
                dict.fromkeys([text, _ascii_lower(text.title()), _ascii_lower(text.upper())])
            )
            columns = [f"lower({field or 'sender'})"] * len(forms)
            values += forms
            if not field:
                columns += ["body", "words"]
                values += [text.encode()] * 2
            tests.append("(" + " OR ".join(f"instr({column}, ?)" for column in columns) + ")")
        found = self.db.execute(
            f"SELECT group_concat(row) FROM digests WHERE row {_AMONG} AND {' AND '.join(tests)}",
            (_json(rows), *values),
        )
        return _numbers(found.fetchone()[0])

    def saved_margins(self, revision: str) -> Floats:
        """By row, for the filter of that revision of the labels; NaN where none is known."""
        query = "SELECT by_row FROM margins WHERE revision = ?"
        found = self.db.execute(query, (revision,)).fetchone()
        return np.frombuffer(found[0] if found else b"", np.float32)

    def save_margins(self, revision: str, margins: Floats) -> None:
        self.db.execute("REPLACE INTO margins VALUES (1, ?, ?)", (revision, margins.tobytes()))

    def places(self, row: int) -> list[Place]:
        found = self.db.execute(
            "SELECT folder, data, file, start, length, state, gmail_labels "
            "FROM copies JOIN folders ON folders.id = folder WHERE row = ?",
            (row,),
        )
        return [
            Place(folder, os.fsdecode(data), Spot(os.fsdecode(file), start, length), state, labels)
            for folder, data, file, start, length, state, labels in found
        ]

    def _compact(self) -> None:
        self.db.execute("DELETE FROM digests WHERE row NOT IN (SELECT row FROM messages)")
        self.db.execute("VACUUM")  # moved rows leave old bytes that no deletion reaches

    def _empty_log(self) -> None:
        """If another process is in the way, the log goes when the last of them ends."""
        self.db.execute(f"PRAGMA busy_timeout = {LOG_PATIENCE * 1000:.0f}")
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        self.db.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")

    def _pragma(self, name: str) -> int:
        return int(self.db.execute(f"PRAGMA {name}").fetchone()[0])

    def _select(self, columns: str, rows: Iterable[int]) -> list[Any]:
        return self.db.execute(
            f"SELECT row, {columns} WHERE row {_AMONG}", (_json(rows),)
        ).fetchall()


def _ascii_lower(text: str) -> str:
    return text.encode().lower().decode()


def _json(numbers: Iterable[int]) -> str:
    return str(numbers.tolist() if isinstance(numbers, np.ndarray) else list(numbers))


def _numbers(text: str | None) -> Rows:
    return np.fromstring(text or "", dtype=np.int64, sep=",")
