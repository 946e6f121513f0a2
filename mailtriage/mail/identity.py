"""A message is its content, less all that clients, filters and formats add or rewrite."""

import hashlib
import re

from mailtriage.mail.headers import Headers

BODY_BYTES = 16 * 1024 * 1024  # well under the size limit, so that a cut never changes an id
QUOTE_LIMIT = 1_000_000  # `>From ` lines unquoted in one message; each costs memory

# An allow-list: the headers that others add have no end.
_STABLE = (b"message-id", b"from", b"to", b"cc", b"date")
_TAG_WORD = r"(?:(?:possible|probable|suspected|likely) )?(?:spam|junk|unsure|bulk)"
_SUBJECT_TAG = re.compile(
    rf"(?:[\[{{(]|(?<!\*)\*++) ?{_TAG_WORD}"
    rf"[-+\d.,:=?()%/* ]{{0,20}}?(?:[\]}})]|\*++(?!\])):? ?|^spam: ",
    re.IGNORECASE,
)
_QUOTED_FROM = re.compile(rb"\n[> ]++From ")


def untagged(subject: str) -> str:
    """The subject without another filter's tag, such as `[SPAM]` or `*****SPAM*****`."""
    return _SUBJECT_TAG.sub("", subject).strip()


def unquoted(body: bytes) -> bytes:
    """The body as it is before any mbox writer has quoted its `From ` lines."""
    if b"From " not in body:
        return body
    return _QUOTED_FROM.sub(b"\nFrom ", b"\n" + body, QUOTE_LIMIT)[1:]


def identify(headers: Headers, subject: str, body: bytes) -> str:
    values = [headers.raw(name) for name in _STABLE]
    if not values[0]:  # without a Message-ID, only its route tells one short message from another
        values += headers.fields.get(b"received", [])[-1:]
    values += [untagged(subject).encode(), headers.stray]
    digest = hashlib.sha256(b"\0".join(values).translate(None, b" \t") + b"\0")
    digest.update(body.replace(b"\n", b"")[:BODY_BYTES])
    return digest.hexdigest()[:32]
