"""What the index keeps of a message."""

import zlib
from itertools import filterfalse
from typing import NamedTuple

from mailtriage.learn.digest import digest_and_rest
from mailtriage.learn.lookalikes import signature
from mailtriage.mail.message import Message
from mailtriage.mail.origin import origin

WORDS_BYTES = 4000  # of distinct words kept for search, beyond those in the digest
SHOWN_CHARACTERS = 160
UNDATED = -1


def short_id(id: str) -> int:
    """The start of an id as a number, so that arrays can hold it."""
    return int(id[:15], 16)


class Derived(NamedTuple):
    id: bytes
    short_id: int
    received: int
    signature: int
    origin: int
    sender: str
    subject: str
    recipients: bytes
    body: bytes
    words: bytes
    head: bytes
    shape: bytes


def derive(id: str, message: Message) -> Derived:
    digest, rest = digest_and_rest(message)
    return Derived(
        bytes.fromhex(id),
        short_id(id),
        message.received or UNDATED,
        signature(digest),
        zlib.crc32(origin(message.headers).encode()),
        message.sender[:SHOWN_CHARACTERS],
        message.subject[:SHOWN_CHARACTERS],
        (message.headers.raw(b"to") + b" " + message.headers.raw(b"cc"))[:200],
        digest.body,
        _further_words(rest, digest.body),
        digest.head,
        digest.shape,
    )


def _further_words(rest: bytes, body: bytes) -> bytes:
    known = set(body.split()) if rest else set()
    return b" ".join(filterfalse(known.__contains__, dict.fromkeys(rest.split())))[:WORDS_BYTES]
