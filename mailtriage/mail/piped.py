"""Mail on standard input: one message, or an mbox of several."""

import io
from collections.abc import Sequence

from mailtriage.errors import TriageError
from mailtriage.mail import mbox
from mailtriage.mail.compression import compression_of, decompressed
from mailtriage.mail.copies import Copy, Location, read_span
from mailtriage.mail.files import is_binary
from mailtriage.mail.headers import boundaries_in
from mailtriage.mail.message import Message

MOST_UNPACKED = 1024**3  # bytes; it is all held in memory
MOST_QUOTED = 3  # messages in one body; more are rather an archive


def as_mail(raw: bytes) -> bytes:
    """What was piped, decompressed if need be. Anything but mail is refused."""
    if compression_of(raw):
        raw = _unpacked(raw)
    if not raw.strip():
        raise TriageError("There is no message on standard input.")
    if not mbox.starts_mbox(raw[: mbox.PROBE]) and is_binary(raw):
        raise TriageError("Standard input is encrypted or binary. Pipe a message or an mbox.")
    return raw


def _unpacked(raw: bytes) -> bytes:
    file = io.BytesIO(raw)
    file.name = "standard input"
    plain = bytearray()
    try:
        for block in decompressed(file, mbox.BLOCK):
            plain += block
            if len(plain) > MOST_UNPACKED:
                raise TriageError("Standard input unpacks to over 1 GB. Give the file's path.")
    except OSError as error:
        raise TriageError(f"Cannot read standard input: {error.strerror}.") from None
    return bytes(plain)


def several_in(raw: bytes) -> list[Copy]:
    """The messages of an mbox, or none if this is a single message."""
    if not mbox.starts_mbox(raw[: mbox.PROBE]):
        return []
    file = io.BytesIO(raw)
    spans = list(mbox.spans(file))
    if len(spans) < 2 or _is_one_multipart(raw, spans[1][0]):
        return []
    copies = [read_span(file, Location("", *span)) for span in spans]
    return [] if _quotes_the_rest([copy.message for copy in copies]) else copies


def _quotes_the_rest(messages: Sequence[Message]) -> bool:
    """Whether only the first has been through the mail, so that the others are its text."""
    first, *rest = (message.headers for message in messages)
    if len(rest) > MOST_QUOTED or not first.raw(b"message-id"):
        return False
    return not any(headers.raw(b"message-id") or headers.raw(b"received") for headers in rest)


def _is_one_multipart(raw: bytes, split: int) -> bool:
    """Whether what seems a second message is an attachment, piped with its `From ` unquoted."""
    boundaries = boundaries_in(Message(raw[:split]).headers.raw(b"content-type"))
    if not boundaries:
        return False
    closing = b"--%s--" % boundaries[0]
    return closing not in raw[:split] and raw.count(closing) == 1 and raw.rstrip().endswith(closing)
