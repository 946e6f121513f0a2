"""Comparing a folder on disk with the index, to find what is left to read."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mailtriage.errors import TriageError
from mailtriage.index.database import Index
from mailtriage.mail import maildir, mbox
from mailtriage.mail.compression import DamagedError, decompressed
from mailtriage.mail.copies import (
    FINGERPRINT_BYTES,
    Copy,
    Location,
    State,
    file_fingerprint,
    file_path,
    span_fingerprint,
)
from mailtriage.mail.files import Kind, open_quietly, stamp_of_path
from mailtriage.mail.message import Message
from mailtriage.mail.sources import Folder


def stamp_of(folder: Folder) -> str:
    """Changes when mail comes or goes. Empty for a folder that is gone."""
    places = [folder.path]
    if folder.kind is Kind.MAILDIR:
        places = [folder.path / "cur", folder.path / "new"]
    elif folder.kind is Kind.MESSAGES and folder.path.name in maildir.PARTS:
        places += maildir.directories_in(folder.path)
    return " ".join(filter(None, map(stamp_of_path, places)))


class Survey:
    """One pass over one folder."""

    def __init__(self, index: Index, folder: Folder) -> None:
        self.index, self.folder = index, folder
        self.stamp = stamp_of(folder)
        path = os.fsencode(folder.path)
        self.data = str(folder.path)
        if folder.kind is Kind.COMPRESSED_MBOX:
            self.data = str(index.home.unpacked / hashlib.sha256(path).hexdigest()[:16])
        known = index.register(folder.path, self.data, folder.kind)
        self.id, self._old_stamp, self._complete = known.number, known.stamp, known.complete

    def unread(self) -> Iterator[Location]:
        """Drop the copies that are gone or changed, and give the locations that the index lacks."""
        if self.folder.kind in (Kind.MAILDIR, Kind.MESSAGES):
            yield from self._unread_files()
        elif not self.stamp:  # removed since it was found
            self._drop_from(0)
        else:
            try:
                yield from self._unread_in_mbox()
            except FileNotFoundError:
                self._drop_from(0)
            except OSError as error:
                self._pass_over(error)

    def finish(self) -> bool:
        """Record that all was read. False if the folder changed meanwhile."""
        if (self._old_stamp, self._complete) != (self.stamp, True):
            self._mark(complete=True)
        return stamp_of(self.folder) == self.stamp

    def _unread_files(self) -> Iterator[Location]:
        known = {
            file: None if state & State.UNREADABLE.value else fingerprint
            for file, (fingerprint, state) in self.index.files_in(self.id).items()
        }
        unread = []
        for name in self.folder.list_files():
            if name in known and known[name] == self._fingerprint(name):
                del known[name]
            else:
                unread.append(Location(name))
        self.index.drop_files(self.id, known)
        if known:
            self._complete = False
        yield from unread

    def _fingerprint(self, name: str) -> int:
        try:
            return file_fingerprint(os.stat(file_path(self.data, name)))  # noqa: PTH116
        except OSError:
            return -1

    def _unread_in_mbox(self) -> Iterator[Location]:
        changed = self.stamp != self._old_stamp
        if self._has(State.DAMAGED) and not changed and not self.folder.named:
            return
        if self._has(State.UNREADABLE) or self._has(State.DAMAGED):
            self._drop_from(0)
        if self.folder.kind is Kind.COMPRESSED_MBOX and (changed or not Path(self.data).exists()):
            self._unpack()
        if changed or not self._complete:
            with open_quietly(self.data) as file:
                yield from self._unread_spans(file, changed)

    def _pass_over(self, error: OSError) -> None:
        """Put one entry in place of the mbox's messages, so that it is counted as skipped."""
        if self.folder.named:
            raise TriageError(f"Cannot read {self.folder.path}: {error.strerror}.") from None
        self._drop_from(0)
        state = State.DAMAGED if isinstance(error, DamagedError) else State.UNREADABLE
        self.index.add_copies(self.id, [Copy(Location("", 0, 0), Message(b""), state, 0)])
        if self.folder.kind is Kind.COMPRESSED_MBOX:
            Path(self.data).unlink(missing_ok=True)

    def _has(self, failure: State) -> bool:
        return self.index.has_copy_in_state(self.id, failure)

    def _unread_spans(self, file: BinaryIO, changed: bool) -> Iterator[Location]:
        # Only growth can be an append. Anything else is read again, though not parsed again.
        old_size = int(self._old_stamp.partition(" ")[0] or 0)
        trusted = not changed or int(self.stamp.partition(" ")[0] or 0) > old_size
        known: dict[int, int] = {}
        resume = end = 0
        for start, length, fingerprint in self.index.spans_in(self.id):
            if changed and trusted:
                file.seek(start)
                trusted = span_fingerprint(file.read(min(length, FINGERPRINT_BYTES))) == fingerprint
            if not trusted:
                self._drop_from(start)
                break
            known[start] = length
            if start == end or (not end and start < 8):
                resume, end = start, start + length
        self._mark(complete=False)
        for start, length in mbox.spans(file, resume):
            if known.get(start) == length:
                del known[start]
            else:
                if known.pop(start, None):
                    self.index.drop_spans(self.id, [start])
                yield Location("", start, length)
        self.index.drop_spans(self.id, [start for start in known if start >= resume])

    def _unpack(self) -> None:
        partial = Path(self.data + ".partial")
        with open_quietly(self.folder.path) as packed:
            try:
                partial.parent.mkdir(mode=0o700, exist_ok=True)
                with partial.open("wb") as plain:
                    plain.writelines(decompressed(packed, 1 << 20))
                partial.replace(self.data)
            except OSError as error:
                if error.filename == packed.name:
                    raise
                raise TriageError(  # the home's fault, so no reason to pass over the mailbox
                    f"Cannot unpack {self.folder.path} into {partial.parent}: {error.strerror}."
                ) from None
            finally:
                partial.unlink(missing_ok=True)

    def _drop_from(self, start: int) -> None:
        self.index.drop_from(self.id, start)
        self._complete = False

    def _mark(self, *, complete: bool) -> None:
        self.index.mark_read(self.id, self.stamp, complete=complete)
        self._old_stamp, self._complete = self.stamp, complete
