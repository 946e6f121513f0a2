"""Taking out of the cache the mail that is no longer on the disk."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

from mailtriage.index.database import Index
from mailtriage.index.survey import stamp_of
from mailtriage.index.unpacking import remove_unpacked
from mailtriage.mail.copies import FINGERPRINT_BYTES, span_fingerprint
from mailtriage.mail.files import UNPACKED_KINDS, Kind, open_quietly
from mailtriage.mail.folder import Folder
from mailtriage.mail.roles import FolderName


def prune(index: Index, just_read: Collection[Path]) -> None:
    """Check the other folders for what is gone, then erase all that has no copy left.

    A folder's own row always stays, with the record of what left it: its disk may only be absent.
    """
    for known in index.folders(holding_mail=True):
        if known.path in just_read:
            continue
        folder = Folder(known.path, FolderName.parse(""), known.kind)
        stamp = stamp_of(folder)
        if stamp and stamp in (known.stamp, known.pruned):
            continue
        try:
            _drop_what_is_gone(index, known.number, folder, exists=bool(stamp))
        except OSError:
            continue  # out of reach, which is not gone
        index.mark_pruned(known.number, stamp)
    index.erase_homeless()
    _remove_unpacked(index)


def _drop_what_is_gone(index: Index, id: int, folder: Folder, *, exists: bool) -> None:
    # Only unpacking it again would tell what a compressed mailbox still holds.
    if not exists or folder.kind in UNPACKED_KINDS or _became_directory(folder):
        index.drop_from(id)
    elif folder.kind is Kind.MBOX:
        index.drop_spans(id, _changed_spans(index, id, folder.path))
    else:
        index.drop_files(id, _missing_files(index, id, folder.path))


def _became_directory(folder: Folder) -> bool:
    return folder.kind is Kind.MBOX and folder.path.is_dir()


def _changed_spans(index: Index, id: int, path: Path) -> list[int]:
    changed = []
    with open_quietly(path) as file:
        size = file.seek(0, os.SEEK_END)
        for start, length, fingerprint in index.spans_in(id):
            file.seek(start)
            found = span_fingerprint(file.read(min(length, FINGERPRINT_BYTES)))
            if start + length > size or found != fingerprint:
                changed.append(start)
    return changed


def _missing_files(index: Index, id: int, path: Path) -> list[str]:
    @cache
    def names_in(directory: str) -> set[str]:
        try:
            return {entry.name for entry in os.scandir(path / directory)}
        except (FileNotFoundError, NotADirectoryError):
            return set()

    missing = []
    for file in index.files_in(id):
        directory, _, name = file.rpartition("/")
        if not file or name not in names_in(directory):  # with no name, it is the changed folder
            missing.append(file)
    return missing


def _remove_unpacked(index: Index) -> None:
    needed = {Path(folder.data).name for folder in index.folders(holding_mail=True)}
    for path in index.home.unpacked.glob("*"):
        if path.name not in needed:
            remove_unpacked(path)
