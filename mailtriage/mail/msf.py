"""What only Thunderbird's `.msf` index says of an mbox: which mail is read, flagged or deleted.

Deleted mail is mostly just taken off the index's list. But mail is also missing from that list when
it is new, or while the index is being rebuilt. So there must be other evidence too.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mailtriage.mail import mbox, mork
from mailtriage.mail.copies import READ_LIMIT, State, state_in_msf
from mailtriage.mail.files import open_quietly
from mailtriage.mail.headers import split

HEAD_BYTES = 32 * 1024  # read to find a Message-ID; modern headers reach 10 KB
SAMPLE = 20  # listed messages that are compared with the mbox
SETTLING = 2.0  # seconds; some disks keep times no finer, and a message is stored, then listed

_MESSAGES = b"ns:msg:db:row:scope:msgs:all", 1
_AWAITED = b"ns:msg:db:row:scope:pending:all", 1  # moved here, and not yet seen on the server
_FOLDER = b"ns:msg:db:row:scope:dbfolderinfo:all", 1
_COLUMNS = frozenset(
    b"message-id storeToken size offlineMsgSize flags numMsgs expungedBytes".split()
)
_BARE_ID = re.compile(rb"[^\s<>()]+")


class _Listed(NamedTuple):
    message_id: bytes  # empty if it has none
    start: int | None  # None until it is downloaded
    size: int
    state: int

    @property
    def is_deleted(self) -> bool:
        return bool(self.state & State.DELETED_IN_MSF.value)


class _Msf(NamedTuple):
    listed: list[_Listed]
    live_ids: set[bytes]
    deleted_bytes: int  # since it last compacted; too high where mail was moved in
    written: float


class _Gone(NamedTuple):
    start: int
    message_id: bytes
    size: int  # without separator and quoting, as Thunderbird counts it


def msf_of(path: str | Path) -> Path:
    return Path(f"{path}.msf")


def states_by_start(path: Path, lengths: Mapping[int, int]) -> dict[int, int]:
    """Of the mbox's messages, whose `lengths` are by their start.

    Mail that the index says nothing of counts as unread. An IMAP folder's headers call it all read.
    """
    states = dict.fromkeys(lengths, State.UNSEEN.value)
    with suppress(OSError, ValueError, mork.MorkError), open_quietly(path) as file:
        msf = _read(msf_of(path))
        stored = {row.start: row for row in msf.listed if row.start is not None}
        if _fits(stored, file, lengths) and msf.deleted_bytes <= 2 * sum(lengths.values()):
            gone = _taken_off_the_list(msf, stored, file, lengths)
            states |= dict.fromkeys(gone, State.DELETED_IN_MSF.value)
            states |= {start: row.state for start, row in stored.items()}
    return states


def _taken_off_the_list(
    msf: _Msf, stored: Mapping[int, _Listed], file: BinaryIO, lengths: Mapping[int, int]
) -> list[int]:
    gone = []
    for start in _unlisted(stored, lengths):
        message_id = _message_id(file, start, lengths[start])
        if message_id not in msf.live_ids:  # some mail is downloaded twice, and all after a repair
            size = len(_message(file, start, min(lengths[start], READ_LIMIT)))
            gone.append(_Gone(start, message_id, size))
    last_start = max(stored, default=0)
    older = [span for span in gone if span.start < last_start]
    status = os.fstat(file.fileno())
    # An older mbox that is put in this one's place keeps its mtime, but not its ctime.
    knows_the_end = msf.written > max(status.st_mtime, status.st_ctime) + SETTLING
    for found in (gone, older) if knows_the_end else (older,):
        if _total_size(found) <= msf.deleted_bytes:
            return [span.start for span in found]
    return []


def _read(path: Path) -> _Msf:
    with open_quietly(path) as file:
        status = os.fstat(file.fileno())  # first, so that the content is at least this new
        data = file.read(min(status.st_size, mork.SIZE_LIMIT + 1))
    tables = mork.read_tables(data, _COLUMNS)
    (folder,) = tables.get(_FOLDER, [])
    listed = [*map(_listed, tables.get(_MESSAGES, []))]
    if _MESSAGES not in tables or len(listed) < _number(folder, b"numMsgs"):
        raise mork.MorkError
    live = (row for row in listed if not row.is_deleted)
    # Of those with no Message-ID, one that is not yet placed could be any that has none.
    live_ids = {row.message_id for row in live if row.message_id or row.start is None}
    live_ids.update(_listed(row).message_id for row in tables.get(_AWAITED, []))
    return _Msf(listed, live_ids, _number(folder, b"expungedBytes"), status.st_mtime)


def _listed(row: mork.Row) -> _Listed:
    message_id, token = row.get(b"message-id", b""), row.get(b"storeToken")
    return _Listed(
        b"" if message_id.startswith(b"md5:") else _bare(message_id),  # it makes those up
        int(token) if token else None,
        max(_number(row, b"offlineMsgSize"), _number(row, b"size")),
        state_in_msf(_number(row, b"flags")),
    )


def _fits(stored: Mapping[int, _Listed], file: BinaryIO, lengths: Mapping[int, int]) -> bool:
    """Whether the index is of this mbox, as it is now."""
    if not stored.keys() <= lengths.keys():
        return False
    starts = sorted(stored, reverse=True)
    checked = starts[:: len(starts) // SAMPLE + 1] + [s for s in starts if stored[s].is_deleted]
    return all(_message_id(file, s, lengths[s]) == stored[s].message_id for s in checked)


def _unlisted(stored: Mapping[int, _Listed], lengths: Mapping[int, int]) -> Iterator[int]:
    end = 0
    for start in sorted(lengths):
        if start in stored:
            end = start + stored[start].size
        elif start >= end:  # or else Thunderbird takes it for a part of the last message
            yield start


def _message(file: BinaryIO, start: int, length: int) -> bytes:
    file.seek(start)
    return mbox.unpack(file.read(length))


def _message_id(file: BinaryIO, start: int, length: int) -> bytes:
    headers, _ = split(_message(file, start, min(length, HEAD_BYTES)))
    return _bare(headers.raw(b"message-id"))


def _total_size(spans: Sequence[_Gone]) -> int:
    """A message that was downloaded twice was deleted once."""
    return sum({span.message_id or span.start: span.size for span in spans}.values())


def _bare(message_id: bytes) -> bytes:
    found = _BARE_ID.search(message_id)
    return found[0] if found else b""


def _number(row: mork.Row, column: bytes) -> int:
    return int(row.get(column) or b"0", 16)
