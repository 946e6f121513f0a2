"""What the index keeps of a message, and how it spells it."""

import zlib
from typing import NamedTuple

import numpy as np

from mailtriage.learn.digest import digest
from mailtriage.learn.features import Rows
from mailtriage.learn.lookalikes import signature
from mailtriage.mail.message import Message
from mailtriage.mail.sender import tail_of

SHOWN_CHARACTERS = 160
SEARCHED_CHARACTERS = 1_000_000  # of a message's text
UNDATED = -1


def short_id(id: str) -> int:
    """The start of an id as a number, so that arrays can hold it."""
    return int(id[:15], 16)


def numbers_in(listed: str | None) -> Rows:
    """From `group_concat`, which is ten times as quick as fetching rows."""
    return np.fromstring(listed or "", dtype=np.int64, sep=",")


class Texts(NamedTuple):
    """What a search looks in. All but the last are one line."""

    sender: str
    recipients: str
    subject: str
    list: str
    body: str

    def packed(self) -> bytes:
        return zlib.compress("\n".join(self).encode(), 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> "Texts":
        return cls(*zlib.decompress(packed).decode().split("\n", len(cls._fields) - 1))


class Derived(NamedTuple):
    """A record for each of the index's tables of messages, less its row."""

    messages: tuple[bytes, int, int, int, int]
    digests: tuple[str, str, bytes, bytes, bytes, bytes]
    senders: tuple[str, str, bool, str, bool]
    texts: tuple[bytes]


def derive(id: str, message: Message) -> Derived:
    seen, sender, headers = digest(message), message.sent_by, message.headers
    origin = zlib.crc32((sender.list_id or sender.address).encode())
    shown = message.sender[:SHOWN_CHARACTERS], message.subject[:SHOWN_CHARACTERS]
    recipients = (headers.raw(b"to") + b" " + headers.raw(b"cc"))[:200]
    return Derived(
        (bytes.fromhex(id), short_id(id), message.received or UNDATED, signature(seen), origin),
        (*shown, recipients, seen.body, seen.head, seen.shape),
        (*sender, tail_of(sender.domain), b"list-unsubscribe" in headers.fields),
        (_texts(message).packed(),),
    )


def _texts(message: Message) -> Texts:
    headers, body = message.headers, message.body
    recipients = (headers.text(name) for name in (b"to", b"cc", b"bcc") if name in headers.fields)
    files = (attachment.name for attachment in body.attachments)
    return Texts(
        message.sender,
        ", ".join(recipients),
        message.subject,
        headers.text(b"list-id"),
        "\n".join([body.text[:SEARCHED_CHARACTERS], *files]),
    )
