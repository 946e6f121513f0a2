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
from mailtriage.core.catching_up import fit_filter, give_verdicts, read_mail
from mailtriage.core.core import Core
from mailtriage.core.judging import Judged, in_arrival_order
from mailtriage.core.query import Query
from mailtriage.core.search import matching
from mailtriage.core.snapshot import Mark
from mailtriage.errors import TriageError
from mailtriage.index.indexer import OnProgress
from mailtriage.learn.features import Rows
from mailtriage.mail.arrival import iso_time
from mailtriage.store.entries import Pick
from mailtriage.store.label_store import FiledMessage

_SOURCES = {Pick.IMPORTED: "imported", Pick.MOVED: "moved"}


@dataclass
class Tally:
    groups: Counter[str] = field(default_factory=Counter)
    picks: Counter[str] = field(default_factory=Counter)
    first: int | None = None
    last: int | None = None
    notes: list[str] = field(default_factory=list)
    when_empty: str = "Nothing is labelled yet, so nothing was exported."

    def sentence(self) -> str:
        parts = ", ".join(
            f"{n:,} {group.replace('-', ' ')}" for group, n in sorted(self.groups.items())
        )
        return f"Exported {parts}." if parts else self.when_empty


def export(
    core: Core,
    format: str,
    destination: Path | BinaryIO,
    *,
    everything: bool,
    on_progress: OnProgress,
    query: Query | None = None,
) -> Tally:
    tally = Tally()
    if query:  # it may ask for a verdict
        give_verdicts(core)
    else:
        fit_filter(core)
    rows = _chosen(core, everything, format, query, tally, on_progress)
    records = _records(core, rows, format, tally, on_progress)
    if not isinstance(destination, Path):
        tally.notes += STREAMS[format](records, destination)
        return tally
    with appearing_whole(destination, core.snapshot.setup.sources) as partial:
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


def _chosen(
    core: Core,
    everything: bool,
    format: str,
    query: Query | None,
    tally: Tally,
    on_progress: OnProgress,
) -> Rows:
    now = core.snapshot
    labelled = np.array([*core.storage.rows_of_labelled(now.decisions.labelled).values()], np.int64)
    ruled = now.marked(Mark.RULED_SPAM, Mark.RULED_HAM)
    decided = np.union1d(labelled, ruled)
    rows = np.union1d(labelled, now.pool.rows) if everything or query else decided
    if query:
        rows = matching(now, core.storage, rows, query, on_progress)
        tally.when_empty = "Nothing was exported."
    undecided = np.count_nonzero(~np.isin(rows, decided))
    if everything and undecided and format == "trec" and not now.filter:
        raise TriageError("TREC needs a verdict for each message. First label some spam and ham.")
    if undecided and not everything:
        note = f"{undecided:,} matches have no label or rule. Export all mail to add them."
        tally.notes.append(note)
        rows = np.intersect1d(rows, decided)
    return rows


def _records(
    core: Core, rows: Rows, format: str, tally: Tally, on_progress: OnProgress
) -> Iterator[Record]:
    for done, judged in enumerate(in_arrival_order(core, rows)):
        if done % 200 == 0:
            on_progress(done, len(rows))
        found = _read(core, judged.summary.id, tally, whole=format in CORPORA)
        if not found:
            tally.notes.append(f"Left out {judged.summary.id}: it left the mailbox meanwhile.")
            continue
        record = _record(judged, found)
        tally.groups[record.group] += 1
        if judged.word:
            tally.picks[judged.entry.pick.value if judged.entry else "rule"] += 1
        tally.first, tally.last = tally.first or record.received, record.received or tally.last
        yield record


def _read(core: Core, id: str, tally: Tally, *, whole: bool) -> FiledMessage | None:
    found = core.storage.read(id, core.snapshot.pool)
    if not found:  # a client may have moved it
        sources = core.snapshot.setup.rediscovered().sources
        found = core.storage.read(id, read_mail(core, sources=sources).pool)
    if found and (found.message.is_cut or not found.is_whole):
        uncut = (
            core.storage.read_from_folder(id, core.snapshot.pool, sys.maxsize) if whole else None
        )
        if not uncut and (whole or not found.is_whole):
            tally.notes.append(f"Only the start of {id} had been kept.")
        return uncut or found
    return found


def _record(judged: Judged, found: FiledMessage) -> Record:
    label: str | None
    if judged.entry:
        label = judged.verdict.value
        source = _SOURCES.get(judged.entry.pick, "user")
    elif judged.word:
        label, source = judged.verdict.value, "rule"
    else:
        label = judged.likelier.value if judged.likelier else None
        source = "predicted"
    summary = judged.summary
    return Record(
        summary.id,
        label,
        source,
        judged.score,
        summary.received,
        found.folder,
        found.message,
        judged.verdict.value,
        judged.folder,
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
        "about": "`spam` and `ham` are labels, given by key, by a rule or imported. Whatever is "
        "named `predicted` is the filter's verdict, which nobody has confirmed.",
        "notes": tally.notes,
    }
    return json.dumps(manifest, indent=2) + "\n"
