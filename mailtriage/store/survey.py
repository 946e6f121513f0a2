"""Comparing a folder on disk with the index, to find what is left to read."""

import gzip
import hashlib
import os
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mailtriage.errors import TriageError
from mailtriage.mail import mbox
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
from mailtriage.store.database import transaction
from mailtriage.store.index import Index


def stamp_of(folder: Folder) -> str:
    """Changes when mail comes or goes."""
    places = [folder.path / part for part in ("cur", "new") if folder.kind is Kind.MAILDIR]
    found = (path.stat() for path in places or [folder.path] if path.exists())
    return " ".join(f"{status.st_size} {status.st_mtime_ns} {status.st_ino}" for status in found)


class Survey:
    """One pass over one folder."""

    def __init__(self, index: Index, folder: Folder) -> None:
        self.index, self.folder = index, folder
        self.stamp = stamp_of(folder)
        self.dropped: set[int] = set()  # rows that lost a copy
        path = os.fsencode(folder.path)
        self.data = str(folder.path)
        if folder.kind is Kind.GZIPPED_MBOX:
            self.data = str(index.home.unpacked / hashlib.sha256(path).hexdigest()[:16])
        query = "SELECT id, stamp, complete, data FROM folders WHERE path = ?"
        known = index.db.execute(query, (path,)).fetchone()
        if not known or known[3] != os.fsencode(self.data):
            index.db.execute(
                "INSERT INTO folders (path, data) VALUES (?, ?) "
                "ON CONFLICT DO UPDATE SET data = excluded.data",
                (path, os.fsencode(self.data)),
            )
            known = index.db.execute(query, (path,)).fetchone()
        self.id: int = known[0]
        self._old_stamp: str = known[1]
        self._complete = bool(known[2])

    def unread(self) -> Iterator[Spot]:
        """Drop the copies that are gone or changed, and give the spots that the index lacks."""
        if self.folder.kind in (Kind.MAILDIR, Kind.MESSAGES):
            yield from self._unread_files()
            return
        if not self.stamp:  # removed since it was found
            self._drop("start >= ?", [(0,)])
            return
        changed = self.stamp != self._old_stamp
        if self.folder.kind is Kind.GZIPPED_MBOX and (changed or not Path(self.data).exists()):
            self._unpack()
        if changed or not self._complete:
            with open_quietly(self.data) as file:
                yield from self._unread_spans(file, changed)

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
        self._drop("file = ?", [(os.fsencode(name),) for name in known])
        yield from unread

    def _fingerprint(self, name: str) -> int:
        try:
            return file_fingerprint(os.stat(file_path(self.data, name)))  # noqa: PTH116
        except OSError:
            return -1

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
                self._drop("start >= ?", [(start,)])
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
                    self._drop("start = ?", [(start,)])
                yield Spot("", start, length)
        self._drop("start = ?", [(start,) for start in known if start >= resume])

    def _unpack(self) -> None:
        self.index.home.unpacked.mkdir(mode=0o700, exist_ok=True)
        partial = Path(self.data + ".partial")
        try:
            with open_quietly(self.folder.path) as packed, partial.open("wb") as plain:
                shutil.copyfileobj(gzip.GzipFile(fileobj=packed), plain, 1 << 20)
            partial.replace(self.data)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise TriageError(f"{self.folder.path} is a damaged or unfinished gzip file.") from None
        finally:
            partial.unlink(missing_ok=True)

    def _drop(self, condition: str, values: list[tuple[object]]) -> None:
        if values:
            with transaction(self.index.db):
                for value in values:
                    where = f"FROM copies WHERE folder = {self.id} AND {condition}"
                    self.dropped.update(
                        row for (row,) in self.index.db.execute(f"SELECT row {where}", value)
                    )
                    self.index.db.execute(f"DELETE {where}", value)

    def _mark(self, *, complete: bool) -> None:
        self.index.db.execute(
            "UPDATE folders SET stamp = ?, complete = ? WHERE id = ?",
            (self.stamp, complete, self.id),
        )
        self._old_stamp, self._complete = self.stamp, complete
