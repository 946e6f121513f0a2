"""Making labels of the moves that were noticed.

Those that may be a slip, or another filter's doing, are held until the person says.
"""

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.judging import judge
from mailtriage.core.pool import Pool
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.storage import BATCH, Storage
from mailtriage.core.who_wins import entry_in_force, is_own_act, overrules_move
from mailtriage.learn.verdict import Verdict
from mailtriage.plurals import and_more, counted
from mailtriage.store.entries import Entry, Label, Pick
from mailtriage.store.journal import Journal, JournalEntry, Stage
from mailtriage.store.locks import exclusive, if_free
from mailtriage.sweep.noticing import notice_moves

AT_ONCE = 120  # seconds
MANY = 50  # moves one way; more are as likely a slip of the mouse, or a migration
NAMED = 5  # of the messages whose moves are held
NAMED_WIDTH = 70  # characters, which fit in the app's question on any screen


def follow_moves(core: Core) -> Snapshot:
    """For a command that has just read the mail."""
    if notice_if_free(core.storage, core.snapshot):
        label_if_free(core.storage, core.snapshot)
    return core.apply(events.MovesFollowed(held_moves(core.storage)))


def notice_if_free(storage: Storage, now: Snapshot) -> bool:
    """False if another program is sweeping or reading. It then notices the moves itself."""
    with if_free(storage.home.sweep_lock) as no_sweep, if_free(storage.home.index_lock) as no_read:
        if no_sweep and no_read:
            notice_moves(storage, now)
        return no_sweep and no_read


def label_if_free(storage: Storage, now: Snapshot) -> None:
    with if_free(storage.home.sweep_lock) as is_free:
        if is_free:
            label_moves(storage, now)


def label_moves(storage: Storage, now: Snapshot) -> None:
    """The caller holds the sweep's lock."""
    journal = Journal(storage.store)
    for label, moves in _by_label(journal.at(Stage.SEEN)).items():
        if not moves:
            continue
        if len(moves) + _lately_learned(storage, label) > MANY:
            journal.save(replace(move, stage=Stage.HELD) for move in moves)
            continue
        held = []
        if label is Label.SPAM:  # no filter takes mail out of Junk unasked
            doubted = _good_and_unread(storage, now, [move.message for move in moves])
            held = [move for move in moves if move.message in doubted and _stands(storage, move)]
        journal.save(replace(move, stage=Stage.HELD) for move in held)
        _record(storage, now.pool, [move for move in moves if move not in held])


def _good_and_unread(storage: Storage, now: Snapshot, ids: Sequence[str]) -> set[str]:
    """Those that the person's own label or rule calls good, and that nobody has opened.

    Nothing shows that the person has changed their mind, so a move to Junk must not overrule them.
    """
    moved = now.pool.rows_of(ids)
    rows = moved[np.isin(moved, now.pool.unread)].tolist()
    return {
        judged.summary.id
        for judged in judge(now, storage.index, rows, [None] * len(rows))
        if judged.verdict is Verdict.HAM
        and (is_own_act(judged.entry) or (judged.rule and judged.rule.label is Label.HAM))
    }


def _lately_learned(storage: Storage, label: Label) -> int:
    """A sync may pause in the middle of one large move."""
    since = time.time_ns() - AT_ONCE * 10**9
    latest = storage.store.latest_entries(2 * MANY)
    return sum(e.pick is Pick.MOVED and e.label is label and e.time > since for e in latest)


def held_moves(storage: Storage) -> Counter[Label]:
    return Counter(map(_label, _held(storage)))


def held_lines(storage: Storage) -> list[str]:
    """The sender and the subject of the first few, for the person to know them by."""
    ids = [move.message for move in _held(storage)]
    rows = storage.index.rows_of(ids[:NAMED]).values()
    lines = [
        f"  {summary.line}"[:NAMED_WIDTH] for summary in storage.index.summaries(rows).values()
    ]
    return and_more(lines, len(ids))


def _held(storage: Storage) -> list[JournalEntry]:
    return [move for move in Journal(storage.store).at(Stage.HELD) if _stands(storage, move)]


def answer_held(storage: Storage, pool: Pool, *, learn: bool) -> int:
    """Gives how many became labels. Either way, no sweep reverses them."""
    with exclusive(storage.home.sweep_lock):
        journal = Journal(storage.store)
        held = journal.at(Stage.HELD)
        if learn:
            return sum(_record(storage, pool, moves) for moves in _by_label(held).values())
        journal.save(replace(move, stage=Stage.MOVED) for move in held)
        return 0


def held_sentence(held: Mapping[Label, int]) -> str:
    ways = {Label.SPAM: "into Junk", Label.HAM: "out of Junk"}
    moves = [f"{counted(held[label], 'message')} {ways[label]}" for label in Label if label in held]
    if any(count > MANY for count in held.values()):
        return f"You moved {' and '.join(moves)} at once."
    return f"You or another filter moved {' and '.join(moves)}."


def held_advice(held: Mapping[Label, int]) -> str:
    return f"{held_sentence(held)} To learn from that, run `mailtriage learn --moves yes`, or `no`."


def answer_sentence(learned: int) -> str:
    return f"Learned from {counted(learned, 'move')}." if learned else "Those moves are not labels."


def _record(storage: Storage, pool: Pool, moves: Sequence[JournalEntry]) -> int:
    """Moves of one direction, as one step, so that one undo takes them back."""
    standing = [move for move in moves if _stands(storage, move)]
    step = saved = 0
    for start in range(0, len(standing), BATCH):
        found = [storage.read(move.message, pool) for move in standing[start : start + BATCH]]
        if copies := [filed for filed in found if filed]:
            entries = [Entry(filed.id, _label(moves[0]), Pick.MOVED) for filed in copies]
            step, saved = storage.store.record(entries, copies, step), saved + len(entries)
    Journal(storage.store).save(replace(move, stage=Stage.MOVED) for move in moves)
    return saved


def _stands(storage: Storage, move: JournalEntry) -> bool:
    """Whether it is the person's latest act on the message, and is not a label yet."""
    entry = entry_in_force(storage.store.history_of(move.message))
    is_recorded = entry and entry.label is _label(move) and entry.seq > move.after_label
    later = [e for e in Journal(storage.store).of(move.message) if e.seq > move.seq and not e.filed]
    return not (later or is_recorded or overrules_move(entry, move.after_label))


def _by_label(moves: Iterable[JournalEntry]) -> dict[Label, list[JournalEntry]]:
    split: dict[Label, list[JournalEntry]] = {label: [] for label in Label}
    for move in moves:
        split[_label(move)].append(move)
    return split


def _label(move: JournalEntry) -> Label:
    return Label.SPAM if move.junked else Label.HAM
