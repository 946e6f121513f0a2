"""The cache's unpacked copy of an archive or a compressed mbox, read while it is written.

It is a directory of numbered mbox files. A list of contents, written last, shows that it is whole.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from mailtriage.errors import TriageError
from mailtriage.mail import archives, mbox
from mailtriage.mail.compression import DamagedError, decompressed
from mailtriage.mail.copies import Location
from mailtriage.mail.files import Kind, open_quietly
from mailtriage.mail.folder import Folder
from mailtriage.mail.members import Unread, is_mbox, may_hold_mail, place_prefix

MB = 1024 * 1024
MOST_GROWTH = 200  # times its packed size; real mail stays under 20
MOST_GROWTH_SKIPPED = 2000  # for members that are not written; gzip cannot pass 1,032
ANY_GROWTH = 64 * MB  # so much is unpacked whatever its packed size
DISK_RESERVE = 64 * MB  # left free, so that labels can still be saved
PAUSE_BYTES = 4 * MB  # skipped between two chances for the caller to do other work
PAUSE_MEMBERS = 200


class OversizedError(DamagedError):
    """It unpacks to far more than any mail does."""


def remove_unpacked(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)


class Unpacked:
    def __init__(self, folder: Folder, directory: Path) -> None:
        self.folder, self.directory = folder, directory
        self.prefixes: dict[str, str] = {}  # of the copies in each file, for their Gmail labels
        self.unread: Counter[int] = Counter()  # members that are only counted, by `Unread`
        self._contents = directory / "contents.json"
        self._written = self._packed = self._skipped = 0

    def is_whole(self) -> bool:
        return self._contents.exists()

    def locations(self) -> Iterator[Location | None]:
        """Of every message, each as soon as it can be read. None is a pause between messages."""
        if self.is_whole():
            self.prefixes, unread = json.loads(self._contents.read_bytes())
            self.unread = Counter(dict(unread))
            for name in self.prefixes:
                with open_quietly(self.directory / name) as file:
                    yield from (Location(name, *span) for span in mbox.spans(file))
            return
        with self._writing():
            self.directory.parent.mkdir(mode=0o700, exist_ok=True)
            self.directory.mkdir(mode=0o700, exist_ok=True)
        with open_quietly(self.folder.path) as packed:
            if self.folder.kind is Kind.ARCHIVE:
                yield from self._unpack_archive(packed)
            else:
                yield from self._unpack_mbox("", self._stream(packed))
        with self._writing():
            partial = self._contents.with_suffix(".partial")
            partial.write_text(json.dumps([self.prefixes, list(self.unread.items())]))
            partial.replace(self._contents)

    def _stream(self, packed: BinaryIO) -> Iterator[bytes]:
        size = os.fstat(packed.fileno()).st_size
        for block in decompressed(packed, archives.BLOCK):
            self._count_written(len(block), packed.tell())
            if self._written > ANY_GROWTH:
                # It does not say its size. The rest may be packed less well, so expect half.
                self._need_room((size - self._packed) * self._written // self._packed // 2)
            yield block

    def _unpack_archive(self, packed: BinaryIO) -> Iterator[Location | None]:
        size = os.fstat(packed.fileno()).st_size
        with closing(archives.members(packed)) as members:
            for count, member in enumerate(members, 1):
                before = packed.tell()
                start = next(member.blocks, b"")
                if is_mbox(start):
                    blocks: Iterator[bytes] = chain([start], member.blocks)
                    if member.packed_size is None:
                        blocks = self._measured(blocks, packed, before)
                    else:  # members of a zip may overlap, so their sizes can add up to any
                        self._count_written(
                            member.size, min(self._packed + member.packed_size, size)
                        )
                    self._need_room(member.size - self._left_by_earlier_try())
                    yield from self._unpack_mbox(place_prefix(member.name, start), blocks)
                    continue
                if member.unread or may_hold_mail(member.name, start):
                    self.unread[member.unread or Unread.OTHER_MAIL] += 1
                if member.packed_size is None:
                    yield from self._skip(chain([start], member.blocks), packed)
                if count % PAUSE_MEMBERS == 0:
                    yield None
        if not self.prefixes and not self.unread:
            self.unread[Unread.NO_MAIL] = 1

    def _measured(self, blocks: Iterator[bytes], packed: BinaryIO, start: int) -> Iterator[bytes]:
        earlier = self._packed
        for block in blocks:
            self._count_written(len(block), earlier + packed.tell() - start)
            yield block

    def _skip(self, blocks: Iterator[bytes], packed: BinaryIO) -> Iterator[None]:
        for block in blocks:
            self._skipped += len(block)
            self._check_growth(self._skipped, packed.tell(), MOST_GROWTH_SKIPPED)
            if self._skipped % PAUSE_BYTES < len(block):
                yield None

    def _unpack_mbox(self, prefix: str, blocks: Iterator[bytes]) -> Iterator[Location]:
        name = str(len(self.prefixes))
        self.prefixes[name] = prefix
        # What an interrupted try left is written over with the same bytes, and never cut off:
        # the app may be showing a message from it.
        with self._writing():
            (self.directory / name).touch(mode=0o600)
            file = (self.directory / name).open("r+b", buffering=0)
        with file:
            growing = _GrowingFile(file, self._appended(file, blocks))
            yield from (Location(name, *span) for span in mbox.spans_of_growing(growing))

    def _appended(self, file: BinaryIO, blocks: Iterator[bytes]) -> Iterator[int]:
        """Writes a block at each step, and gives the size so far."""
        size = 0
        for block in blocks:
            self._need_room(len(block))
            with self._writing():
                file.seek(size)
                size += len(block)
                while block:
                    block = block[file.write(block) :]
            yield size
        with self._writing():
            os.fsync(file.fileno())  # or a crash could leave the list of contents without it

    def _left_by_earlier_try(self) -> int:
        path = self.directory / str(len(self.prefixes))
        return path.stat().st_size if path.exists() else 0

    def _count_written(self, more: int, packed_so_far: int) -> None:
        self._written, self._packed = self._written + more, packed_so_far
        self._check_growth(self._written, self._packed, MOST_GROWTH)

    def _check_growth(self, unpacked: int, packed: int, most: int) -> None:
        if unpacked > max(ANY_GROWTH, most * packed):
            problem = f"it unpacks to over {most:,} times its size. If you trust it, unpack it"
            raise OversizedError(0, problem, str(self.folder.path))

    def _need_room(self, size: int) -> None:
        free = shutil.disk_usage(self.directory).free
        if size + DISK_RESERVE > free:
            raise self._cannot_unpack(
                f"it needs at least {(size + DISK_RESERVE) // MB + 1:,} MB more, and "
                f"{free // MB:,} MB are free. Make room, or set MAILTRIAGE_HOME to a larger disk"
            )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:  # another program has emptied the cache
            raise
        except OSError as error:
            raise self._cannot_unpack(error.strerror) from None

    def _cannot_unpack(self, why: str | None) -> TriageError:
        """The home's fault, so no reason to pass over the mailbox."""
        return TriageError(f"Cannot unpack {self.folder.path} into {self.directory.parent}: {why}.")


class _GrowingFile:
    """A file that is unpacked as far as it is read."""

    def __init__(self, file: BinaryIO, sizes: Iterator[int]) -> None:
        self._file, self._sizes = file, sizes
        self._size = self._position = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_END:
            self._size = max(self._sizes, default=self._size)
            offset += self._size
        self._position = offset
        return offset

    def read(self, size: int, /) -> bytes:
        while self._size < self._position + size and (grown := next(self._sizes, None)):
            self._size = grown
        self._file.seek(min(self._position, self._size))
        data = self._file.read(max(min(size, self._size - self._position), 0))
        self._position += len(data)
        return data
