"""Taking out of the cache the mail that is no longer on the disk."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

from mailtriage.mail.copies import FINGERPRINT_BYTES, span_fingerprint
from mailtriage.mail.files import Kind, open_quietly
from mailtriage.mail.sources import Folder
from mailtriage.store.index import Index
from mailtriage.store.survey import stamp_of

_HAS_COPIES = "EXISTS (SELECT 1 FROM copies WHERE folder = folders.id)"


def prune(index: Index, just_read: Collection[Path]) -> None:
    """Check the other folders for what is gone, then erase all that has no copy left.

    A folder's own row always stays, with the record of what left it: its disk may only be absent.
    """
    query = f"SELECT id, path, kind, stamp, pruned FROM folders WHERE {_HAS_COPIES}"
    for id, path, kind, stamp_when_read, stamp_when_pruned in index.db.execute(query).fetchall():
        folder = Folder(Path(os.fsdecode(path)), "", Kind(kind))
        if folder.path in just_read:
            continue
        stamp = stamp_of(folder)
        if stamp and stamp in (stamp_when_read, stamp_when_pruned):
            continue
        try:
            _drop_what_is_gone(index, id, folder, exists=bool(stamp))
        except OSError:
            continue  # out of reach, which is not gone
        index.db.execute("UPDATE folders SET pruned = ? WHERE id = ?", (stamp, id))
    index.erase_homeless()
    _remove_unpacked(index)


def _drop_what_is_gone(index: Index, id: int, folder: Folder, *, exists: bool) -> None:
    # Only unpacking it again would tell what a compressed mailbox still holds.
    if not exists or folder.kind is Kind.COMPRESSED_MBOX or _became_directory(folder):
        index.drop_copies(id, "start >= ?", [0])
    elif folder.kind is Kind.MBOX:
        index.drop_copies(id, "start = ?", _changed_spans(index, id, folder.path))
    else:
        index.drop_copies(id, "file = ?", _missing_files(index, id, folder.path))


def _became_directory(folder: Folder) -> bool:
    return folder.kind is Kind.MBOX and folder.path.is_dir()


def _changed_spans(index: Index, id: int, path: Path) -> list[int]:
    query = "SELECT start, length, fingerprint FROM copies WHERE folder = ?"
    changed = []
    with open_quietly(path) as file:
        size = file.seek(0, os.SEEK_END)
        for start, length, fingerprint in index.db.execute(query, (id,)).fetchall():
            file.seek(start)
            found = span_fingerprint(file.read(min(length, FINGERPRINT_BYTES)))
            if start + length > size or found != fingerprint:
                changed.append(start)
    return changed


def _missing_files(index: Index, id: int, path: Path) -> list[bytes]:
    @cache
    def names_in(directory: bytes) -> set[bytes]:
        try:
            return {entry.name for entry in os.scandir(os.fsencode(path / os.fsdecode(directory)))}
        except (FileNotFoundError, NotADirectoryError):
            return set()

    missing = []
    for (file,) in index.db.execute("SELECT file FROM copies WHERE folder = ?", (id,)).fetchall():
        directory, _, name = file.rpartition(b"/")
        if not file or name not in names_in(directory):  # with no name, it is the changed folder
            missing.append(file)
    return missing


def _remove_unpacked(index: Index) -> None:
    query = f"SELECT data FROM folders WHERE data != path AND {_HAS_COPIES}"
    needed = {Path(os.fsdecode(data)).name for (data,) in index.db.execute(query)}
    for path in index.home.unpacked.glob("*"):
        if path.name not in needed:
            path.unlink(missing_ok=True)
