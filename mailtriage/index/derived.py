"""What the index keeps of a message, and how it spells it."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from mailtriage.batches import in_batches
from mailtriage.learn.digest import Digest, digest
from mailtriage.learn.features import Rows
from mailtriage.learn.lookalikes import signature
from mailtriage.mail.message import Message
from mailtriage.mail.sender import tail_of
from mailtriage.store.packing import pack

SHOWN_CHARACTERS = 160
SEARCHED_CHARACTERS = 1_000_000  # of a message's text
UNDATED = -1
BATCH, BATCH_BYTES = 100, 2 * 1024 * 1024  # the most messages that are parsed in memory together

T = TypeVar("T")

_MessageRecord = tuple[bytes, int, int, int, int]
_DigestRecord = tuple[str, str, bytes, bytes, bytes, bytes]
_SenderRecord = tuple[str, str, bool, str, bool]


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
        return pack("\n".join(self).encode())

    @classmethod
    def unpacked(cls, packed: bytes) -> "Texts":
        return cls(*zlib.decompress(packed).decode().split("\n", len(cls._fields) - 1))


class Derived(NamedTuple):
    """A record for each of the index's tables of messages, less its row."""

    messages: _MessageRecord
    digests: _DigestRecord
    senders: _SenderRecord
    texts: tuple[bytes]


def in_parsing_batches(items: Iterable[T], message_of: Callable[[T], Message]) -> Iterator[list[T]]:
    return in_batches(items, lambda item: len(message_of(item).raw), BATCH, BATCH_BYTES)


def derive(messages: Mapping[str, Message]) -> list[Derived]:
    """For messages by id. Each step runs over all of them, which is a seventh faster."""
    batch = messages.values()
    texts = [_texts(message) for message in batch]
    packed = [(text.packed(),) for text in texts]
    seen = [digest(message) for message in batch]
    senders = [_sender_record(message) for message in batch]
    facts = [*map(_message_record, messages, batch, seen)]
    digests = [*map(_digest_record, batch, seen)]
    return [*map(Derived, facts, digests, senders, packed)]


def _message_record(id: str, message: Message, seen: Digest) -> _MessageRecord:
    origin = zlib.crc32((message.sent_by.list_id or message.sent_by.address).encode())
    return bytes.fromhex(id), short_id(id), message.received or UNDATED, signature(seen), origin


def _digest_record(message: Message, seen: Digest) -> _DigestRecord:
    shown = message.sender[:SHOWN_CHARACTERS], message.subject[:SHOWN_CHARACTERS]
    recipients = (message.headers.raw(b"to") + b" " + message.headers.raw(b"cc"))[:200]
    return *shown, recipients, seen.body, seen.head, seen.shape


def _sender_record(message: Message) -> _SenderRecord:
    sender = message.sent_by
    return *sender, tail_of(sender.domain), b"list-unsubscribe" in message.headers.fields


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
