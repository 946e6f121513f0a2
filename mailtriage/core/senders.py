"""The pool by sender: who sends the most, and what has been decided about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from mailtriage.core.questions import question_about
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.storage import Storage
from mailtriage.core.who_wins import rule_for
from mailtriage.learn.features import Rows
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.sender import LIST, Sender, is_address, is_list
from mailtriage.mail.sites import site_of
from mailtriage.store.rules import Rule

SLICE = 20_000  # messages whose senders are read at once
LINKS_TRIED = 5  # of a sender's latest messages, in case they are forgeries


class By(StrEnum):
    ADDRESS = "address"
    DOMAIN = "domain"
    LIST = "list"


class Order(StrEnum):
    MAIL = "Mail"
    UNREAD = "Unread"
    SPAM = "Spam"
    LAST = "Last"
    SENDER = "Sender"


class SenderFacts(NamedTuple):
    name: str  # as a rule would have it
    rows: Rows  # newest first
    unread: int
    spam: int
    last: int | None
    written_to: bool
    rule: Rule | None  # its own, or one that covers all its mail


@dataclass(frozen=True, eq=False)
class Senders:
    """Largest first. It holds no decision, so it lasts until the mail changes."""

    names: list[str]
    rows: Rows  # each sender's, one after the other
    starts: Rows  # of each sender in `rows`, and then their end
    written_to: frozenset[str]

    def rows_of(self, place: int) -> Rows:
        return self.rows[self.starts[place] : self.starts[place + 1]]


def group_senders(now: Snapshot, storage: Storage, by: By) -> Senders:
    """Mail that names no such sender is left out."""
    numbers, site = {"": 0}, cache(site_of)
    owners = np.zeros(now.pool.size, np.int64)
    for start in range(0, len(now.pool.rows), SLICE):
        some = now.pool.rows[start : start + SLICE]
        rows, found = storage.index.sender_names(some, of_lists=by is By.LIST)
        if by is By.DOMAIN:
            found = [site(Sender(address).domain) for address in found]
        owners[rows] = [numbers.setdefault(name, len(numbers)) for name in found]
    rows = np.flatnonzero(owners)
    sizes = np.bincount(owners[rows], minlength=len(numbers))
    by_size = sorted(zip((-sizes).tolist(), numbers, strict=True))[:-1]  # less the nameless
    order = [numbers[name] for _, name in by_size]
    places = np.zeros(len(numbers), np.int64)
    places[order] = np.arange(len(order))
    return Senders(
        [LIST + name if by is By.LIST else name for _, name in by_size],
        rows[np.lexsort((-now.pool.received[rows], places[owners[rows]]))],
        np.append(0, sizes[order].cumsum()),
        storage.names_written_to(now.pool),
    )


def with_rules(now: Snapshot, storage: Storage) -> Senders:
    """The senders that have rules, with the mail that each rule covers, even if that is none."""
    pool, rules = now.pool, now.decisions.rules.in_force
    rows = pool.rows[pool.coverage.by_row[pool.rows] > 0]
    rows = rows[np.lexsort((-pool.received[rows], pool.coverage.by_row[rows]))]
    seqs = pool.coverage.by_row[rows]
    covered = {
        name: rows[slice(*np.searchsorted(seqs, (rule.seq, rule.seq + 1)))]
        for name, rule in rules.items()
    }
    names = sorted(covered, key=lambda name: (-len(covered[name]), name))
    parts = [covered[name] for name in names]
    starts = np.cumsum([0, *map(len, parts)])
    return Senders(
        names, np.concatenate([rows[:0], *parts]), starts, storage.names_written_to(pool)
    )


class SenderView:
    """Senders as one snapshot sees them."""

    def __init__(self, senders: Senders, now: Snapshot) -> None:
        self.senders, self.now = senders, now
        self._unread, self._spam = np.zeros((2, now.pool.size), bool)
        self._unread[now.pool.unread] = True
        # Until the filter is sure, the Junk folder is the best guess.
        self._spam[now.pool.junk] = True
        self._spam[now.given(Verdict.HAM)] = False
        self._spam[now.given(Verdict.SPAM)] = True

    def __len__(self) -> int:
        return len(self.senders.names)

    def __iter__(self) -> Iterator[SenderFacts]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, place: int) -> SenderFacts:
        name, rows = self.senders.names[place], self.senders.rows_of(place)
        last = int(self.now.pool.received[rows[0]]) if len(rows) else 0
        return SenderFacts(
            name,
            rows,
            int(np.count_nonzero(self._unread[rows])),
            int(np.count_nonzero(self._spam[rows])),
            last if last > 0 else None,
            name in self.senders.written_to,
            self.rule_at(place),
        )

    def in_order(self, of: Order) -> Rows:
        """Their places, for a list. Senders that are level stay largest first."""
        senders = self.senders
        if of is Order.SENDER:
            return np.array(sorted(range(len(self)), key=senders.names.__getitem__), np.int64)
        sizes = np.diff(senders.starts)
        keys = sizes
        if of is Order.LAST:
            keys = np.zeros(len(self), np.int64)
            newest = senders.rows[senders.starts[:-1][sizes > 0]]
            keys[sizes > 0] = self.now.pool.received[newest].clip(0)
        elif of in (Order.UNREAD, Order.SPAM):
            flags = (self._unread if of is Order.UNREAD else self._spam)[senders.rows]
            keys = np.diff(np.append(0, flags.cumsum())[senders.starts])
        return np.argsort(-keys, kind="stable")

    def rule_at(self, place: int) -> Rule | None:
        name, rules = self.senders.names[place], self.now.decisions.rules
        if not rules.in_force or name in rules.in_force:
            return rules.in_force.get(name)
        rows, coverage = self.senders.rows_of(place), self.now.pool.coverage
        if len(rows) and coverage.by_row[rows].all():
            return coverage.rule_at(rows[0])
        return (
            None
            if is_list(name)
            else rule_for(Sender(name if is_address(name) else f"@{name}"), rules)
        )


def unsubscribe_link(rows: Rows, now: Snapshot, storage: Storage) -> str:
    """From the first of the messages that offers one and is no likely forgery."""
    offering = rows[np.isin(rows, storage.index.offering_unsubscribe(rows))]
    for row in offering[:LINKS_TRIED].tolist():
        for id in storage.index.ids_of([row]).values():
            if (question := question_about(id, storage, now.pool)) and question.view.unsubscribe:
                return question.view.unsubscribe
    return ""
