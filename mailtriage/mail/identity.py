"""A message is its content, less all that clients, filters and formats add or rewrite."""

import binascii
import hashlib
import re

from mailtriage.mail.headers import Headers

ID_VERSION = 3  # a change in any id needs a new one, and stores then take it up by themselves

SUBJECT_BYTES = 16 * 1024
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
_ENCODED_WORD = re.compile(rb"=\?([\w.:*+-]+)\?([bBqQ])\?([!->@-~ ]*)\?=(?:\s+(?==\?))?")
_WESTERN = (b"iso-8859-1", b"windows-1252")
_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_QUOTED_FROM = re.compile(rb"\n[> ]++From ")


def untagged(subject: str) -> str:
    """The subject without another filter's tag, such as `[SPAM]` or `*****SPAM*****`."""
    return _SUBJECT_TAG.sub("", subject).strip()


def unquoted(body: bytes) -> bytes:
    """The body as it is before any mbox writer has quoted its `From ` lines."""
    if b"From " not in body:
        return body
    return _QUOTED_FROM.sub(b"\nFrom ", b"\n" + body, QUOTE_LIMIT)[1:]


def identify(headers: Headers, body: bytes) -> str:
    values = [headers.raw(name) for name in _STABLE]
    if not values[0]:  # without a Message-ID, only its route tells one short message from another
        values += headers.fields.get(b"received", [])[-1:]
    values += [_subject(headers), headers.stray]
    digest = hashlib.sha256(b"\0".join(values).translate(None, b" \t") + b"\0")
    digest.update(body.replace(b"\n", b"")[:BODY_BYTES])
    return digest.hexdigest()[:32]


def _subject(headers: Headers) -> bytes:
    """Its bytes in whatever charset they are, so that no change of a decoder changes an id.

    Encoded words are unpacked, as a filter that tags a subject may encode all of it anew.
    """
    subject = _ENCODED_WORD.sub(_unpacked, headers.raw(b"subject")[:SUBJECT_BYTES])
    words = b" ".join(subject.translate(None, _CONTROLS).split())
    return _SUBJECT_TAG.sub("", words.decode("latin-1")).encode("latin-1")


def _unpacked(word: re.Match[bytes]) -> bytes:
    charset, encoding, text = word.groups()
    try:
        is_quoted = encoding in b"qQ"
        data = (
            binascii.a2b_qp(text, header=True) if is_quoted else binascii.a2b_base64(text + b"==")
        )
    except binascii.Error:
        return word[0]
    # Such a filter writes UTF-8. This one fixed table covers most of the subjects that it rewrites.
    return data.decode("cp1252", "replace").encode() if charset.lower() in _WESTERN else data
