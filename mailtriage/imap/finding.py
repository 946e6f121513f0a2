"""Finding messages on the server: candidates by a header, and then proof by their content.

Folders are only examined, and messages only peeked at, so nothing is marked as read.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from imapclient import IMAPClient

from mailtriage.imap.folders import name_of
from mailtriage.mail.headers import Headers, split
from mailtriage.mail.identity import identify
from mailtriage.mail.message import Message
from mailtriage.mail.sender import Sender
from mailtriage.progress import OnStep

LISTED_AT_ONCE = 5000
UIDS_A_COMMAND = 700  # RFC 7162 advises lines under 8,192 bytes
BYTES_AT_ONCE = 20 * 1024 * 1024


_CLUES = "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID FROM DATE)]"


def clue_to(headers: Headers) -> str:
    """What a message is looked for by. Others may share it."""
    named = headers.raw(b"message-id") or headers.raw(b"from") + headers.raw(b"date")
    return hashlib.sha256(b"".join(named.split())).hexdigest()[:16]


def outline_of(message: Message) -> str:
    """Like an id, but the same with and without the attachments."""
    return identify(message.headers, message.body.text.encode())


class Candidate(NamedTuple):
    folder: Path
    validity: int  # of the folder's UIDs
    uid: int
    flags: frozenset[bytes]  # in lower case
    size: int

    @property
    def place(self) -> tuple[Path, int, int]:
        return self[:3]

    @property
    def is_deleted(self) -> bool:
        return rb"\deleted" in self.flags


class Content(NamedTuple):
    id: str
    sender: Sender
    delivery: int
    outline: str  # empty unless it was asked for


@dataclass
class _Listing:
    validity: int
    last_uid: int = 0
    uids: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # by clue


class Finder:
    """A UID never comes to mean another message, so what is learned holds for later connections."""

    def __init__(self, on_step: OnStep) -> None:
        self.on_step = on_step
        self.downloaded = 0  # bytes
        self._listings: dict[Path, _Listing] = {}
        self._contents: dict[tuple[Path, int, int], Content] = {}

    def candidates(
        self, client: IMAPClient, folders: Iterable[Path], clues: Collection[str]
    ) -> dict[str, list[Candidate]]:
        """By clue, with their flags as they are now."""
        found = defaultdict(list)
        for folder in folders if clues else ():
            listing = self._list(client, folder)
            wanted = {
                uid: clue for clue in listing.uids.keys() & clues for uid in listing.uids[clue]
            }
            for uids in batches(sorted(wanted)):
                for uid, facts in client.fetch(uids, ["FLAGS", "RFC822.SIZE"]).items():
                    if b"RFC822.SIZE" in facts:
                        flags = frozenset(f.lower() for f in facts[b"FLAGS"] if type(f) is bytes)
                        size = facts[b"RFC822.SIZE"]
                        found[wanted[uid]].append(
                            Candidate(folder, listing.validity, uid, flags, size)
                        )
        return found

    def last_uid(self, folder: Path) -> int:
        """Of a folder that has been looked through."""
        return self._listings[folder].last_uid

    def content_of(self, candidate: Candidate) -> Content | None:
        """None until it has been read."""
        return self._contents.get(candidate.place)

    def read(self, client: IMAPClient, candidates: Iterable[Candidate], *, outlines: bool) -> None:
        unread = sorted({candidate for candidate in candidates if not self.content_of(candidate)})
        done, examined = 0, None
        for batch in _downloads(unread):
            folder, validity, _ = batch[0].place
            self.on_step("Checking on the server", done, len(unread))
            if examined != folder and examine(client, folder)[b"UIDVALIDITY"] != validity:
                continue
            examined, done = folder, done + len(batch)
            for uid, facts in client.fetch([c.uid for c in batch], ["BODY.PEEK[]"]).items():
                if raw := facts.get(b"BODY[]"):
                    message, self.downloaded = Message(raw), self.downloaded + len(raw)
                    outline = outline_of(message) if outlines else ""
                    self._contents[folder, validity, uid] = Content(
                        message.id, message.sent_by, message.delivery, outline
                    )

    def _list(self, client: IMAPClient, folder: Path) -> _Listing:
        state = examine(client, folder)
        count, listing = state[b"EXISTS"], self._listings.pop(folder, None)
        if not listing or listing.validity != state[b"UIDVALIDITY"] or not listing.last_uid:
            listing = _Listing(state[b"UIDVALIDITY"])
            for first in range(1, count + 1, LISTED_AT_ONCE):
                self.on_step("Listing on the server", first - 1, count)
                _add(listing, _fetch_places(client, first, min(first + LISTED_AT_ONCE - 1, count)))
        elif count and state.get(b"UIDNEXT") != listing.last_uid + 1:
            _add(listing, client.fetch(f"{listing.last_uid + 1}:*", [_CLUES]))
        self._listings[folder] = listing
        return listing


def examine(client: IMAPClient, folder: Path) -> dict[bytes, Any]:
    return dict(client.select_folder(name_of(folder), readonly=True))


def batches(uids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (uids[start : start + UIDS_A_COMMAND] for start in range(0, len(uids), UIDS_A_COMMAND))


def _fetch_places(client: IMAPClient, first: int, last: int) -> dict[int, dict[bytes, Any]]:
    """By place in the folder, as UIDs have gaps. No place shifts during such commands."""
    client.use_uid = False
    try:
        fetched = client.fetch(f"{first}:{last}", ["UID", _CLUES])
    finally:
        client.use_uid = True
    return {facts[b"UID"]: facts for facts in fetched.values() if b"UID" in facts}


def _add(listing: _Listing, fetched: dict[int, dict[bytes, Any]]) -> None:
    for uid, facts in sorted(fetched.items()):
        heads = [value for name, value in facts.items() if name.startswith(b"BODY[")]
        if heads and uid > listing.last_uid:
            listing.uids[clue_to(split(heads[0] or b"")[0])].append(uid)
            listing.last_uid = uid


def _downloads(candidates: Sequence[Candidate]) -> Iterator[list[Candidate]]:
    """Each from one folder."""
    batch: list[Candidate] = []
    size = 0
    for candidate in candidates:
        is_full = len(batch) >= UIDS_A_COMMAND or size + candidate.size > BYTES_AT_ONCE
        if batch and (is_full or candidate.folder != batch[0].folder):
            yield batch
            batch, size = [], 0
        batch.append(candidate)
        size += candidate.size
    if batch:
        yield batch
