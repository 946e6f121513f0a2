"""Opening a mailbox's files without a trace, and telling what they are by content."""

import gzip
import os
import zlib
from enum import Enum
from pathlib import Path
from typing import BinaryIO

from mailtriage.mail import emlx, mbox
from mailtriage.mail.headers import looks_like_mail

GZIP = b"\x1f\x8b"
SNIFF_BYTES = 16 * 1024


class Kind(Enum):
    MBOX = "mbox"
    GZIPPED_MBOX = "gzipped mbox"
    MAILDIR = "Maildir"
    MESSAGES = "message files"


_UNPACK = "Unpack it, then open what is inside"
_FOREIGN = {
    b"!BDN": ("an Outlook PST or OST file", "Convert it with `readpst -r`, then open the result"),
    b"\xd0\xcf\x11\xe0": (
        "an Outlook .msg or Office file",
        "Save mail as .eml or use `msgconvert`",
    ),
    b"\xcf\xad\x12\xfe": ("an Outlook Express file", "Convert it with `undbx`"),
    b"PK\x03\x04": ("a zip archive", _UNPACK),
    b"BZh": ("a bzip2 archive", _UNPACK),
    b"\xfd7zXZ": ("an xz archive", _UNPACK),
    b"\x28\xb5\x2f\xfd": ("a zstd archive", _UNPACK),
    b"7z\xbc\xaf": ("a 7-Zip archive", _UNPACK),
    b"Rar!": ("a RAR archive", _UNPACK),
    b"// <!-- <mdb:mork": ("a Thunderbird index", "Open the file of the same name without .msf"),
    b"\xff\xfe": ("UTF-16 text", "Save it as UTF-8, or export the mail again"),
    b"\xfe\xff": ("UTF-16 text", "Save it as UTF-8, or export the mail again"),
}


class NotMailError(Exception):
    def __init__(self, what: str, advice: str) -> None:
        super().__init__(what, advice)
        self.what, self.advice = what, advice


def open_quietly(path: str | Path) -> BinaryIO:
    """Open to read. Where it can be, the access time is left: mutt tells new mail by it."""

    def opener(name: str, flags: int) -> int:
        try:
            return os.open(name, flags | getattr(os, "O_NOATIME", 0))
        except PermissionError:  # only a file's owner may ask for that
            return os.open(name, flags)

    return open(path, "rb", opener=opener)


def sniff(path: str | Path) -> Kind:
    with open_quietly(path) as file:
        start = file.read(SNIFF_BYTES)
        packed = start.startswith(GZIP)
        if packed:
            file.seek(0)
            try:
                start = gzip.GzipFile(fileobj=file).read(SNIFF_BYTES)
            except (OSError, EOFError, zlib.error):
                raise NotMailError("a damaged gzip file", "Copy or download it again") from None
    if start[257:262] == b"ustar":
        raise NotMailError("a tar archive", _UNPACK)
    if mbox.starts_mbox(start):
        return Kind.GZIPPED_MBOX if packed else Kind.MBOX
    for magic, (what, advice) in _FOREIGN.items():
        if start.startswith(magic):
            raise NotMailError(what, advice)
    if looks_like_mail(emlx.unpack(start)[0]):
        return Kind.MESSAGES
    what = "not mail" if start.strip() else "empty"
    raise NotMailError(what, "Give a Maildir, an mbox, or .eml files")
