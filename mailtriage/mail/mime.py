"""A MIME body becomes text parts and attachments."""

import binascii
import re
from collections.abc import Iterator
from html import escape

from fast_mail_parser import ParseError, PyLazyMimePart, parse_email_tree

from mailtriage.mail.charsets import to_text
from mailtriage.mail.containers import PGP_NOTICE, RPMSG_NOTICE, Container, format_of, opened
from mailtriage.mail.flowed import unflowed
from mailtriage.mail.headers import Headers, boundaries_in, charset_of, header_text, split
from mailtriage.mail.parts import Attachment, Notice, Part, Text

PART_LIMIT = 1000  # real digests hold hundreds; the library's stack overflows at many thousands
FORWARD_LIMIT = 20  # messages within messages
LINE_LIMIT = 1_200_000  # the largest attachment has fewer; the library's memory grows with them
DELIMITER_LIMIT = 20_000  # lines that start with `--`, for parts with no headers to count
BOUNDARIES_RENAMED = 20  # each costs a pass over the message
START_BYTES = 2 * 1024 * 1024  # read of a body that is too costly to read whole

_MASK = b"\nX-Masked-"
_CONTENT_HEADER = re.compile(rb"\n([Cc](?i:ontent-t)[^\n]*(?:\n[ \t][^\n]*)*+)")
_MISHANDLED = re.compile(rb"content-t(?:ransfer-encoding|ype:\s*message/(?:rfc822|global))", re.I)
_TEXT_TYPE = re.compile(rb"(?:text/(?:plain|html)(?:; *(?:charset|format|delsp)=[^;]*)*;?)?")
_NOT_BASE64 = bytes(c for c in range(256) if not (bytes([c]).isalnum() or c in b"+/="))
_LIST_FOOTER = re.compile(rb"\n(?:-- ?\n|[-_=]{8})")
_PGP_ARMOUR = re.compile(r"(?:^|<br>|<pre>|<div>)-----BEGIN PGP MESSAGE-----\s*(?:$|<)", re.M)
_HTML_KINDS = ("text/html", "text/x-amp-html", "text/watch-html")
_HTML_STARTS = ("<html", "<!doctype h")
# Alternatives for special clients, read only if there is no other.
_EXTRAS = (*_HTML_KINDS[1:], "text/enriched", "text/richtext", "text/rtf", "application/rtf")


def parts(headers: Headers, body: bytes) -> list[Part]:
    return opened(_parts(headers, body, 0), lambda raw: _parts(*split(raw), 1))


def _parts(headers: Headers, body: bytes, depth: int) -> list[Part | Container]:
    # Each level of forwarding holds its own copies of the body.
    if len(body) > START_BYTES and (depth > 2 or body.count(b"\n") > LINE_LIMIT):
        notice = Notice(f"Too long or too deep: only its first {START_BYTES >> 20} MB are read.")
        return [notice, *_parts(headers, body[:START_BYTES], depth)]
    content_type = headers.raw(b"content-type").lower()
    is_one_text = not headers.stray and b"content-disposition" not in headers.fields
    if is_one_text and _TEXT_TYPE.fullmatch(content_type):  # half of all mail: nothing to split
        encoding = headers.raw(b"content-transfer-encoding").decode("latin-1").lower()
        kind = content_type.partition(b";")[0].decode()
        return list(_text(_decoded(body, encoding), kind, content_type))
    head = b"".join(
        b"\n%s: %s" % (name, headers.raw(name))
        for name in (b"content-type", b"content-transfer-encoding", b"content-disposition")
        if name in headers.fields
    )
    # A part has up to two such headers, and each of them adds two pieces.
    pieces = _CONTENT_HEADER.split(b"MIME-Version: 1.0%s\n\n%s" % (head, body), 2 * PART_LIMIT + 1)
    found: list[Part | Container] = []
    trouble = f"It has more than {PART_LIMIT:,} parts"
    if len(pieces) <= 4 * PART_LIMIT + 1 and not _has_countless_parts(head, body):
        trouble = "Its MIME structure is broken or nested too deeply"
        try:
            found = list(_walk(parse_email_tree(_guarded(pieces), mode="lazy"), headers, depth))
        except ParseError:
            found = []
    if body and not found:
        found = [Notice(f"{trouble}: shown as source."), Text(to_text(body))]
    return [Text(to_text(headers.stray)), *found] if headers.stray else found


def _has_countless_parts(head: bytes, body: bytes) -> bool:
    return (
        len(body) > 5 * DELIMITER_LIMIT
        and b"multipart/" in head.lower()
        and body.count(b"\n--") > DELIMITER_LIMIT
    )


def _guarded(pieces: list[bytes]) -> bytes:
    """Join a message, split at its content headers, so that the library reads all of it.

    The library drops 8-bit bytes from quoted-printable, refuses sloppy base64 and parses forwarded
    messages to any depth: with those headers masked, it hands over each part's own bytes. It also
    misreads a boundary that holds `;` or starts another: those are renamed.
    """
    boundaries = boundaries_in(b"\n".join(pieces[1::2]))
    pieces[1::2] = [(_MASK if _MISHANDLED.match(line) else b"\n") + line for line in pieces[1::2]]
    entity = b"".join(pieces)
    for number, name in enumerate(boundaries[:BOUNDARIES_RENAMED]):
        if b";" in name or any(other != name and other.startswith(name) for other in boundaries):
            pattern = rb'(\n--|(?i:boundary)\s*=\s*"?)%s(?=(?:--)?[ \t]*(?:[\n";]|\Z))'
            entity = re.sub(pattern % re.escape(name), rb"\1part.%d." % number, entity)
    return entity


