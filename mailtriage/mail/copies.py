"""One copy of a message in a folder: where it lies, and what the mail client says of it."""

import csv
import io
import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntFlag
from functools import lru_cache
from pathlib import PurePath
from typing import BinaryIO, NamedTuple

from mailtriage.mail import emlx, maildir, mbox, proton, special_names
from mailtriage.mail.compression import DamagedError, compression_of, decompressed
from mailtriage.mail.files import Kind, is_binary, open_quietly
from mailtriage.mail.headers import Headers, looks_like_mail
from mailtriage.mail.message import SIZE_LIMIT, Message

WHOLE_FILE = -1
READ_LIMIT = SIZE_LIMIT + 1024 * 1024  # so that a longer message is still over it once unquoted
FINGERPRINT_BYTES = 1024  # clients rewrite their state in place, at the top of a message


class State(IntFlag):
    ANSWERED = 1
    FLAGGED = 2
    DRAFT = 4
    DELETED = 8
    BOOKKEEPING = 16
    EMPTY = 32
    NOT_MAIL = 64
    UNREADABLE = 128  # tried again each time, as its permissions may change
    DAMAGED = 256
    BINARY = 512
    HIDDEN = 1024
    UNSEEN = 2048  # the person has not read it
    DELETED_IN_MSF = 4096  # apart from DELETED, as it can come and go while the copy stays the same
    LISTED_IN_MSF = 8192


# What a `.msf` decides for any copy, and for one that it lists.
MSF_FLAGS = int(State.UNSEEN | State.DELETED_IN_MSF | State.LISTED_IN_MSF)
LISTED_FLAGS = MSF_FLAGS | int(State.ANSWERED | State.FLAGGED)
ANY_DELETION = int(State.DELETED | State.DELETED_IN_MSF)

# Any other state says that there is no message.
CLIENT_FLAGS = LISTED_FLAGS | int(State.DRAFT | State.DELETED)


class Location(NamedTuple):
    file: str  # relative to the folder; empty when the folder is one file
    start: int = 0
    length: int = WHOLE_FILE


@dataclass(frozen=True)
class Copy:
    location: Location
    message: Message
    state: int  # of State
    fingerprint: int  # changes when the copy does
    gmail_labels: str = ""  # or Proton's, written the same way

    @property
    def is_message(self) -> bool:
        return not self.state & ~CLIENT_FLAGS


_LETTERS = {"R": State.ANSWERED, "F": State.FLAGGED, "D": State.DRAFT, "T": State.DELETED}
_X_STATUS = {"A": State.ANSWERED, "F": State.FLAGGED, "T": State.DRAFT, "D": State.DELETED}
_MOZILLA_FIELDS = (b"x-mozilla-status", b"x-mozilla-status2")
_MOZILLA = {0x02: State.ANSWERED, 0x04: State.FLAGGED, 0x08: State.DELETED}
_MOZILLA_IMAP_DELETED = 0x200000  # in X-Mozilla-Status2
_APPLE = {0x02: State.DELETED, 0x04: State.ANSWERED, 0x10: State.FLAGGED, 0x40: State.DRAFT}
_SEEN = 0x01  # for Mozilla and Apple alike
_GMAIL_UNREAD = frozenset(name.strip() for name in special_names.UNREAD.split(","))
_BOOKKEEPING = b"DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA"


def file_path(folder: str, file: str) -> str:
    return f"{folder}/{file}" if file else folder


def file_fingerprint(status: os.stat_result) -> int:
    return zlib.crc32(b"%d %d" % (status.st_size, status.st_mtime_ns))


def span_fingerprint(span: bytes) -> int:
    return zlib.crc32(span[:FINGERPRINT_BYTES])


def gmail_folders(labels: str) -> list[str]:
    return [label.strip() for label in next(csv.reader([labels], skipinitialspace=True))]


def letter_state(name: str) -> int:
    return sum({_LETTERS.get(letter, 0) for letter in maildir.flag_letters(name)})


def read_copy(folder: str, location: Location, limit: int = READ_LIMIT) -> Copy:
    path = file_path(folder, location.file)
    with open_quietly(path) as file:
        if location.length == WHOLE_FILE:
            return _read_whole(file, path, location, limit)
        return read_span(file, location, limit)


def read_file(folder: str, name: str, kind: Kind) -> Iterator[Copy]:
    """The copies in one listed file: one, unless it turns out to be an mbox."""
    path = file_path(folder, name)
    with open_quietly(path) as file:
        try:
            copy = _read_whole(file, path, Location(name), READ_LIMIT)
        except DamagedError:
            fingerprint = file_fingerprint(os.fstat(file.fileno()))
            yield Copy(Location(name), Message(b""), State.DAMAGED, fingerprint)
            return
        raw = copy.message.raw
        if kind is Kind.MAILDIR and "/." in name:  # its readers must ignore such a file
            yield replace(copy, state=State.HIDDEN)
        elif is_binary(raw):
            yield replace(copy, state=State.BINARY)
        elif kind is Kind.MAILDIR or copy.state & State.EMPTY:
            yield copy
        elif b"\nFrom " in raw and mbox.starts_mbox(raw) and len(list(mbox.spans(file))) > 1:
            for span in mbox.spans(file):
                yield replace(read_span(file, Location(name, *span)), fingerprint=copy.fingerprint)
        elif not name or name.lower().endswith(".eml") or looks_like_mail(raw[:16384]):
            yield copy
        else:
            yield replace(copy, state=State.NOT_MAIL)


