"""Opening a mailbox's files without a trace, and telling what they are by content."""

import os
import re
import stat
from enum import Enum
from pathlib import Path
from typing import BinaryIO

from mailtriage.mail import emlx, mbox
from mailtriage.mail.compression import DamagedError, compression_of, decompressed
from mailtriage.mail.headers import KNOWN_FIELD, looks_like_mail

SNIFF_BYTES = 16 * 1024
BINARY_PROBE = 512  # random bytes this many all but surely hold a control character


class Kind(Enum):
    MBOX = "mbox"
    COMPRESSED_MBOX = "compressed mbox"
    ARCHIVE = "archive"
    MAILDIR = "Maildir"
    MESSAGES = "message files"


UNPACKED_KINDS = (Kind.COMPRESSED_MBOX, Kind.ARCHIVE)  # read from a copy in the cache
ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")  # the second starts an empty one
NOT_MAIL, EMPTY = "not mail", "empty"  # what a file is, in a `NotMailError`

_UNPACK = "Unpack it, then open what is inside"
_DECRYPT = "Decrypt it, then open the result"
_FROM_DOVECOT = "Fetch the mail over IMAP, then open that copy"
_FOREIGN = {
    b"!BDN": ("an Outlook PST or OST file", "Convert it with `readpst -r`, then open the result"),
    b"\xd0\xcf\x11\xe0": (
        "an Outlook .msg or Office file",
        "Save mail as .eml or use `msgconvert`",
    ),
    b"\xcf\xad\x12\xfe": ("an Outlook Express file", "Convert it with `undbx`"),
    b"PK\x03\x04": ("a zip archive", _UNPACK),
    b"\x04\x22\x4d\x18": ("an lz4 archive", _UNPACK),
    b"Dovecot-LZ4": ("in Dovecot's lz4 format", _FROM_DOVECOT),
    b"CRYPTED\x03\x07": ("encrypted by Dovecot", _FROM_DOVECOT),
    b"-----BEGIN PGP MESSAGE": ("encrypted", _DECRYPT),
    b"-----BEGIN AGE ENCRYPTED": ("encrypted", _DECRYPT),
    b"age-encryption.org/": ("encrypted", _DECRYPT),
    b"7z\xbc\xaf": ("a 7-Zip archive", _UNPACK),
    b"Rar!": ("a RAR archive", _UNPACK),
    b"\xff\xfe": ("UTF-16 text", "Save it as UTF-8, or export the mail again"),
    b"\xfe\xff": ("UTF-16 text", "Save it as UTF-8, or export the mail again"),
}
_MAGICS = tuple(_FOREIGN)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")  # ISO-2022 text has escapes
# Without O_NONBLOCK, opening a named pipe waits for a writer.
_NO_WAIT = getattr(os, "O_NONBLOCK", 0)


class NotMailError(Exception):
    """`what` completes "The file is …". `may_hide_mail` if mail could be got out of it."""

    def __init__(self, what: str, advice: str, *, may_hide_mail: bool = True) -> None:
        super().__init__(what, advice)
        self.what, self.advice, self.may_hide_mail = what, advice, may_hide_mail


class ArchiveError(NotMailError):
    """A zip or tar archive: no mail itself, though its members may be."""


def open_quietly(path: str | Path) -> BinaryIO:
    """Open to read, leaving the access time alone if possible: mutt tells new mail by it."""

    def opener(name: str, flags: int) -> int:
        try:
            descriptor = os.open(name, flags | _NO_WAIT | getattr(os, "O_NOATIME", 0))
        except PermissionError:  # only a file's owner may ask for that
            descriptor = os.open(name, flags | _NO_WAIT)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(0, "not a file", name)
        return descriptor

    return open(path, "rb", opener=opener)


def _start_of(path: str | Path) -> tuple[bytes, str]:
    """The start of a file's content, and the method that it is compressed by, if any."""
    with open_quietly(path) as file:
        start = file.read(SNIFF_BYTES)
        if method := compression_of(start):
            try:
                start = next(decompressed(file, SNIFF_BYTES), b"")
            except DamagedError:
                raise NotMailError(
                    f"a damaged {method} file", "Copy or download it again"
                ) from None
    return start, method


def is_takeout(path: Path) -> bool:
    return mbox.is_from_takeout(_start_of(path)[0])


def sniff(path: str | Path) -> Kind:
    start, method = _start_of(path)
    if start.startswith(ZIP_MAGICS) and not method:
        raise ArchiveError("a zip archive", _UNPACK)
    kind = kind_of_content(start)
    return Kind.COMPRESSED_MBOX if method and kind is Kind.MBOX else kind


def kind_of_content(start: bytes) -> Kind:
    if start[257:262] == b"ustar":
        raise ArchiveError("a tar archive", _UNPACK)
    if mbox.starts_mbox(start):
        return Kind.MBOX
    for magic, (what, advice) in _FOREIGN.items():
        if start.startswith(magic):
            raise NotMailError(what, advice)
    if start.startswith(b"// <!-- <mdb:mork"):
        advice = "Open the file of the same name without .msf"
        raise NotMailError("a Thunderbird index", advice, may_hide_mail=False)
    raw, _ = emlx.unpack(start)
    if not is_binary(raw) and looks_like_mail(raw):
        return Kind.MESSAGES
    what = NOT_MAIL if start.strip() else EMPTY
    raise NotMailError(what, "Give a Maildir, an mbox, or .eml files", may_hide_mail=False)


def may_be_mail(path: str) -> bool:
    try:
        sniff(path)
    except NotMailError as error:
        return error.may_hide_mail
    except OSError:
        pass  # nothing shows that it is not
    return True


def is_binary(raw: bytes) -> bool:
    """Whether this is noise, and no message. Spam has stray control characters, but headers too."""
    if raw.startswith(_MAGICS):
        return True
    control = _CONTROL.search(raw, 0, BINARY_PROBE)
    if not control:
        return False
    if KNOWN_FIELD.match(raw) or b"\n" in raw[: control.start()]:
        return not looks_like_mail(raw[:SNIFF_BYTES])
    return True


def stamp_of_path(path: Path) -> str:
    """Changes when a file does, or the list of a directory. Empty if there is none."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError:
        return "0 unreadable"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"