def _walk(node: PyLazyMimePart, outer: Headers, depth: int) -> Iterator[Part | Container]:
    kind = _kind(node)
    if not kind.startswith("multipart/"):
        yield from _leaf(node, kind, outer, depth)
    elif kind == "multipart/alternative":
        yield from _alternatives(node.children, outer, depth)
    else:
        for child in node.children:
            yield from _walk(child, outer, depth)


def _kind(node: PyLazyMimePart) -> str:
    return node.content_type.partition(" ")[0]


def _alternatives(
    nodes: list[PyLazyMimePart], outer: Headers, depth: int
) -> Iterator[Part | Container]:
    """One text: the last HTML version, which is what a mail client shows, and the plain one."""
    versions = [list(_walk(node, outer, depth)) for node in nodes if _kind(node) not in _EXTRAS]
    if not any(map(_texts_in, versions)):
        versions += [list(_walk(n, outer, depth)) for n in nodes if _kind(n) in _EXTRAS][-1:]
    plain: list[str] = []
    markup = ""
    for texts in map(_texts_in, versions):
        if any(text.html for text in texts):
            # Apple Mail splits a page at each attachment. The empty block keeps the pieces apart.
            markup = "<div></div>".join(t.html or f"<pre>{escape(t.plain)}</pre>" for t in texts)
            plain += [text.plain for text in texts if text.plain and text.html]
        elif texts:
            plain.append("\n".join(text.plain for text in texts))
    if nodes:
        yield Text("\n".join(dict.fromkeys(plain)), markup)
    yield from (part for version in versions for part in version if not isinstance(part, Text))


def _texts_in(found: list[Part | Container]) -> list[Text]:
    return [p for p in found if isinstance(p, Text) and (p.plain.strip() or p.html.strip())]


def _leaf(
    node: PyLazyMimePart, kind: str, outer: Headers, depth: int
) -> Iterator[Part | Container]:
    fields = {name.lower(): values[0] for name, values in node.headers.items()}
    encoding = fields.get("x-masked-content-transfer-encoding", "").lower()
    if node.is_message or "x-masked-content-type" in fields:
        yield from _forwarded(_content(node, encoding), depth)
        return
    content_type = fields.get("content-type", "")
    is_attached = node.disposition == "attachment"
    file = Attachment(header_text(node.filename.encode()), kind)
    is_whole_body = outer.raw(b"content-type").lower().startswith(kind.encode())
    if format := format_of(kind, file.name, is_whole_body=is_whole_body):
        yield Container(format, file, _content(node, encoding), content_type, is_attached)
        return
    if kind == "application/pgp-encrypted":
        yield PGP_NOTICE
    if kind == "application/x-microsoft-rpmsg-message" or file.name.lower() == "message.rpmsg":
        yield RPMSG_NOTICE
    readable = "/" not in kind or (kind.startswith(("text/", "message/")) and kind != "text/rtf")
    if node.filename or is_attached or not readable:
        yield file
    if readable and not is_attached:
        # A part that forgets its blank line has its first paragraph read as headers.
        lost = "".join(f"{name}\n" for name in node.headers if " " in name)
        yield from _text(_content(node, encoding), kind, content_type.encode(), lost)


def _text(data: bytes, kind: str, content_type: bytes, lost: str = "") -> Iterator[Part]:
    is_html = kind in _HTML_KINDS or b"<html" in data[:200].lower()
    text = lost + to_text(data, charset_of(content_type), is_html=is_html)
    if "-----BEGIN PGP MESSAGE-----" in text and _PGP_ARMOUR.search(text):
        yield PGP_NOTICE
    if kind in _HTML_KINDS or text[:100].lstrip().lower().startswith(_HTML_STARTS):
        yield Text(html=text)
    else:
        yield Text(unflowed(text, content_type))


def _forwarded(raw: bytes, depth: int) -> Iterator[Part | Container]:
    if depth >= FORWARD_LIMIT:
        yield Notice(f"Messages forwarded more than {FORWARD_LIMIT} deep are shown as source.")
        yield Text(to_text(raw))
        return
    headers, body = split(raw)
    shown = {name: headers.text(name.lower().encode()) for name in ("From", "Date", "Subject")}
    lines = [f"{name}: {value}" for name, value in shown.items() if value]
    yield Text("\n".join(["---------- Forwarded message ----------", *lines]))
    yield from _parts(headers, body, depth + 1)


def _content(node: PyLazyMimePart, encoding: str) -> bytes:
    return _decoded((node.content or b"").replace(_MASK, b"\n").removeprefix(_MASK[1:]), encoding)


def _decoded(data: bytes, encoding: str) -> bytes:
    if "quoted-printable" in encoding:
        return binascii.a2b_qp(data)
    if "base64" not in encoding:
        return data
    footer = _LIST_FOOTER.search(data)
    encoded, rest = (data[: footer.start()], data[footer.start() :]) if footer else (data, b"")
    if encoded.strip().count(b" ") * 20 > len(encoded):  # prose that only claims to be base64
        return data
    # Some mailers pad every line, so each run between paddings is decoded alone.
    runs = encoded.translate(None, _NOT_BASE64).split(b"=", LINE_LIMIT)
    runs[-1] = runs[-1].replace(b"=", b"")
    whole = (run[:-1] if len(run) % 4 == 1 else run for run in runs)
    return b"".join(binascii.a2b_base64(run + b"==") for run in whole) + rest
