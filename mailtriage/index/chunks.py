"""The unit of indexing: a few hundred locations of one folder, read and stored together."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import BinaryIO

from mailtriage.index.database import Index
from mailtriage.mail import mbox
from mailtriage.mail.copies import Copy, Location, State, file_path, read_file, read_span
from mailtriage.mail.files import UNPACKED_KINDS, Kind, open_quietly
from mailtriage.mail.message import Message
from mailtriage.store.home import Home


@dataclass(frozen=True)
class Chunk:
    folder: int
    data: str
    kind: Kind
    locations: list[tuple[str, int, int]]
    prefixes: Mapping[str, str]  # for the Gmail labels of the copies in each unpacked file


def index_chunk(index: Index, chunk: Chunk) -> int:
    """Gives the number of locations dealt with."""
    index.add_copies(chunk.folder, _copies(chunk))
    return len(chunk.locations)


def _copies(chunk: Chunk) -> Iterator[Copy]:
    locations = map(Location._make, chunk.locations)
    if chunk.kind is Kind.MBOX:
        yield from _mbox_copies(chunk.data, deque(locations))
        return
    if chunk.kind in UNPACKED_KINDS:
        for name, in_file in groupby(locations, lambda location: location.file):
            for copy in _mbox_copies(file_path(chunk.data, name), deque(in_file)):
                if copy.state != State.UNREADABLE:
                    yield replace(copy, gmail_labels=chunk.prefixes[name] + copy.gmail_labels)
                else:  # left as the survey looks for it, to try again
                    yield copy
        return
    for name, _, _ in chunk.locations:
        try:
            yield from read_file(chunk.data, name, chunk.kind)
        except OSError:
            # A file that another program has moved is found by the next pass.
            if not _has_vanished(file_path(chunk.data, name)):
                yield Copy(Location(name), Message(b""), State.UNREADABLE, 0)


def _mbox_copies(path: str, unread: deque[Location]) -> Iterator[Copy]:
    try:
        with open_quietly(path) as file:
            while unread:
                location = unread[0]
                # An mbox that was rewritten after it was scanned has its separators elsewhere.
                if _is_boundary(file, location.start):
                    copy = read_span(file, location)
                    if _is_boundary(file, location.start + location.length, or_end=True):
                        yield copy
                unread.popleft()
    except OSError:
        if not _has_vanished(path):
            for location in unread:
                yield Copy(location, Message(b""), State.UNREADABLE, 0)


def _has_vanished(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _is_boundary(file: BinaryIO, offset: int, *, or_end: bool = False) -> bool:
    file.seek(offset)
    found = file.read(8)
    return mbox.is_separator_start(found) or (or_end and not found)


def start_worker() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    gc.set_threshold(100_000)  # parsing makes many objects and no cycles

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def work(home: Home, chunk: Chunk) -> int:
    return index_chunk(_index_of(home), chunk)


_index_of = cache(Index)
