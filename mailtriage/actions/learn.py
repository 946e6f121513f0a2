"""Labels from mail that is already sorted, and forgetting them."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from mailtriage.mail.message import Message
from mailtriage.mail.roles import Role, role_of
from mailtriage.mail.sources import Sources
from mailtriage.session.pool import folder_names, reason_to_skip
from mailtriage.session.workspace import Fetched, Workspace
from mailtriage.store.backups import back_up
from mailtriage.store.indexer import OnProgress
from mailtriage.store.label_store import Entry, Label, Pick

BATCH = 1000  # labels saved together; an app that is open waits this long at most
BATCH_BYTES = 32 * 1024 * 1024
NOT_FILED = ("predicted-spam", "predicted-ham", "unsorted")  # in an export; nobody sorted these


@dataclass(frozen=True)
class Lesson:
    sources: Sources
    label: Label | None  # None: as filed


def learn_sorted(
    workspace: Workspace, lessons: Sequence[Lesson], on_progress: OnProgress
) -> Counter[str]:
    """Gives how many messages came to each end."""
    outcome: Counter[str] = Counter()
    wanted: dict[int, Label | None] = {}
    for lesson in lessons:
        for rows, label in _sorted_rows(workspace, lesson):
            if label is None:
                outcome["left out by folder or flag"] += len(rows)
            else:
                wanted |= {row: label if wanted.get(row, label) is label else None for row in rows}
    new: dict[str, tuple[int, Label]] = {}
    for row, id in workspace.index.ids_of(wanted).items():
        label, entry = wanted[row], workspace.labels.current.get(id)
        if label is None:
            outcome["left out, as sorted both ways"] += 1
        elif entry and entry.label is label:
            outcome["already known"] += 1
        elif entry and entry.pick is not Pick.IMPORTED:
            outcome["kept as labelled by key"] += 1
        else:
            new[id] = row, label
    with ThreadPoolExecutor() as packers:  # zlib lets other threads run
        done = 0
        for batch in _fetched(workspace, new):
            entries = [
                Entry(found.message.id, new[found.message.id][1], Pick.IMPORTED) for found in batch
            ]
            workspace.store.record(entries, list(packers.map(Fetched.for_store, batch)))
            outcome.update(f"new {entry.label}" for entry in entries)
            on_progress(done := done + len(batch), len(new))
    outcome["moved while being read"] = len(new) - done
    return +outcome


def learn_one(workspace: Workspace, message: Message, label: Label) -> Counter[str]:
    """A key in a mail client counts as a key here."""
    entry = workspace.labels.current.get(message.id)
    if entry and entry.label is label and entry.pick is not Pick.IMPORTED:
        return Counter({"already known": 1})
    copy = Fetched(message, message.received, "").for_store()
    workspace.store.record([Entry(message.id, label, Pick.CHOSEN)], [copy])
    return Counter({f"new {label}": 1})


def ids_in(workspace: Workspace, sources: Sources) -> list[str]:
    folders = [id for id, folder in workspace.folders().items() if folder in sources.folders]
    rows = [row for group in workspace.index.groups(folders) for row in group.rows.tolist()]
    return list(workspace.index.ids_of(rows).values())


def forget(workspace: Workspace, ids: Collection[str]) -> Counter[str]:
    """Remove the labels, and every copy of these messages from the home."""
    known = [id for id in ids if workspace.labels.is_decided(id)]
    if known:
        workspace.store.forget(known)
    back_up(workspace.store, replace_all=True)
    workspace.index.forget(ids)
    shutil.rmtree(workspace.setup.home.unpacked, ignore_errors=True)
    return +Counter({"forgotten": len(known), "not known": len(ids) - len(known)})


def _sorted_rows(workspace: Workspace, lesson: Lesson) -> Iterator[tuple[list[int], Label | None]]:
    folders = {id: f for id, f in workspace.folders().items() if f in lesson.sources.folders}
    for group in workspace.index.groups(folders):
        folder = folders[group.folder]
        if lesson.label is None:
            role = role_of(folder_names(folder, group.gmail_labels), workspace.setup.roles)
        elif folder.path in lesson.sources.paths or len(folders) == 1:
            role = Role.MAIL  # named by the person, whatever it is called
        else:
            role = role_of([folder.name], workspace.setup.roles)
        label = lesson.label or (Label.SPAM if role is Role.JUNK else Label.HAM)
        if lesson.label is None and folder.name.rpartition("/")[2] in NOT_FILED:
            yield group.rows.tolist(), None
            continue
        unfit = reason_to_skip(group.state, role) or (role is Role.JUNK and label is Label.HAM)
        yield group.rows.tolist(), None if unfit else label


def _fetched(workspace: Workspace, new: Mapping[str, tuple[int, Label]]) -> Iterator[list[Fetched]]:
    batch: list[Fetched] = []
    size = 0
    for id, (row, _) in new.items():
        if found := workspace.fetch(id, row):
            batch.append(found)
            size += len(found.message.raw)
        if len(batch) >= BATCH or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
