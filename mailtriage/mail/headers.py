"""A message's header block, kept as bytes and decoded on demand."""

import re
from dataclasses import dataclass

from mailtriage.mail.charsets import to_text
from mailtriage.mail.clean import one_line

BOM = b"\xef\xbb\xbf"
HEAD_LIMIT = 1024 * 1024  # the longest real header block seen is under 100 KB
VALUE_LIMIT = 16 * 1024  # of one header, as shown

KNOWN_FIELD = re.compile(
    rb"(?:\A|[\r\n])(?:from|to|cc|subject|date|received|message-id|return-path|delivered-to"
    rb"|mime-version|content-type|x-mozilla-status|x-gm-thrid)[ \t]*:",
    re.IGNORECASE,
)
FIELD_START = re.compile(rb"[!-9;-~]+[ \t]*:")
_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?(?:>?From (?![ \t]*:)[^\r\n]*(?:\r\n?|\n|\Z))?")
_WORD = rb"=\?[\w.:*+-]+\?[bBqQ]\?[!->@-~ ]*\?="
_ENCODED_WORDS = re.compile(rb"(%s(?:\s*%s)*)" % (_WORD, _WORD))
_CHARSET = re.compile(rb"""charset\s*=\s*["']?([\w.:+-]+)""", re.IGNORECASE)
_BOUNDARY = re.compile(rb'boundary\s*=\s*(?:"([^"\n]*)"|([^\s;"]+))', re.IGNORECASE)


@dataclass(frozen=True)
class Headers:
    fields: dict[bytes, list[bytes]]  # lower-case name to unfolded values, in order
    stray: bytes  # lines in the block that are no header

    def raw(self, name: bytes) -> bytes:
        values = self.fields.get(name)
        return values[0] if values else b""

    def text(self, name: bytes) -> str:
        return header_text(self.raw(name))


def header_text(value: bytes) -> str:
    """Readable text for a value that may hold encoded words or raw 8-bit bytes."""
    if b"=?" not in value:
        return one_line(_decode_plain(value[:VALUE_LIMIT]))
    pieces = _ENCODED_WORDS.split(value[:VALUE_LIMIT])
    return one_line(
        "".join(
            _decode_words(piece) if place % 2 else _decode_plain(piece)
            for place, piece in enumerate(pieces)
        )
    )


def names_and_addresses(value: bytes) -> list[tuple[bytes, bytes]]:
    """They are split before they are decoded, as an encoded name can spell out a false address."""
    from email.utils import getaddresses  # `classify` seldom needs it

    try:
        pairs = getaddresses([value.decode("latin-1")])
    except RecursionError:
        return []
    return [(name.encode("latin-1"), address.encode("latin-1")) for name, address in pairs]


def _decode_plain(piece: bytes) -> str:
    return piece.decode() if piece.isascii() and b"\x1b$" not in piece else to_text(piece)


def _decode_words(words: bytes) -> str:
    from email.errors import HeaderParseError  # `classify` seldom needs them
    from email.header import decode_header

    try:
        chunks = decode_header(words.decode())
    except HeaderParseError:
        return words.decode()
    return "".join(to_text(data, (charset or "").partition("*")[0]) for data, charset in chunks)


def charset_of(content_type: bytes) -> str:
    match = _CHARSET.search(content_type)
    return match[1].decode() if match else ""


def boundaries_in(content_types: bytes) -> list[bytes]:
    return [quoted or bare for quoted, bare in _BOUNDARY.findall(content_types)]


def envelope_length(raw: bytes) -> int:
    """The length of the byte-order mark and `From ` line that may stand before the headers."""
    match = _ENVELOPE.match(raw)
    return match.end() if match else 0


def looks_like_mail(start: bytes) -> bool:
    """Whether a file that begins like this is one message."""
    headers, _ = split(start)
    known = sum(bool(KNOWN_FIELD.match(name + b":")) for name in headers.fields)
    return known >= (3 if headers.stray else 1)


def split(raw: bytes) -> tuple[Headers, bytes]:
    """The headers and the body, with every line end made LF."""
    raw = raw[envelope_length(raw) :]
    if b"\r" in raw:
        raw = raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    raw = raw.lstrip(b"\n")
    if not FIELD_START.match(raw) and not KNOWN_FIELD.search(raw[:4096].partition(b"\n\n")[0]):
        return Headers({}, b""), raw
    head, _, body = raw.partition(b"\n\n")
    fields: dict[bytes, list[bytes]] = {}
    stray = []
    for line in head[:HEAD_LIMIT].replace(b"\n\t", b" ").replace(b"\n ", b" ").split(b"\n"):
        name, colon, value = line.partition(b":")
        name = name.rstrip().lower()
        if not colon or b" " in name:
            stray.append(line)
        elif name in fields:
            fields[name].append(value.strip())
        else:
            fields[name] = [value.strip()]
    if len(head) > HEAD_LIMIT:
        stray.append(b"[Headers past %d KB are not read.]" % (HEAD_LIMIT // 1024))
    return Headers(fields, b"\n".join(stray).strip()), body
