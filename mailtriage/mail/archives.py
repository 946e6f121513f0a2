"""Going through the members of a zip or tar archive, in bounded memory and without writing."""

import io
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

from mailtriage.mail.compression import DamagedError, compression_of, decompressed
from mailtriage.mail.files import SNIFF_BYTES, ZIP_MAGICS
from mailtriage.mail.members import Unread

UNFINISHED = "a damaged or unfinished archive"
BLOCK = 256 * 1024
TAR_HEADER_BYTES = 4 * 1024 * 1024  # tarfile holds a header in memory, whatever size it claims
# zipfile unpacks the other methods with no bound on memory.
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP_ENCRYPTED, _ZIP_UTF_8 = 0x1, 0x800
_BAD_DATA = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    ValueError,
    NotImplementedError,
    RecursionError,
)


class Member(NamedTuple):
    name: str
    size: int
    blocks: Iterator[bytes]  # the first is long enough to tell what it is
    packed_size: int | None = None  # only a zip knows it, and only there can a member be skipped
    unread: Unread | None = None  # why it has no blocks


def members(file: BinaryIO) -> Generator[Member, None, None]:
    """The files in an archive. Each is good only until the next is taken."""
    file.seek(0)
    is_zip = file.read(4) in ZIP_MAGICS
    with _as_damage(file):
        yield from _in_zip(file) if is_zip else _in_tar(file)


@contextmanager
def _as_damage(file: BinaryIO) -> Iterator[None]:
    try:
        yield
    except _BAD_DATA as error:
        raise DamagedError(0, UNFINISHED, file.name) from error


def _in_zip(file: BinaryIO) -> Iterator[Member]:
    def blocks(info: zipfile.ZipInfo) -> Iterator[bytes]:
        with _as_damage(file):
            if info.header_offset < 0:
                raise zipfile.BadZipFile
            with archive.open(info) as content:
                yield content.read(SNIFF_BYTES)
                yield from iter(lambda: content.read(BLOCK), b"")

    with zipfile.ZipFile(file) as archive:
        # Likely mail comes first, so that it does not wait for a look at every photo.
        for info in sorted(archive.infolist(), key=lambda x: not x.filename.endswith(".mbox")):
            if info.filename.endswith("/"):
                continue
            unread = _why_closed(info)
            content = iter(()) if unread else blocks(info)
            yield Member(_zip_name(info), info.file_size, content, info.compress_size, unread)


def _why_closed(info: zipfile.ZipInfo) -> Unread | None:
    if stat.S_ISLNK(info.external_attr >> 16):
        return Unread.LINK
    if info.flag_bits & _ZIP_ENCRYPTED:
        return Unread.ENCRYPTED
    return None if info.compress_type in _ZIP_METHODS else Unread.OTHER_MAIL


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Many programs write UTF-8 without saying so."""
    if info.flag_bits & _ZIP_UTF_8:
        return info.filename
    try:
        return info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


class _TarStream(io.RawIOBase):
    """The unpacked bytes of a tar archive, of which only so many may be asked for."""

    def __init__(self, file: BinaryIO) -> None:
        file.seek(0)
        is_compressed = compression_of(file.read(SNIFF_BYTES))
        file.seek(0)
        plain = iter(lambda: file.read(BLOCK), b"")
        self._blocks = decompressed(file, BLOCK) if is_compressed else plain
        self.allowed = TAR_HEADER_BYTES

    def read(self, size: int = -1) -> bytes:
        """A whole block, whatever the size: tarfile keeps what it did not ask for."""
        block = next(self._blocks, b"")
        self.allowed -= len(block)
        if self.allowed < 0:
            raise tarfile.ReadError
        return block


def _in_tar(file: BinaryIO) -> Iterator[Member]:
    def blocks(info: tarfile.TarInfo) -> Iterator[bytes]:
        with _as_damage(file):
            content = archive.extractfile(info)
            assert content
            yield from iter(lambda: content.read(BLOCK), b"")

    stream = _TarStream(file)
    archive: Any  # the stubs leave out its position and its list of members
    with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8", errors="replace") as archive:
        while info := archive.next():
            archive.members.clear()  # it would keep every header
            if info.size < 0:
                raise tarfile.ReadError
            stream.allowed = info.size + TAR_HEADER_BYTES
            if info.issym() or info.islnk():
                yield Member(info.name, 0, iter(()), unread=Unread.LINK)
            elif info.issparse():
                yield Member(info.name, 0, iter(()), unread=Unread.OTHER_MAIL)
            elif info.isfile():
                yield Member(info.name, info.size, blocks(info))
            archive.fileobj.seek(archive.offset)
            stream.allowed = TAR_HEADER_BYTES
        # tarfile takes a bad or missing header for the end, and stops short of gzip's checksum.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise tarfile.ReadError
        while padding := archive.fileobj.read(BLOCK):
            if any(padding):
                raise tarfile.ReadError
