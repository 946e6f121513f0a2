"""Bringing a label store of an earlier release up to date. A kill at any point loses nothing."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from mailtriage.errors import TriageError
from mailtriage.mail.roles import is_inbox
from mailtriage.store.database import transaction
from mailtriage.store.home import Home
from mailtriage.store.schema import FORMAT, MOVES


def upgrade(db: sqlite3.Connection, home: Home) -> None:
    with transaction(db):
        if db.execute("PRAGMA user_version").fetchone()[0] == FORMAT:
            return  # another process was first
        _keep_original(home)
        for statement in MOVES.split(";\n"):
            db.execute(statement)
        for number, file in enumerate(sorted(home.old_sweeps.glob("*.json")), 1):
            _take_journal(db, file, number)
        db.execute(f"PRAGMA user_version = {FORMAT}")
    if home.old_sweeps.exists():
        home.old_sweeps.replace(home.original / "sweeps")


def _keep_original(home: Home) -> None:
    home.original.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = home.original / ".partial"
    partial.unlink(missing_ok=True)
    with closing(sqlite3.connect(home.labels)) as old, closing(sqlite3.connect(partial)) as copy:
        old.backup(copy)
    partial.replace(home.original / home.labels.name)


def _take_journal(db: sqlite3.Connection, file: Path, number: int) -> None:
    """Format 1 kept each sweep in a file, named by its time, that lists only the files' names."""
    try:
        moment = int(file.stem)
        moves = [
            (entry["folder"], entry["target"], entry["file"], entry["name"])
            for entry in json.loads(file.read_bytes())
        ]
    except (ValueError, KeyError, TypeError):
        raise TriageError(f"{file} is damaged. Move it away, and try again.") from None
    query = "SELECT coalesce(max(seq), 0) FROM log WHERE time < ?"
    (after_label,) = db.execute(query, (moment,)).fetchone()
    db.executemany(
        "INSERT INTO moves (time, sweep, after_label, junked, source, target, old_file, new_name, "
        "message, stage) VALUES (?, ?, ?, ?, ?, ?, ?, ?, '', 'moving')",
        [(moment, number, after_label, _was_junking(*m[:2]), *map(os.fsencode, m)) for m in moves],
    )


def _was_junking(source: str, target: str) -> bool:
    """A rescue went to a folder named Inbox, or to the Maildir that holds Junk."""
    return not is_inbox(Path(target).name) and not Path(source).is_relative_to(target)
