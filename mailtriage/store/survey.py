"""Comparing a folder on disk with the index, to find what is left to read."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from mailtriage.errors import TriageError
from mailtriage.mail import maildir, mbox
from mailtriage.mail.compression import DamagedError, decompressed
from mailtriage.mail.copies import (
    FINGERPRINT_BYTES,
    Spot,
    State,
    file_fingerprint,
    file_path,
    span_fingerprint,
)
from mailtriage.mail.files import Kind, open_quietly
from mailtriage.mail.sources import Folder
from mailtriage.store.index import Found, Index


def stamp_of(folder: Folder) -> str:
    """Changes when mail comes or goes. Empty for a folder that is gone."""
    places = [folder.path]
    if folder.kind is Kind.MAILDIR:
        places = [folder.path / "cur", folder.path / "new"]
    elif folder.kind is Kind.MESSAGES and folder.path.name in maildir.PARTS:
        places += maildir.directories_in(folder.path)
    return " ".join(filter(None, map(_stamp_of_path, places)))


def _stamp_of_path(path: Path) -> str:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError:
        return "0 unreadable"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


class Survey:
    """One pass over one folder."""

    def __init__(self, index: Index, folder: Folder) -> None:
        self.index, self.folder = index, folder
        self.stamp = stamp_of(folder)
        path = os.fsencode(folder.path)
        self.data = str(folder.path)
        if folder.kind is Kind.COMPRESSED_MBOX:
            self.data = str(index.home.unpacked / hashlib.sha256(path).hexdigest()[:16])
        source = (os.fsencode(self.data), folder.kind.value)
        query = "SELECT id, stamp, complete, data, kind FROM folders WHERE path = ?"
        known = index.db.execute(query, (path,)).fetchone()
        if not known or known[3:] != source:
            index.db.execute(
                "INSERT INTO folders (path, data, kind) VALUES (?, ?, ?) "
                "ON CONFLICT (path) DO UPDATE SET data = excluded.data, kind = excluded.kind",
                (path, *source),
            )
            known = index.db.execute(query, (path,)).fetchone()
        self.id: int = known[0]
        self._old_stamp: str = known[1]
        self._complete = bool(known[2])

    def unread(self) -> Iterator[Spot]:
        """Drop the copies that are gone or changed, and give the spots that the index lacks."""
        if self.folder.kind in (Kind.MAILDIR, Kind.MESSAGES):
            yield from self._unread_files()
        elif not self.stamp:  # removed since it was found
            self._drop("start >= ?", [0])
        else:
            try:
                yield from self._unread_in_mbox()
            except FileNotFoundError:
                self._drop("start >= ?", [0])
            except OSError as error:
                self._pass_over(error)

    def finish(self) -> bool:
        """Record that all was read. False if the folder changed meanwhile."""
        if (self._old_stamp, self._complete) != (self.stamp, True):
            self._mark(complete=True)
        return stamp_of(self.folder) == self.stamp

    def _unread_files(self) -> Iterator[Spot]:
        query = "SELECT file, fingerprint, state FROM copies WHERE folder = ?"
        known = {
            os.fsdecode(file): None if state & State.UNREADABLE.value else fingerprint
            for file, fingerprint, state in self.index.db.execute(query, (self.id,))
        }
        unread = []
        for name in self.folder.list_files():
            if name in known and known[name] == self._fingerprint(name):
                del known[name]
            else:
                unread.append(Spot(name))
        self._drop("file = ?", [os.fsencode(name) for name in known])
        yield from unread

    def _fingerprint(self, name: str) -> int:
        try:
            return file_fingerprint(os.stat(file_path(self.data, name)))  # noqa: PTH116
        except OSError:
            return -1

    def _unread_in_mbox(self) -> Iterator[Spot]:
        changed = self.stamp != self._old_stamp
        if self._has(State.DAMAGED) and not changed and not self.folder.named:
            return
        for failure in filter(self._has, (State.UNREADABLE, State.DAMAGED)):
            self._drop("state = ?", [failure.value])
        if self.folder.kind is Kind.COMPRESSED_MBOX and (changed or not Path(self.data).exists()):
            self._unpack()
        if changed or not self._complete:
            with open_quietly(self.data) as file:
                yield from self._unread_spans(file, changed)

    def _pass_over(self, error: OSError) -> None:
        """Put one entry in place of the mbox's messages, so that it is counted as skipped."""
        if self.folder.named:
            raise TriageError(f"Cannot read {self.folder.path}: {error.strerror}.") from None
        self._drop("start >= ?", [0])
        state = State.DAMAGED if isinstance(error, DamagedError) else State.UNREADABLE
        self.index.add([], self.id, [Found(Spot("", 0, 0), 0, b"", state.value, "")])
        if self.folder.kind is Kind.COMPRESSED_MBOX:
            Path(self.data).unlink(missing_ok=True)

    def _has(self, failure: State) -> bool:
        query = "SELECT 1 FROM copies WHERE folder = ? AND gmail_labels = '' AND state = ? LIMIT 1"
        return bool(self.index.db.execute(query, (self.id, failure.value)).fetchall())

    def _unread_spans(self, file: BinaryIO, changed: bool) -> Iterator[Spot]:
        query = "SELECT start, length, fingerprint FROM copies WHERE folder = ? ORDER BY start"
        # Only growth can be an append. Anything else is read again, though not parsed again.
        old_size = int(self._old_stamp.partition(" ")[0] or 0)
        trusted = not changed or int(self.stamp.partition(" ")[0] or 0) > old_size
        known: dict[int, int] = {}
        resume = end = 0
        for start, length, fingerprint in self.index.db.execute(query, (self.id,)).fetchall():
            if changed and trusted:
                file.seek(start)
                trusted = span_fingerprint(file.read(min(length, FINGERPRINT_BYTES))) == fingerprint
            if not trusted:
                self._drop("start >= ?", [start])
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
                    self._drop("start = ?", [start])
                yield Spot("", start, length)
        self._drop("start = ?", [start for start in known if start >= resume])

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

    def _drop(self, condition: str, values: Sequence[object]) -> None:
        if values:
            self.index.drop_copies(self.id, condition, values)
            self._complete = False

    def _mark(self, *, complete: bool) -> None:
        self.index.db.execute(
            "UPDATE folders SET stamp = ?, complete = ? WHERE id = ?",
            (self.stamp, complete, self.id),
        )
        self._old_stamp, self._complete = self.stamp, complete