def read_span(file: BinaryIO, location: Location, limit: int = READ_LIMIT) -> Copy:
    file.seek(location.start)
    span = file.read(min(location.length, limit))
    message = Message(mbox.unpack(span), mbox.delivery_time(span))
    headers = message.headers
    state = _mozilla_state(headers) | _x_status_state(headers) | _empty_state(message.raw)
    if headers.raw(b"subject") == _BOOKKEEPING and location.start < 8:
        state |= State.BOOKKEEPING
    labels = ""
    if mbox.is_from_takeout(span) or _added_on_arrival(headers, b"x-gmail-labels"):
        labels = headers.text(b"x-gmail-labels")
    if _is_unseen(headers, labels, by_default=b"R" not in headers.raw(b"status")):
        state |= State.UNSEEN
    return Copy(location, message, state, span_fingerprint(span), labels)


def _read_whole(file: BinaryIO, path: str, location: Location, limit: int) -> Copy:
    status = os.fstat(file.fileno())
    data = file.read(min(status.st_size, limit))
    if compression_of(data):  # Dovecot can store messages so
        data = _decompress(file, min(limit, READ_LIMIT))
    raw, properties = emlx.unpack(data)
    name = location.file.rpartition("/")[2]
    delivered = (
        mbox.delivery_time(raw) or properties.get(b"date-received") or maildir.delivery_time(name)
    )
    message = Message(raw, delivered)
    state = letter_state(name) | _empty_state(raw)
    if bits := properties.get(b"flags"):
        state |= sum(flag for bit, flag in _APPLE.items() if bits & bit)
    elif _has_mozilla_state(path, message.headers):
        state |= _mozilla_state(message.headers)
    labels = _labels(path, message.headers)
    if b"flags" in properties:
        is_unseen = not properties[b"flags"] & _SEEN
    elif maildir.INFO.search(name) or location.file.startswith("new/"):
        is_unseen = "S" not in maildir.flag_letters(name)
    else:
        is_unseen = _is_unseen(message.headers, labels, by_default=False)
    if is_unseen:
        state |= State.UNSEEN
    return Copy(location, message, state, file_fingerprint(status), labels)


def _empty_state(raw: bytes) -> int:
    return State.EMPTY if not raw or raw.isspace() else 0


def _is_unseen(headers: Headers, labels: str, *, by_default: bool) -> bool:
    if labels:
        return not _GMAIL_UNREAD.isdisjoint(gmail_folders(labels.lower()))
    if bits := headers.raw(_MOZILLA_FIELDS[0]):
        return not _hexadecimal(bits) & _SEEN
    return by_default


def _decompress(file: BinaryIO, limit: int) -> bytes:
    data = bytearray()
    for block in decompressed(file, 256 * 1024):
        data += block
        if len(data) >= limit:
            break
    return bytes(data)


def _labels(path: str, headers: Headers) -> str:
    if folders := proton.folders_of(path):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(folders)
        return line.getvalue()
    return headers.text(b"x-gmail-labels") if _added_on_arrival(headers, b"x-gmail-labels") else ""


def _added_on_arrival(headers: Headers, name: bytes) -> bool:
    """Whether the header is there, and above every Received, where no sender can put one."""
    if name not in headers.fields:
        return False
    return next(field for field in headers.fields if field in (name, b"received")) == name


def _has_mozilla_state(path: str, headers: Headers) -> bool:
    """Thunderbird keeps a message's state in its headers, and a true Maildir in its file's name."""
    if not any(_added_on_arrival(headers, name) for name in _MOZILLA_FIELDS):
        return False
    file = PurePath(path)
    return file.parent.name != "new" and not maildir.INFO.search(file.name)


def _x_status_state(headers: Headers) -> int:
    letters = headers.raw(b"x-status").decode("latin-1")
    if not letters or len(letters) > len(_X_STATUS):  # a longer value is a word, and not flags
        return 0
    return sum(_X_STATUS.get(letter, 0) for letter in set(letters))


def _mozilla_state(headers: Headers) -> int:
    bits, more_bits = (_hexadecimal(headers.raw(name)) for name in _MOZILLA_FIELDS)
    state = _mozilla_flags(bits)
    return state | State.DELETED if more_bits & _MOZILLA_IMAP_DELETED else state


def _mozilla_flags(bits: int) -> int:
    return sum(flag for bit, flag in _MOZILLA.items() if bits & bit) if bits else 0


@lru_cache(256)
def state_in_msf(bits: int) -> int:
    """From the flags that Thunderbird's index has for a message."""
    state = _mozilla_flags(bits) | (0 if bits & _SEEN else State.UNSEEN)
    if state & State.DELETED or bits & _MOZILLA_IMAP_DELETED:
        return State.DELETED_IN_MSF.value
    return int(state | State.LISTED_IN_MSF)


def _hexadecimal(digits: bytes) -> int:
    try:
        return int(digits or b"0", 16)
    except ValueError:
        return 0
