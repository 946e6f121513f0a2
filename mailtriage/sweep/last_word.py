"""What the person moved in their own mail program, which no sweep may reverse."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

from mailtriage.core.decisions import Decisions
from mailtriage.core.who_wins import is_by_key, overrules_move
from mailtriage.store.entries import Entry
from mailtriage.store.journal import Journal, JournalEntry, Stage
from mailtriage.sweep.places import AnyCopy


class LastWord:
    """What the journal says of each message."""

    def __init__(self, journal: Journal, decisions: Decisions) -> None:
        self._journal, self._decisions = journal, decisions
        self._latest_first = cache(self._read_moves)

    def _read_moves(self, id: str) -> Sequence[JournalEntry]:
        entries = reversed(self._journal.of(id))
        return [entry for entry in entries if entry.stage not in (Stage.MOVING, Stage.RETURNED)]

    def last_move(self, id: str, file: AnyCopy) -> JournalEntry | None:
        """In the file's own account."""
        return next(filter(file.account.is_concerned_by, self._latest_first(id)), None)

    def forbids(self, id: str, file: AnyCopy, *, junking: bool) -> bool:
        """Whether the person moved it the other way, and has not labelled it by key since."""
        # Their move in another account counts too: this may be a copy of that mailbox.
        crossings = [entry for entry in self._latest_first(id) if not entry.filed]
        by_person = [entry for entry in crossings if not entry.sweep]
        last = next(chain(filter(file.account.is_concerned_by, crossings), by_person), None)
        if not last or last.sweep or last.junked == junking:
            return False
        return not overrules_move(self._decisions.entry_of(id), last.after_label)

    def forbids_filing(self, id: str, file: AnyCopy) -> bool:
        """For mail in the inbox: whether the person put it there, or put it back after a filing."""
        last = self.last_move(id, file)
        return last is not None and (last.filed or not last.sweep)


def is_later_key(entry: Entry | None, last_move: JournalEntry | None, file: Path) -> bool:
    """Whether the label was given by key after the file came to its folder.

    Any rename sets a file's change time, so a doubtful case counts as no.
    """
    if last_move and not overrules_move(entry, last_move.after_label):
        return False
    with suppress(FileNotFoundError):
        return entry is not None and is_by_key(entry) and entry.time > file.stat().st_ctime_ns
    return False
