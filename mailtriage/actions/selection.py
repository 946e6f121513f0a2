"""Which mail an export takes, and whose mail that is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from mailtriage.core import events
from mailtriage.core.catching_up import fit_filter, give_verdicts
from mailtriage.core.core import Core
from mailtriage.core.pool import distinct, no_rows
from mailtriage.core.query import Query
from mailtriage.core.search import matching
from mailtriage.core.snapshot import Mark
from mailtriage.learn.features import Rows
from mailtriage.mail.headers import Headers
from mailtriage.progress import OnStep
from mailtriage.redact.owner import Owner, find_owner
from mailtriage.store.settings import load_config

SAMPLED = 5000  # messages of each kind, for the owner's names and addresses


@dataclass(frozen=True)
class Wanted:
    everything: bool = False  # and not only the mail with a label or a rule
    only_open: bool = False  # labels from other mailboxes stay out
    query: Query | None = None


@dataclass(frozen=True, eq=False)
class Selection:
    rows: Rows
    undecided: Rows  # those of them that have only a verdict
    notes: list[str]


def select(core: Core, wanted: Wanted, on_step: OnStep) -> Selection:
    if wanted.query:  # it may ask for a verdict
        now = give_verdicts(core, partial(on_step, "Scoring"))
    elif wanted.everything:
        now = fit_filter(core, lambda: on_step("", 0, 0))
    else:
        now = core.apply(events.LabelsMayHaveChanged())
    notes, ids = [], [*now.decisions.labelled]
    if wanted.only_open:
        ids = _of_open_mailboxes(core, ids)
        if elsewhere := len(now.decisions.labelled) - len(ids):
            notes.append(
                f"{elsewhere:,} labels are of other mail, and stay out. "
                "`mailtriage export` with no PATH takes every label."
            )
    labelled = np.array([*core.storage.rows_of_labelled(ids).values()], np.int64)
    decided = distinct([labelled, now.marked(Mark.RULED_SPAM, Mark.RULED_HAM)])
    rows = distinct([labelled, now.pool.rows]) if wanted.everything or wanted.query else decided
    if wanted.query:
        rows = matching(now, core.storage, rows, wanted.query, partial(on_step, "Searching"))
    is_decided = np.isin(rows, decided)
    undecided = rows[~is_decided]
    if (count := len(undecided)) and not wanted.everything:
        notes.append(f"{count:,} matches have no label or rule. Export all mail to add them.")
        return Selection(rows[is_decided], no_rows(), notes)
    return Selection(rows, undecided, notes)


def owner_of(core: Core, selection: Selection, given: Sequence[str]) -> Owner:
    """From the mail that goes out, the rest of its mailbox, and the accounts that are set up."""
    now = core.snapshot
    users = [account.user for account in load_config(now.setup.home).accounts.values()]
    received = np.union1d(_spread(selection.rows), _spread(now.pool.rows))
    sent = _headers(core, _spread(now.pool.sent))
    return find_owner(_headers(core, received), sent, [*given, *users])


def _of_open_mailboxes(core: Core, ids: Sequence[str]) -> list[str]:
    """Those that lie in one, in any folder, or once did."""
    now, storage = core.snapshot, core.storage
    places = {*now.setup.sources.paths, *(folder.path for folder in now.pool.folders.values())}

    @cache
    def is_open(folder: Path) -> bool:
        return not places.isdisjoint([folder, *folder.parents])

    origins = [*storage.store.origins(), *storage.index.changes.departures()]
    once = {id for id, folder in origins if is_open(folder)}
    here = {row for group in storage.index.groups(now.pool.folders) for row in group.rows.tolist()}
    rows = storage.index.rows_of(ids)
    return [id for id in ids if id in once or rows.get(id) in here]


def _spread(rows: Rows) -> Rows:
    return rows[:: len(rows) // SAMPLED + 1]


def _headers(core: Core, rows: Rows) -> Iterator[Headers]:
    for id in core.storage.index.ids_of(rows).values():
        if filed := core.storage.read(id, core.snapshot.pool):
            yield filed.message.headers
