"""The few kilobytes of a message that a filter may see."""

import re
from typing import NamedTuple

from mailtriage.learn.folding import folded
from mailtriage.learn.shape import shape
from mailtriage.mail.authentication import results
from mailtriage.mail.identity import untagged
from mailtriage.mail.message import Message

VERSION = 10  # of all that is derived from a message; a change rebuilds the index and the filter

OPENING_BYTES = 1400
CLOSING_BYTES = 600  # footers tell lists from spam: this saves a tenth of the keys
HEADER_BYTES = 1800
VALUE_BYTES = 100  # so that one long header cannot crowd out the others
HOP_BYTES = 200
TEXT_READ = 100_000  # characters
_END = 2000  # characters at each end of a text, which nearly always hold the bytes that are kept
HIDING = b"hidden text"  # stands in for a header's name

# An allow-list: other filters' verdicts and the client's state give the answer away.
_FIELDS = b"""from reply-to return-path sender to cc message-id x-mailer user-agent content-type
    content-transfer-encoding mime-version list-id list-unsubscribe precedence in-reply-to
    x-priority x-msmail-priority x-mimeole organization references errors-to list-post importance
    x-originating-ip content-disposition thread-index x-sender""".split()
_SHAPED = {*_FIELDS, b"date"}  # the shape of a date tells its mailer, but not its time
# Newsletters hide a line of preview text. Spam hides more, to mislead filters.
_HIDING = {1: b"(hides-text)", 300: b"(much-hidden-filler)"}  # by the least number of letters
_SIGNER = re.compile(rb"\bd=[\w.-]+")


class Digest(NamedTuple):
    head: bytes  # lower-case UTF-8 with single spaces, as is the body
    body: bytes
    shape: bytes = b""


def digest(message: Message) -> Digest:
    text = folded(f"{untagged(message.subject)}\n{message.body.seen_text[:TEXT_READ]}")
    fields = message.headers.fields.items()
    in_order = [(name, values[0][:VALUE_BYTES]) for name, values in fields if name in _SHAPED]
    head = b" ".join(b" ".join([line for _, line in head_lines(message)]).lower().split())
    return Digest(head[:HEADER_BYTES], _both_ends(text), shape(in_order, text))


def _both_ends(text: str) -> bytes:
    if len(text) > 2 * _END:
        opening, closing = _plain(text[:_END]), _plain(text[-_END:])
        if len(opening) > OPENING_BYTES and len(closing) > CLOSING_BYTES:
            return opening[:OPENING_BYTES] + closing[-CLOSING_BYTES:]
    body = _plain(text)
    is_long = len(body) > OPENING_BYTES + CLOSING_BYTES
    return body[:OPENING_BYTES] + body[-CLOSING_BYTES:] if is_long else body


def _plain(text: str) -> bytes:
    return b" ".join(text.lower().encode().split())


def head_lines(message: Message) -> list[tuple[bytes, bytes]]:
    """The parts of a digest's head, each after the name of the header that it comes from."""
    fields, hidden = message.headers.fields, message.body.hidden_letters
    lines = [(HIDING, clue) for least, clue in _HIDING.items() if hidden >= least]
    lines += [(n, b"%s:%s" % (n, fields[n][0][:VALUE_BYTES])) for n in _FIELDS if n in fields]
    for result in results(message.headers)[:5]:
        lines.append((b"authentication-results", b"%s=%s" % (result.method, result.outcome)))
    for signature in fields.get(b"dkim-signature", ())[:2]:
        lines += [(b"dkim-signature", signer) for signer in _SIGNER.findall(signature)[:1]]
    # Without their dates: a Junk folder often holds only the last month.
    for hop in fields.get(b"received", ()):
        lines.append((b"received", (hop.rpartition(b";")[0] or hop)[:HOP_BYTES]))
    return lines
