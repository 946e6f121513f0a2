"""The journal: every move that a sweep made, and those that the person was seen to make."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from mailtriage.store.database import transaction
from mailtriage.store.label_store import LabelStore

_FILED = 2  # in the column `junked`
_MADE = "stage NOT IN ('returned', 'unmade')"  # and not taken back


class Stage(StrEnum):
    MOVING = "moving"  # written before the rename, which a kill may have prevented
    MOVED = "moved"
    REPORTED = "reported"  # an undo could not move it back, and said so
    RETURNING = "returning"  # written before an undo's rename
    SEEN = "seen"  # the person's, and about to become a label
    HELD = "held"  # not a label until the person says that it was their move
    RETURNED = "returned"  # an undo's move on a server, which a mail program will show later
    UNMADE = "unmade"  # a sweep on a server was cut off before it, and the next one carries on


@dataclass(frozen=True)
class JournalEntry:
    message: str  # empty until it is found, for a sweep of the first release
    junked: bool  # false for a move out of Junk, and for a filing
    source: Path
    target: Path
    old_file: str = ""  # such as cur/name
    new_name: str = ""
    stage: Stage = Stage.MOVED
    sweep: int = 0  # counts up; 0 for a move by the person
    after_label: int = 0  # the last entry in the label log that came before the move
    seq: int = 0
    filed: bool = False  # neither end is Junk: a rule filed it, or the person brought it back
    account: str = ""  # of a move on a server, whose folders' names then stand for the paths


class Journal:
    def __init__(self, store: LabelStore) -> None:
        self._store = store

    def entries(self, account: str = "") -> list[JournalEntry]:
        """Oldest first, as in all that follow."""
        return self._entries("account = ?", account)

    def of(self, message: str) -> list[JournalEntry]:
        return self._entries("message = ? AND stage != ?", message, Stage.UNMADE)

    def at(self, *stages: Stage) -> list[JournalEntry]:
        return self._entries(f"stage IN ({', '.join('?' * len(stages))})", *stages)

    def unsettled(self, account: str = "") -> list[JournalEntry]:
        condition = "account = ? AND (stage IN (?, ?) OR message = '')"
        return self._entries(condition, account, Stage.MOVING, Stage.RETURNING)

    def targets(self) -> set[Path]:
        rows = self._store.query("SELECT DISTINCT target FROM moves WHERE account = ''")
        return {Path(os.fsdecode(target)) for (target,) in rows}

    def ever_moved(self, *, junked: bool, account: str = "") -> list[str]:
        query = "SELECT message FROM moves WHERE (junked = 1) = ? AND account = ? AND message != ''"
        return [message for (message,) in self._store.query(query, (junked, account))]

    def swept_accounts(self) -> list[str]:
        """With a sweep to take back, the latest first. This machine is the empty one."""
        query = f"SELECT account FROM moves WHERE sweep AND {_MADE} GROUP BY 1 ORDER BY max(sweep)"
        return [account for (account,) in reversed(self._store.query(query))]

    def last_sweeps(self) -> dict[str, JournalEntry]:
        """Each message that a sweep was the last to move, and that move."""
        made = self._entries(_MADE)
        latest = {entry.message: entry for entry in made}
        return {id: entry for id, entry in latest.items() if entry.sweep}

    def _entries(self, condition: str, *values: object) -> list[JournalEntry]:
        rows = self._store.query(
            "SELECT message, junked, source, target, old_file, new_name, stage, sweep, "
            f"after_label, seq, account FROM moves WHERE {condition} ORDER BY seq",
            values,
        )
        paths = {path: Path(os.fsdecode(path)) for row in rows for path in row[2:4]}
        return [
            JournalEntry(
                message,
                junked == 1,
                paths[source],
                paths[target],
                os.fsdecode(old_file),
                os.fsdecode(new_name),
                Stage(stage),
                sweep=rest[0],
                after_label=rest[1],
                seq=rest[2],
                filed=junked == _FILED,
                account=rest[3],
            )
            for message, junked, source, target, old_file, new_name, stage, *rest in rows
        ]

    def swept(self) -> dict[str, bool]:
        """Each message that a sweep was the last to move into Junk (true) or out of it (false)."""
        rows = self._store.query(
            "SELECT message, junked, sweep, max(seq) FROM moves "
            f"WHERE message != '' AND junked != {_FILED} AND {_MADE} GROUP BY 1"
        )
        return {message: bool(junked) for message, junked, sweep, _ in rows if sweep}

    def next_sweep(self) -> int:
        return int(self._store.query("SELECT coalesce(max(sweep), 0) + 1 FROM moves")[0][0])

    def save(self, entries: Iterable[JournalEntry], removed: Sequence[JournalEntry] = ()) -> None:
        """Add the entries that have no `seq` and replace the others. On return it is on disk."""
        store = self._store
        rows = [
            (
                entry.seq or None,
                time.time_ns(),
                entry.sweep,
                entry.after_label,
                entry.message,
                _FILED if entry.filed else entry.junked,
                entry.stage,
                os.fsencode(entry.source),
                os.fsencode(entry.target),
                os.fsencode(entry.old_file),
                os.fsencode(entry.new_name),
                entry.account,
            )
            for entry in entries
        ]
        if not rows and not removed:
            return
        with store.explaining_failure(), transaction(store.db):
            store.db.executemany("DELETE FROM moves WHERE seq = ?", [(e.seq,) for e in removed])
            store.db.executemany(
                "INSERT INTO moves (seq, time, sweep, after_label, message, junked, stage, "
                "source, target, old_file, new_name, account) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (seq) DO UPDATE SET message = excluded.message, "
                "source = excluded.source, target = excluded.target, "
                "stage = excluded.stage, new_name = excluded.new_name",
                rows,
            )
