"""The copies that have come to a folder or left it, and are not yet explained."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mailtriage.store.database import transaction


class Change(NamedTuple):
    folder: Path
    has_arrived: bool  # or else it left
    delivery: int
    known_row: int  # the last row that was known, if it came to an empty folder; else 0


class Changes:
    """A message that was not known before has no arrival."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def end_pass(self) -> None:
        """From now on, all that the index holds counts as known."""
        row = "(SELECT coalesce(max(row), 0) FROM messages)"
        has_mail = "EXISTS (SELECT 1 FROM copies WHERE folder = folders.id)"
        for table, column, value in (
            ("about", "known_row", row),
            ("folders", "had_mail", has_mail),
        ):
            # Looked at first, as even a write that changes nothing waits for other writers.
            if self._db.execute(f"SELECT 1 FROM {table} WHERE {column} != {value}").fetchall():
                self._db.execute(f"UPDATE {table} SET {column} = {value} WHERE {column} != {value}")

    def by_message(self) -> dict[str, list[Change]]:
        """For the messages that the index still has."""
        found = defaultdict(list)
        rows = self._db.execute(
            "SELECT message, path, gained > 0, delivery, known_row FROM changes "
            "CROSS JOIN messages ON messages.id = message JOIN folders ON folders.id = folder "
            "WHERE gained ORDER BY message, path"
        )
        as_path = cache(lambda path: Path(os.fsdecode(path)))
        for id, path, has_arrived, *rest in rows:
            found[id.hex()].append(Change(as_path(path), bool(has_arrived), *rest))
        return found

    def departures(self) -> list[tuple[str, Path]]:
        """With those of mail that was deleted, which are never cleared."""
        query = (
            "SELECT message, path FROM changes JOIN folders ON folders.id = folder WHERE gained < 0"
        )
        as_path = cache(lambda path: Path(os.fsdecode(path)))
        return [(id.hex(), as_path(path)) for id, path in self._db.execute(query)]

    def clear(self, changes: Sequence[tuple[str, Path]]) -> None:
        if changes:
            with transaction(self._db):
                self._db.executemany(
                    "DELETE FROM changes "
                    "WHERE message = ? AND folder = (SELECT id FROM folders WHERE path = ?)",
                    [(bytes.fromhex(id), os.fsencode(path)) for id, path in changes],
                )

    def clear_idle(self, folders: Collection[int], telling: Collection[int]) -> None:
        """Clear what cannot be part of a move into or out of one of the `telling` folders.

        That is a rename, and the arrival of a message that has left no folder, unless it lies in
        a telling one and another: a sync may be halfway through moving it.
        """
        if not self._db.execute("SELECT 1 FROM changes WHERE gained >= 0 LIMIT 1").fetchall():
            return
        self._db.execute(
            """DELETE FROM changes WHERE gained = 0 OR gained > 0
            AND folder IN (SELECT value FROM json_each(?1))
            AND message NOT IN (SELECT message FROM changes WHERE gained < 0)
            AND NOT EXISTS (
                SELECT 1 FROM messages
                CROSS JOIN copies one INDEXED BY copies_by_row ON one.row = messages.row
                CROSS JOIN copies other INDEXED BY copies_by_row ON other.row = messages.row
                WHERE id = message AND other.folder != one.folder
                AND +one.folder IN (SELECT value FROM json_each(?2))
                AND +other.folder IN (SELECT value FROM json_each(?1))
            )""",
            (json.dumps([*folders]), json.dumps([*telling])),
        )

    def note_undone(self, ids: Iterable[str]) -> None:
        """Remember that the person took back the sweep of these messages."""
        with transaction(self._db):
            query = "INSERT OR IGNORE INTO undone VALUES (?)"
            self._db.executemany(query, zip(map(bytes.fromhex, ids)))

    def was_undone(self, id: str) -> bool:
        query = "SELECT 1 FROM undone WHERE message = ?"
        return bool(self._db.execute(query, (bytes.fromhex(id),)).fetchall())

    def forget(self, ids: Collection[str]) -> None:
        for table in ("changes", "undone"):
            query = f"DELETE FROM {table} WHERE message = ?"
            self._db.executemany(query, zip(map(bytes.fromhex, ids)))
