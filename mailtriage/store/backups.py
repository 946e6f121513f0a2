"""Automatic copies of the label store, to go back to if it is ever damaged."""

import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from mailtriage.store.entries import NO_REVISION
from mailtriage.store.home import write_atomically
from mailtriage.store.label_store import LabelStore

QUICK_BYTES = 50 * 1024 * 1024  # a larger store is copied once a day, not after every change
DAY = 86400


def back_up(store: LabelStore, *, replace_all: bool = False) -> None:
    """Keep the latest sound copy and the one before. `replace_all` leaves no older state."""
    home = store.home
    latest, previous = home.backup_files
    displaced = home.backups / "labels-displaced.sqlite3"
    stamp = home.backups / "revision"
    with store.explaining_failure():
        (moves,) = store.query("SELECT count(*), max(seq) FROM moves")
        revision = store.revision()
        state = f"{revision} {moves}"
        if not replace_all:
            if revision == NO_REVISION or (latest.exists() and _read(stamp) == state):
                return
            recent = latest.exists() and time.time() - latest.stat().st_mtime < DAY
            if recent and latest.stat().st_size > QUICK_BYTES:
                return
        home.backups.mkdir(mode=0o700, exist_ok=True)
        for abandoned in home.backups.glob(".partial-*"):
            with suppress(FileNotFoundError):
                if replace_all or time.time() - abandoned.stat().st_mtime > 600:
                    abandoned.unlink()
        partial = home.backups / f".partial-{os.urandom(4).hex()}"
        try:
            with closing(sqlite3.connect(partial)) as copy:
                store.db.backup(copy)
                if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise store.damaged()
            # A store begun afresh must not push out the only copy of the one that was lost.
            is_same_store = replace_all or store.grew_from(_read(stamp).partition(" ")[0])
            with suppress(FileNotFoundError):
                latest.replace(previous if is_same_store else displaced)
            partial.replace(latest)
        finally:
            partial.unlink(missing_ok=True)
        if replace_all:
            previous.unlink(missing_ok=True)
            displaced.unlink(missing_ok=True)
            for folder in (home.before_upgrade, home.root / "sweeps"):
                shutil.rmtree(folder, ignore_errors=True)
        write_atomically(stamp, state.encode())


def _read(stamp: Path) -> str:
    return stamp.read_text(errors="replace") if stamp.exists() else ""
