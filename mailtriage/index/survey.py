"""Comparing a folder on disk with the index, to find what is left to read."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from mailtriage.errors import TriageError
from mailtriage.index.database import Index
from mailtriage.index.unpacking import OversizedError, Unpacked, remove_unpacked
from mailtriage.mail import maildir, mbox
from mailtriage.mail.compression import DamagedError
from mailtriage.mail.copies import (
    FINGERPRINT_BYTES,
    Copy,
    Location,
    State,
    file_fingerprint,
    file_path,
    span_fingerprint,
)
from mailtriage.mail.files import UNPACKED_KINDS, Kind, open_quietly, stamp_of_path
from mailtriage.mail.folder import Folder
from mailtriage.mail.members import Unread
from mailtriage.mail.message import Message
from mailtriage.mail.msf import msf_of, states_by_start

_AND_MSF = " + "  # in a stamp, between the mbox's part and that of Thunderbird's index


def stamp_of(folder: Folder) -> str:
    """Changes when mail comes or goes. Empty for a folder that is gone."""
    places = [folder.path]
    if folder.kind is Kind.MAILDIR:
        places = [folder.path / "cur", folder.path / "new"]
    elif folder.kind is Kind.MESSAGES and folder.path.name in maildir.PARTS:
        places += maildir.directories_in(folder.path)
    stamp = " ".join(filter(None, map(stamp_of_path, places)))
    if stamp and folder.kind is Kind.MBOX and (of_msf := stamp_of_path(msf_of(folder.path))):
        return stamp + _AND_MSF + of_msf
    return stamp


def changed_among(
    index: Index, folders: Iterable[Folder], touched: Collection[Path]
) -> list[Folder]:
    """The touched folders, and those that the index does not hold whole as they are now."""
    stamps = {known.path: known.stamp for known in index.folders() if known.complete}
    return [f for f in folders if f.path in touched or stamps.get(f.path) != stamp_of(f)]


class Survey:
    """One pass over one folder."""

    def __init__(self, index: Index, folder: Folder, *, trusts_names: bool) -> None:
        self.index, self.folder = index, folder
        self._trusts_names = trusts_names and folder.kind is Kind.MAILDIR
        self.stamp = stamp_of(folder)
        path = os.fsencode(folder.path)
        self.data = str(folder.path)
        if folder.kind in UNPACKED_KINDS:
            self.data = str(index.home.unpacked / hashlib.sha256(path).hexdigest()[:16])
        self.unpacked = Unpacked(folder, Path(self.data))
        self._failure: OSError | TriageError | None = None
        known = index.register(folder.path, self.data, folder.kind)
        self.id, self._old_stamp, self._complete = known.number, known.stamp, known.complete

    def unread(self) -> Iterator[Location | None]:
        """Drop the copies that are gone or changed, and give the locations that the index lacks.

        None says that the next may be long in coming.
        """
        if self.folder.kind in (Kind.MAILDIR, Kind.MESSAGES):
            yield from self._unread_files()
        elif not self.stamp:  # removed since it was found
            self._drop_from(0)
        else:
            try:
                yield from self._unread_in_mbox()
            except (OSError, TriageError) as error:
                self._failure = error
                if self.folder.kind in UNPACKED_KINDS:
                    remove_unpacked(self.unpacked.directory)

    def finish(self) -> bool:
        """Record that all was read. False if the folder changed meanwhile."""
        if self._failure:  # dealt with only now, when no worker can add another copy
            self._drop_from(0)
            if isinstance(self._failure, FileNotFoundError):
                return False
            self._pass_over(self._failure)
        if (self._old_stamp, self._complete) != (self.stamp, True):
            if _AND_MSF in self.stamp:
                self._follow_msf()
            self._mark(complete=True)
        return stamp_of(self.folder) == self.stamp

    def _follow_msf(self) -> None:
        """Only after the mail, as a large one takes seconds that the first message cannot wait."""
        lengths = {start: length for start, length, _ in self.index.spans_in(self.id)}
        self.index.follow_msf(self.id, states_by_start(self.folder.path, lengths))

    def _unread_files(self) -> Iterator[Location]:
        known = {
            file: None if state & State.UNREADABLE.value else fingerprint
            for file, (fingerprint, state) in self.index.files_in(self.id).items()
        }
        unread = []
        for name in self.folder.list_files():
            old = known.get(name)
            if old is not None and (self._trusts_names or old == self._fingerprint(name)):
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

    def _unread_in_mbox(self) -> Iterator[Location | None]:
        changed = self.stamp.partition(_AND_MSF)[0] != self._old_stamp.partition(_AND_MSF)[0]
        is_refused = self._has(State.DAMAGED) or self._has(State.DAMAGED | Unread.OVERSIZED)
        if is_refused and not changed and not self.folder.named:
            return
        if self._has(State.UNREADABLE) or is_refused:
            self._drop_from(0)
        if self.folder.kind in UNPACKED_KINDS:
            yield from self._unread_packed(changed)
        elif self.stamp != self._old_stamp or not self._complete:
            with open_quietly(self.data) as file:
                yield from self._unread_spans(file, changed)

    def _unread_packed(self, changed: bool) -> Iterator[Location | None]:
        if not changed and self._complete and self.unpacked.is_whole():
            return
        known = self.index.places_in(self.id)
        if changed:
            self._drop_from(0)
            known.clear()
            remove_unpacked(self.unpacked.directory)
        self._mark(complete=False)
        for location in self.unpacked.locations():
            if location is None or location[:2] not in known:
                yield location
        only_counted = (
            Copy(Location(f"unread {why}", number, 0), Message(b""), State.NOT_MAIL | why, 0)
            for why, count in self.unpacked.unread.items()
            for number in range(count)
        )
        self.index.add_copies(self.id, only_counted)

    def _pass_over(self, error: OSError | TriageError) -> None:
        """Put one entry in place of the mbox's messages, so that it is counted as skipped."""
        if isinstance(error, TriageError):
            raise error
        if self.folder.named:
            raise TriageError(f"Cannot read {self.folder.path}: {error.strerror}.") from None
        state: int = State.DAMAGED if isinstance(error, DamagedError) else State.UNREADABLE
        if isinstance(error, OversizedError):
            state |= Unread.OVERSIZED
        self.index.add_copies(self.id, [Copy(Location("", 0, 0), Message(b""), state, 0)])

    def _has(self, failure: int) -> bool:
        return self.index.has_copy_in_state(self.id, failure)

    def _unread_spans(self, file: BinaryIO, changed: bool) -> Iterator[Location]:
        # Only growth can be an append. Anything else is read again, though not parsed again.
        old_size = int(self._old_stamp.partition(" ")[0] or 0)
        trusted = not changed or int(self.stamp.partition(" ")[0] or 0) > old_size
        if _AND_MSF in self._old_stamp and _AND_MSF not in self.stamp:
            trusted = False  # the copies must lose the flags that the `.msf` gave them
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

    def _drop_from(self, start: int) -> None:
        self.index.drop_from(self.id, start)
        self._complete = False

    def _mark(self, *, complete: bool) -> None:
        self.index.mark_read(self.id, self.stamp, complete=complete)
        self._old_stamp, self._complete = self.stamp, complete
