"""Our header on a message that passes through. All its other bytes stay as they are."""

import re

from mailtriage.mail.headers import envelope_length

_OURS = re.compile(rb"(?<![^\n])x-mailtriage[ \t]*:[^\n]*(?:\n[ \t][^\n]*)*\n?", re.IGNORECASE)
_HEAD_END = re.compile(rb"(?<![^\n])\r?\n")


def head_of(raw: bytes) -> bytes:
    """The headers, with the empty line after them."""
    return raw[: match.end()] if (match := _HEAD_END.search(raw)) else raw


def stamped(raw: bytes, value: str | None) -> bytes:
    """With any earlier or forged copy of the header removed, and ours on top unless it is None."""
    start = envelope_length(raw)
    envelope, rest = raw[:start], raw[start:]
    end = match.start() if (match := _HEAD_END.search(rest)) else len(rest)
    head, body = _OURS.sub(b"", rest[:end]), rest[end:]
    if value is None:
        return envelope + head + body
    line_end = b"\r\n" if rest[: rest.find(b"\n") + 1].endswith(b"\r\n") else b"\n"
    # What starts with no header must not read as the rest of ours.
    gap = line_end if head[:1].isspace() else b""
    return b"".join([envelope, b"X-Mailtriage: ", value.encode(), line_end, gap, head, body])
