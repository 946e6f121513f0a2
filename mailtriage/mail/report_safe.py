"""SpamAssassin's `report_safe`, which puts a message inside a report about it.

A sender can write every header of such a wrapper, but cannot keep the receiver from adding a
`Received` line above them. So a wrapper counts only if it was made after the message arrived.
"""

import re
from itertools import takewhile

from mailtriage.mail.headers import Headers, split

WRAPPER_LIMIT = 3  # one for each server that filters

_OWN_HOP = re.compile(rb"from localhost by \S+\s+with SpamAssassin \(")
_ADDRESS = re.compile(
    rb"[\[(](?:IPv6:)?(?:::ffff:)?(\d+(?:\.\d+){3}|[\da-f]*:[\da-f:]+)[\])]", re.I
)
_LOCAL_ADDRESS = re.compile(rb"127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|::1$")
_BOUNDARY = re.compile(rb'multipart/mixed;\s*boundary="([^"]+)"', re.IGNORECASE)
_ORIGINAL = re.compile(rb"(?:message/rfc822|text/plain);\s*x-spam-type=original", re.IGNORECASE)
# What the mailbox and the receiver noted on the wrapper is about the message.
_NOTED_LATER = (
    *(b"status", b"x-status", b"x-keywords", b"x-label", b"x-imap", b"x-uid", b"x-evolution"),
    *(b"x-mozilla-", b"x-gm", b"x-mailtriage", b"x-spam-", b"authentication-results"),
    b"received-spf",
)


def unwrapped(headers: Headers, body: bytes) -> tuple[Headers, bytes]:
    """The original's headers and body, or those given if they are no wrapper."""
    for _ in range(WRAPPER_LIMIT):
        original = _original(headers, body)
        if original is None:
            break
        inner, body = original
        headers = _with_notes(inner, headers)
    return headers, body


def _with_notes(inner: Headers, outer: Headers) -> Headers:
    """Each note stays on its side of the `Received` lines: only one above them is trusted."""
    notes = {name: values for name, values in outer.fields.items() if name.startswith(_NOTED_LATER)}
    above = takewhile(lambda name: name != b"received", outer.fields)
    first = {name: notes[name] for name in above if name in notes}
    return Headers(first | inner.fields | notes, inner.stray)


def _original(headers: Headers, body: bytes) -> tuple[Headers, bytes] | None:
    if headers.raw(b"x-spam-flag").upper() != b"YES" or headers.stray:
        return None
    boundary = _BOUNDARY.match(headers.raw(b"content-type"))
    if not boundary or not _was_made_here(headers):
        return None
    delimiter = rb"\n--%s(--)?[ \t]*(?=\n|\Z)" % re.escape(boundary[1])
    pieces = re.split(delimiter, b"\n" + body, maxsplit=3)
    # Exactly two parts. The closing line is missing only from a message that was cut.
    if pieces[1::2] not in ([None, None, b"--"], [None, None]):
        return None
    report, _ = split(pieces[2])
    holder, raw = split(pieces[4])
    if not report.raw(b"content-type").lower().startswith(b"text/plain"):
        return None
    if not _ORIGINAL.match(holder.raw(b"content-type")):
        return None
    inner, inner_body = split(raw)
    return (inner, inner_body) if _is_copied(headers, inner) else None


def _was_made_here(headers: Headers) -> bool:
    for hop in headers.fields.get(b"received", ()):
        if _OWN_HOP.match(hop) and not _ADDRESS.search(hop):
            return True
        if not _is_local(hop):
            return False
    return False


def _is_local(hop: bytes) -> bool:
    """Whether a hop is a step of delivery, such as to Dovecot. Names are the sender's choice."""
    if addresses := _ADDRESS.findall(hop):
        return all(_LOCAL_ADDRESS.match(address) for address in addresses)
    return not hop.lower().startswith(b"from") or b"with lmtp" in hop.lower()


def _is_copied(outer: Headers, inner: Headers) -> bool:
    """SpamAssassin copies these headers, and may add a tag to some."""

    def value(headers: Headers, name: bytes) -> bytes:
        return headers.raw(name).translate(None, b" \t")

    return (
        all(value(outer, name).startswith(value(inner, name)) for name in (b"from", b"to"))
        and value(outer, b"subject").endswith(value(inner, b"subject"))
        # A server supplies these two where they are missing.
        and all(value(inner, n) in (b"", value(outer, n)) for n in (b"message-id", b"date"))
    )
