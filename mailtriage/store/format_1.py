"""What format 1 kept outside the label store: sweep journals, and ids in its index."""

import json
import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from mailtriage.mail.copies import Location, read_copy
from mailtriage.mail.roles import is_inbox
from mailtriage.store.home import Home

_INDEX_VERSION = 2
_OUR_NAME = re.compile(r"\d+\.R[0-9a-f]{16}\.mailtriage")
_COPIES = "messages JOIN copies USING (row) JOIN folders ON folders.id = folder"


def take_journals(db: sqlite3.Connection, home: Home) -> None:
    """Each sweep has a file, named by its time, that knows the messages only by their files."""
    folders = (home.root / "sweeps", home.before_upgrade / "sweeps")
    journals = {file.name: file for folder in folders for file in folder.glob("*.json")}
    for number, (_, file) in enumerate(sorted(journals.items()), 1):
        try:
            moment = int(file.stem)
            moves = [
                (entry["folder"], entry["target"], entry["file"], entry["name"])
                for entry in json.loads(file.read_bytes())
            ]
        except (ValueError, KeyError, TypeError):
            continue  # it could never be undone, and is put away with the others
        query = "SELECT coalesce(max(seq), 0) FROM log WHERE time < ?"
        (after_label,) = db.execute(query, (moment,)).fetchone()
        ids = _ids_before_moves(home, moves)
        db.executemany(
            "INSERT INTO moves (time, sweep, after_label, message, junked, source, target, "
            "old_file, new_name, stage) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 'moving')",
            [
                (moment, number, after_label, id, _was_junking(*move[:2]), *map(os.fsencode, move))
                for id, move in zip(ids, moves, strict=True)
            ],
        )


def put_journals_away(home: Home) -> None:
    for file in (home.root / "sweeps").glob("*.json"):
        (home.before_upgrade / "sweeps").mkdir(mode=0o700, exist_ok=True)
        file.replace(home.before_upgrade / "sweeps" / file.name)
    with suppress(OSError):
        (home.root / "sweeps").rmdir()


def ids_of_messages_without_copies(db: sqlite3.Connection, home: Home) -> dict[str, str]:
    """The ids that change among skipped messages. The old index says where they lie."""
    query = "SELECT DISTINCT message FROM log WHERE message NOT IN (SELECT message FROM copies)"
    ids = [id for (id,) in db.execute(query)]
    query = f"SELECT data, file, start, length, fingerprint FROM {_COPIES} WHERE messages.id = ?"
    found = _ask_old_index(home, query, [(bytes.fromhex(id),) for id in ids])
    new_ids = {}
    for id, row in zip(ids, found, strict=True):
        if not row:
            continue
        data, file, start, length, fingerprint = row
        with suppress(OSError):
            copy = read_copy(os.fsdecode(data), Location(os.fsdecode(file), start, length))
            if copy.fingerprint == fingerprint and copy.message.id != id:
                new_ids[id] = copy.message.id
    return new_ids


def _ids_before_moves(home: Home, moves: list[tuple[str, str, str, str]]) -> list[str]:
    """Empty where the file still has our name, or the old index no longer knows it."""
    query = f"SELECT messages.id FROM {_COPIES} WHERE path = ? AND file = ?"
    files = [(os.fsencode(folder), os.fsencode(file)) for folder, _, file, _ in moves]
    still_named = {
        match[0]
        for target in {target for _, target, _, _ in moves}
        for path in Path(target).glob("*/*.mailtriage*")
        if (match := _OUR_NAME.match(path.name))
    }
    found = zip(_ask_old_index(home, query, files), moves, strict=True)
    return [row[0].hex() if row and name not in still_named else "" for row, (*_, name) in found]


def _ask_old_index(home: Home, query: str, values: list[tuple[Any, ...]]) -> list[Any]:
    """The first row for each of the values, or None."""
    if home.index.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(home.index)) as index:
            if index.execute("PRAGMA user_version").fetchone() == (_INDEX_VERSION,):
                return [index.execute(query, value).fetchone() for value in values]
    return [None] * len(values)


def _was_junking(source: str, target: str) -> bool:
    """A rescue went to a folder named Inbox, or to the Maildir that holds Junk."""
    return not is_inbox(Path(target).name) and not Path(source).is_relative_to(target)
