"""The labelled corpus, in arrival order, and if asked the rest with the filter's verdicts."""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mailtriage.actions.destination import appearing_whole
from mailtriage.actions.formats import CORPORA, STREAMS, Record
from mailtriage.errors import TriageError
from mailtriage.mail.arrival import iso_time
from mailtriage.mail.message import SIZE_LIMIT
from mailtriage.session.verdicts import Judged, judge
from mailtriage.session.workspace import Fetched, Workspace
from mailtriage.store.indexer import OnProgress
from mailtriage.store.label_store import Pick


@dataclass
class Tally:
    groups: Counter[str] = field(default_factory=Counter)
    picks: Counter[str] = field(default_factory=Counter)
    first: int | None = None
    last: int | None = None
    notes: list[str] = field(default_factory=list)

    def sentence(self) -> str:
        parts = ", ".join(
            f"{n:,} {group.replace('-', ' ')}" for group, n in sorted(self.groups.items())
        )
        return (
            f"Exported {parts}." if parts else "Nothing is labelled yet, so nothing was exported."
        )


def export(
    workspace: Workspace,
    format: str,
    destination: Path | BinaryIO,
    *,
    everything: bool,
    on_progress: OnProgress,
) -> Tally:
    tally = Tally()
    records = _records(workspace, everything, format, tally, on_progress)
    if not isinstance(destination, Path):
        tally.notes += STREAMS[format](records, destination)
        return tally
    with appearing_whole(destination, workspace.setup.sources) as partial:
        if format in STREAMS:
            with partial.open("xb") as file:
                tally.notes += STREAMS[format](records, file)
                file.flush()
                os.fsync(file.fileno())
        else:
            partial.mkdir(mode=0o700)
            CORPORA[format](records, partial)
            (partial / "manifest.json").write_text(_manifest(format, tally), encoding="utf-8")
    return tally


def _records(
    workspace: Workspace, everything: bool, format: str, tally: Tally, on_progress: OnProgress
) -> Iterator[Record]:
    verdicts = judge(workspace)
    if everything and format == "trec" and not verdicts.filter.is_ready:
        raise TriageError("TREC needs a verdict for each message. First label some spam and ham.")
    rows = np.union1d(verdicts.labelled, verdicts.pool.rows) if everything else verdicts.labelled
    for done, judged in enumerate(verdicts.in_arrival_order(rows)):
        if done % 200 == 0:
            on_progress(done, len(rows))
        found = _fetch(workspace, judged, tally, whole=format in CORPORA)
        if not found:
            tally.notes.append(f"Left out {judged.summary.id}: it left the mailbox meanwhile.")
            continue
        record = _record(judged, found)
        tally.groups[record.group] += 1
        if judged.entry:
            tally.picks[judged.entry.pick.value] += 1
        tally.first, tally.last = tally.first or record.received, record.received or tally.last
        yield record


def _fetch(workspace: Workspace, judged: Judged, tally: Tally, *, whole: bool) -> Fetched | None:
    id = judged.summary.id
    found = workspace.fetch(id, judged.row)
    if not found:  # a client may have moved it
        workspace.update_index()
        found = workspace.fetch(id, judged.row)
    if found and found.message.is_cut and whole:
        cut = len(found.message.raw)
        found = workspace.fetch(id, judged.row, sys.maxsize)
        if found and len(found.message.raw) == cut and not workspace.places(judged.row):
            tally.notes.append(f"Only the first {SIZE_LIMIT >> 20} MB of {id} had been kept.")
    return found


def _record(judged: Judged, found: Fetched) -> Record:
    label: str | None
    if judged.entry:
        label = judged.verdict.value
        source = "imported" if judged.entry.pick is Pick.IMPORTED else "user"
    else:
        label = None if judged.margin is None else "spam" if judged.margin > 0 else "ham"
        source = "predicted"
    summary = judged.summary
    return Record(
        summary.id, label, source, judged.score, summary.received, found.folder, found.message
    )


def _manifest(format: str, tally: Tally) -> str:
    manifest = {
        "made_by": "mailtriage",
        "format": format,
        "exported": iso_time(int(time.time())),
        "messages": tally.groups.total(),
        "counts": dict(sorted(tally.groups.items())),
        "first_received": iso_time(tally.first),
        "last_received": iso_time(tally.last),
        "how_labels_were_made": dict(sorted(tally.picks.items())),
        "about": "`spam` and `ham` are labels, given by key or imported. Whatever is named "
        "`predicted` is the filter's verdict, which nobody has confirmed.",
        "notes": tally.notes,
    }
    return json.dumps(manifest, indent=2) + "\n"
