"""Finding the messages that a query asks for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, cached_property, reduce
from operator import or_
from typing import assert_never

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.pool import columns_through
from mailtriage.core.query import All, Arrived, Either, InFolder, Is, Not, Query, State, Words
from mailtriage.core.snapshot import Mark, Snapshot
from mailtriage.core.storage import Storage
from mailtriage.core.who_wins import rule_for, verdict_on, word_on
from mailtriage.errors import TriageError
from mailtriage.index.shards import SHARD_ROWS, Find, phrase
from mailtriage.learn.features import Rows
from mailtriage.learn.verdict import Cutoffs, Verdict
from mailtriage.mail.roles import Role, fold, guess, is_inbox, role_of

Flags = NDArray[np.bool_]


def search(
    now: Snapshot,
    storage: Storage,
    rows: Rows,
    query: Query,
    while_waiting: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Flags, float]]:
    """After each shard: by row, the matches so far among the rows; and the share that is done.

    The same array is given each time.
    """
    facts = _Facts(now, storage, rows)
    wanted, found = facts.flags(rows), np.zeros(facts.size, bool)
    starts = [at for at in range(0, facts.size, SHARD_ROWS) if wanted[at : at + SHARD_ROWS].any()]
    for done, start in enumerate(reversed(starts), 1):  # the latest mail to be read comes first
        part = slice(start, start + SHARD_ROWS)
        with ExitStack() as cleanup:

            @cache
            def opened(start: int = start, part: slice = part) -> Find:
                last = start + int(np.flatnonzero(wanted[part])[-1])
                shard = storage.index.shards.opened(start // SHARD_ROWS, last, while_waiting)
                return cleanup.enter_context(shard)

            found[part] = _matches(query, wanted[part], part, facts, opened)
        yield found, done / len(starts)


def matching(
    now: Snapshot,
    storage: Storage,
    rows: Rows,
    query: Query,
    on_progress: Callable[[int, int], None],
) -> Rows:
    """In the order given."""
    if fault := fault_in(query, now, storage, rows):
        raise TriageError(fault)
    for found, share in search(now, storage, rows, query):
        on_progress(int(share * len(rows)), len(rows))
        if share == 1:
            return np.compress(found[rows], rows)
    return rows


def fault_in(query: Query, now: Snapshot, storage: Storage, rows: Rows) -> str:
    """A slip in the name of a folder to leave out would take in just the mail that was meant."""
    facts = _Facts(now, storage, rows)
    for name in _folders_left_out(query, negated=False):
        if not facts.folders_named(name) and not guess(name) and not is_inbox(name):
            return f"There is no folder or label {name} to leave out."
    return ""


def _folders_left_out(query: Query, *, negated: bool) -> Iterator[str]:
    match query:
        case All(parts) | Either(parts):
            for part in parts:
                yield from _folders_left_out(part, negated=negated)
        case Not(part):
            yield from _folders_left_out(part, negated=not negated)
        case InFolder(name) if negated:
            yield name


def _matches(
    query: Query, among: Flags, part: slice, facts: "_Facts", opened: Callable[[], Find]
) -> Flags:
    if not among.any():
        return among
    match query:
        case All(parts):
            for each in parts:
                among = _matches(each, among, part, facts, opened)
            return among
        case Either(parts):
            return reduce(or_, (_matches(each, among, part, facts, opened) for each in parts))
        case Not(negated):
            return among & ~_matches(negated, among, part, facts, opened)
        case Words(words, column, is_prefix):
            found = np.zeros(SHARD_ROWS, bool)
            found[opened()(phrase(words, column, is_prefix=is_prefix)) - part.start] = True
            return among & found[: len(among)]
        case _:
            return among & facts.of(query)[part]


class _Facts:
    """What a query can ask that is not in a message's text."""

    def __init__(self, now: Snapshot, storage: Storage, rows: Rows) -> None:
        self._now, self._storage, self._rows = now, storage, rows
        self.size = max(now.pool.size, int(rows.max(initial=0)) + 1)
        self.of = cache(self._of)

    def flags(self, *parts: Rows | list[int]) -> Flags:
        flags = np.zeros(self.size, bool)
        for rows in parts:
            flags[rows] = True
        return flags

    def _of(self, condition: InFolder | Is | Arrived) -> Flags:
        match condition:
            case InFolder(name):
                names = self.folders_named(name)
                return self.flags(*(rows for each in names for rows in self._by_folder[each]))
            case Is(state):
                return self._is(state)
            case Arrived(moment, before):
                times = self._times
                return (times > 0) & (times < moment if before else times >= moment)
            case _:
                assert_never(condition)

    @cached_property
    def _times(self) -> Rows:
        return columns_through(self._storage.index, self._rows, self._now.pool)[1]

    @cached_property
    def _elsewhere(self) -> Rows:
        """Labelled mail that is not in the pool."""
        return np.compress(~self.flags(self._now.pool.rows)[self._rows], self._rows)

    def _is(self, state: State) -> Flags:
        now, pool = self._now, self._now.pool
        match state:
            case State.SPAM | State.HAM | State.UNSURE:
                return self._given(Verdict(state))
            case State.LABELLED:
                return self.flags(now.marked(Mark.SPAM, Mark.HAM), self._elsewhere)
            case State.UNLABELLED:
                return ~self._is(State.LABELLED)
            case State.SKIPPED:
                return self.flags(now.marked(Mark.SKIPPED))
            case State.RULED:
                return self.flags(np.flatnonzero(pool.coverage.by_row))
            case State.UNREAD:
                return self.flags(pool.unread)
            case State.READ:
                return self.flags(pool.rows) & ~self.flags(pool.unread)
            case State.FLAGGED:
                return self.flags(pool.flagged[pool.flagged < self.size])
            case State.ANSWERED:
                return self.flags(pool.answered[pool.answered < self.size])
            case State.NEW:
                return self.flags(now.new_mail())

    def _given(self, verdict: Verdict) -> Flags:
        decisions = self._now.decisions
        elsewhere = []
        for row, summary in self._storage.index.summaries(self._elsewhere).items():
            rule = rule_for(summary.sent_by, decisions.rules)
            if (
                verdict_on(word_on(decisions.entry_of(summary.id), rule), Cutoffs(), None)
                is verdict
            ):
                elsewhere.append(row)
        return self.flags(self._now.given(verdict), elsewhere)

    def folders_named(self, typed: str) -> list[str]:
        """By its whole name, or else by its last levels, or else by its role."""
        wanted, roles = _plain(typed), self._now.setup.roles
        tests: list[Callable[[str], bool]] = [
            lambda name: _plain(name) == wanted,
            lambda name: any(_plain(name[at.end() :]) == wanted for at in re.finditer("/", name)),
            lambda name: is_inbox(typed) and is_inbox(name.rpartition("/")[2]),
            lambda name: guess(typed) is Role.JUNK and role_of([name], roles) is Role.JUNK,
        ]
        for test in tests:
            names = [*filter(test, self._by_folder)]
            if any(map(self._by_folder.get, names)):
                return names
        return [*filter(tests[0], self._by_folder)]  # an empty one

    @cached_property
    def _by_folder(self) -> dict[str, list[Rows | list[int]]]:
        found: dict[str, list[Rows | list[int]]] = defaultdict(list)
        for names, rows in self._now.pool.by_folder():
            for name in names:
                found[name].append(rows)
        for folder in self._now.pool.folders.values():
            found.setdefault(folder.name.shown, [])
        ids = self._storage.index.ids_of(self._elsewhere)
        stored = self._storage.store.folders_of_copies() if ids else {}
        for row, id in ids.items():
            for name in stored.get(id, "").split(", "):
                found[name].append([row])
        return found


def _plain(folder: str) -> str:
    """Gmail writes a label's spaces and slashes as hyphens, and Maildir++ its slashes as dots."""
    return re.sub(r"[\s/.-]+", "-", fold(folder)).strip("-")
