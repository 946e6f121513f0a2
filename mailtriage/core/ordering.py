"""The orders in which a list of messages can be shown."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np

from mailtriage.core.pool import columns_through
from mailtriage.core.snapshot import Snapshot
from mailtriage.index.database import Index
from mailtriage.index.records import Summary
from mailtriage.learn.features import Rows
from mailtriage.learn.verdict import Verdict

SLICE = 5000  # messages read before looking whether the order is still wanted


class Column(StrEnum):
    DATE = "Date"  # newest first
    FROM = "From"
    SUBJECT = "Subject"
    FOLDER = "Folder"
    VERDICT = "Verdict"  # the surest spam first


def in_order(
    rows: Rows, column: Column, now: Snapshot, index: Index, between_slices: Callable[[], None]
) -> Rows:
    """Messages that are level in the column come newest first."""
    times = columns_through(index, rows, now.pool)[1]
    rows = rows[np.argsort(-times[rows], kind="stable")]
    keys = np.zeros(len(times))
    if column is Column.VERDICT:
        keys[rows] = -np.tanh(np.nan_to_num(now.margins_of(rows)))
        keys[now.given(Verdict.SPAM)] -= 2
        keys[now.given(Verdict.HAM)] += 2
    elif column is Column.FOLDER:
        folders = [(", ".join(names).casefold(), some) for names, some in now.pool.by_folder()]
        ranks = {name: rank for rank, name in enumerate(sorted({name for name, _ in folders}))}
        keys += len(ranks)
        for name, some in folders:
            keys[some] = ranks[name]
    elif column is not Column.DATE:
        texts: dict[int, str] = {}
        for start in range(0, len(rows), SLICE):
            between_slices()
            for row, summary in index.summaries(rows[start : start + SLICE]).items():
                text = sender_name(summary) if column is Column.FROM else summary.subject
                texts[row] = text.casefold()
        ranks = {text: rank for rank, text in enumerate(sorted({*texts.values()}))}
        keys[[*texts]] = [ranks[text] for text in texts.values()]
    return rows[np.argsort(keys[rows], kind="stable")]


def sender_name(summary: Summary) -> str:
    return summary.sender.rpartition("<")[0].strip('" ') or summary.sender
