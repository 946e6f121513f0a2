"""The labelled corpus, in arrival order, and if asked the rest with the filter's verdicts."""

import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mailtriage.actions.description import Contents, describe
from mailtriage.actions.destination import appearing_whole
from mailtriage.actions.formats import CORPORA, STREAMS
from mailtriage.actions.held_out import held_out_margins
from mailtriage.actions.records import Record
from mailtriage.actions.selection import Selection
from mailtriage.core.catching_up import estimate_pool, margins_of, read_mail
from mailtriage.core.core import Core
from mailtriage.core.judging import Judged, by_arrival, judge
from mailtriage.core.snapshot import Mark
from mailtriage.errors import TriageError
from mailtriage.learn.features import Floats, Rows
from mailtriage.progress import OnStep
from mailtriage.redact.owner import Owner
from mailtriage.redact.stand_ins import Detail
from mailtriage.store.entries import Pick
from mailtriage.store.label_store import FiledMessage

_SOURCES = {Pick.IMPORTED: "imported", Pick.MOVED: "moved"}


@dataclass(frozen=True)
class Form:
    format: str
    owner: Owner | None = None  # if personal details are to be replaced
    test_share: float = 0.0  # the newest part of the mail


def check_redactable(format: str) -> None:
    if format == "notmuch":
        raise TriageError(
            "A notmuch export holds only tags for your own mail, so nothing to redact."
        )


def what_will_be_replaced(owner: Owner) -> list[str]:
    """For the person to see before anything is written."""
    return [
        "These will be replaced wherever they occur:",
        f"  Your addresses: {', '.join([*owner.addresses, *owner.domains]) or 'none was found'}",
        f"  Your names: {', '.join(owner.names) or 'none was found'}",
        "  Other people's addresses, but not their domains",
        "  Phone numbers, card numbers, street addresses, IP addresses, codes and passwords",
        "  The paths and queries of links, and the contents of attachments",
        "Prose can still identify people. Other people's names and all that the "
        "mail says stay as they are. Read it before you share it.",
    ]


def export(
    core: Core,
    selection: Selection,
    form: Form,
    destination: Path | BinaryIO,
    on_step: OnStep,
) -> Contents:
    format, contents = form.format, Contents(notes=[*selection.notes])
    has_verdicts = len(selection.undecided) > 0
    if has_verdicts and format == "trec" and not core.snapshot.filter:
        raise TriageError("TREC needs a verdict for each message. First label some spam and ham.")
    now, index = core.snapshot, core.storage.index
    if has_verdicts and format in CORPORA and not now.early_outlook.checks_needed:
        contents.estimate = estimate_pool(core).estimate
    rows, times = by_arrival(index, selection.rows, now.pool)
    margins = _margins(core, selection, format, on_step)[rows].tolist()
    mail = judge(now, index, rows.tolist(), [None if math.isnan(m) else m for m in margins])
    records = _records(core, mail, times, form, contents, on_step)
    if form.owner:
        records = _redacted(records, form.owner, contents)
    if not isinstance(destination, Path):
        contents.notes += STREAMS[format](records, destination)
        return contents
    with appearing_whole(destination, core.snapshot.setup.sources) as unfinished:
        if format in STREAMS:
            with unfinished.open("xb") as file:
                contents.notes += STREAMS[format](records, file)
                file.flush()
                os.fsync(file.fileno())
        else:
            unfinished.mkdir(mode=0o700)
            CORPORA[format](_tabled(records, unfinished), unfinished)
            describe(unfinished, format, contents)
    return contents


def _margins(core: Core, selection: Selection, format: str, on_step: OnStep) -> Floats:
    """By row, or NaN. Mail with a label or a rule is scored by a filter that never saw it."""
    rows, undecided = selection.rows, selection.undecided
    margins = np.full(rows.max(initial=0) + 1, np.nan, np.float32)
    if format != "notmuch":  # which has no scores
        ruled = core.snapshot.marked(Mark.RULED_SPAM, Mark.RULED_HAM).tolist()
        held_out = held_out_margins(core, rows, ruled, lambda: on_step("", 0, 0))
        margins[[*held_out]] = [*held_out.values()]
    if len(undecided) and core.snapshot.filter:
        margins[undecided] = margins_of(core, undecided, on_scoring=partial(on_step, "Scoring"))
    return margins


def _records(
    core: Core,
    mail: Iterable[Judged],
    times: Rows,
    form: Form,
    contents: Contents,
    on_step: OnStep,
) -> Iterator[Record]:
    """`times` are those at which the mail arrived."""
    first_tested = round(np.count_nonzero(times > 0) * (1 - form.test_share))
    for done, judged in enumerate(mail):
        on_step("Exporting", done, len(times))
        found = _read(core, judged.summary.id, contents, whole=form.format in CORPORA)
        if not found:
            contents.notes.append(f"Left out {judged.summary.id}: it left the mailbox meanwhile.")
            continue
        if judged.rule and not judged.entry:
            contents.rules[judged.rule.sender] = judged.rule
        is_tested = form.test_share and judged.summary.received and done >= first_tested
        record = _record(judged, found, "test" if is_tested else "train", form.format)
        contents.add(record)
        yield record


def _redacted(records: Iterable[Record], owner: Owner, contents: Contents) -> Iterator[Record]:
    """The old id goes too: it is a hash of the message, against which a guess could be checked."""
    from mailtriage.redact.message import Redactor  # its libraries are slow to load

    redactor = Redactor(owner)
    for record in records:
        message = redactor.message(record.message)
        yield replace(record, id=message.id, message=message, folder=redactor.text(record.folder))
    contents.replaced = {detail.value: redactor.stand_ins.counts[detail] for detail in Detail}


def _tabled(records: Iterable[Record], folder: Path) -> Iterator[Record]:
    """Write each record's row as it passes."""
    with ExitStack() as stack:
        tables: dict[str, BinaryIO] = {}
        for record in records:
            if record.split not in tables:
                path = folder / f"{record.split}.jsonl"
                tables[record.split] = stack.enter_context(path.open("xb"))
            tables[record.split].write(record.as_json())
            yield record


def _read(core: Core, id: str, contents: Contents, *, whole: bool) -> FiledMessage | None:
    """If it must be `whole`, a message is read past the usual limit of size."""
    found = core.storage.read(id, core.snapshot.pool)
    if not found:  # a client may have moved it
        sources = core.snapshot.setup.rediscovered().sources
        found = core.storage.read(id, read_mail(core, sources=sources).pool)
    if not found or (found.is_whole and not found.message.is_cut):
        return found
    if whole and (uncut := core.storage.read_from_folder(id, core.snapshot.pool, sys.maxsize)):
        return uncut
    if whole or not found.is_whole:
        contents.notes.append(f"Only the start of {id} had been kept.")
    return found


def _record(judged: Judged, found: FiledMessage, split: str, format: str) -> Record:
    entry, word, summary = judged.entry, judged.word, judged.summary
    label = judged.verdict if word else judged.likelier
    if label and format == "notmuch":  # its tags tell unsure mail apart
        label = judged.verdict
    return Record(
        id=summary.id,
        label=label.value if label else None,
        source=_SOURCES.get(entry.pick, "user") if entry else "rule" if word else "predicted",
        score=judged.score,
        received=summary.received,
        folder=found.folder,
        message=found.message,
        verdict=judged.verdict.value,
        to_file_in=judged.folder,
        pick=entry.pick.value if entry else None,
        weight=entry.weight if entry else None,
        labelled_at=word.time // 10**9 if word else None,
        split=split,
    )
