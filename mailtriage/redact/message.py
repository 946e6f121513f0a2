"""Redacting a message. It is decoded and written anew, so that no encoding can hide a detail."""

import base64
import binascii
import email
import re
from collections.abc import Iterable
from email.header import Header
from email.message import Message as Entity
from email.utils import encode_rfc2231, format_datetime, formataddr, parsedate_to_datetime

from mailtriage.mail.charsets import to_text
from mailtriage.mail.flowed import unflowed
from mailtriage.mail.headers import envelope_length, header_text
from mailtriage.mail.message import Message
from mailtriage.mail.sender import plain_address
from mailtriage.redact.owner import Owner, people_in
from mailtriage.redact.page import redacted_page
from mailtriage.redact.stand_ins import Detail
from mailtriage.redact.text import TextRedactor

DEEPEST = 20  # levels of parts
LONGEST_LINE = 990  # bytes

_PEOPLE = frozenset("from to cc bcc reply-to sender resent-from resent-to resent-sender".split())
_IDS = frozenset("message-id resent-message-id in-reply-to references content-id".split())
# Any other header may hold a code for the reader, so its value is replaced whole.
_READABLE = frozenset(
    """subject received return-path delivered-to errors-to organization precedence importance
    list-id list-post list-unsubscribe list-unsubscribe-post list-help list-subscribe list-archive
    authentication-results received-spf auto-submitted content-language user-agent x-mailer x-sender
    x-mimeole x-priority x-msmail-priority x-originating-ip x-gmail-labels""".split()
)
_WRITTEN_ANEW = frozenset(
    "content-type content-transfer-encoding content-disposition content-length mime-version".split()
)
_NAME = re.compile(r"[A-Za-z][A-Za-z\d-]{0,60}")
_TYPE = re.compile(r"[a-z]{1,15}/[a-z\d.+-]{1,80}")
_SIGNER = re.compile(r"\b[vads]=[\w.-]+")
_QUEUE_ID = re.compile(r" id \S+")
_SIGNATURE = re.compile(r" header\.b=[^\s;]+")
_PROPERTY = re.compile(r"\b(?:header|smtp)\.\w+=")
_UUENCODED = re.compile(r"^begin [0-7]{3} .*(?:\n[ -`]*$)*(?:\nend$)?", re.MULTILINE)
_FOLDED_LINE = re.compile(r"\S.{0,75}(?!\S)|\S+")  # whole words; `textwrap` is much slower
_STARTS_AS_HTML = re.compile(r"\s*<(?:html|!doctype h)", re.IGNORECASE)


class _BrokenError(Exception):
    """The standard library cannot make out the message's parts."""


# The library raises the last two over a malformed parameter, such as a file's name.
_BROKEN = (_BrokenError, RecursionError, ValueError, TypeError)


class Redactor:
    """One for each export: within it, the same value has the same stand-in."""

    def __init__(self, owner: Owner) -> None:
        self._text = TextRedactor(owner)
        self.stand_ins, self.text = self._text.stand_ins, self._text.text

    def message(self, message: Message) -> Message:
        raw = message.raw[envelope_length(message.raw) :].replace(b"\r\n", b"\n").lstrip(b"\n")
        try:
            entity = email.message_from_bytes(raw)
            head, body = self._headers(entity), self._content(entity, 0)
        except _BROKEN:  # our own reader makes sense of more
            head = self._fields(
                (name.decode("latin-1"), value)
                for name, values in message.headers.fields.items()
                for value in values
            )
            body = _text_part("text/plain", self.text(message.body.text), "", "")
        return Message(b"%sMIME-Version: 1.0\n%s" % (head, body), message.received)

    def _headers(self, entity: Entity) -> bytes:
        return self._fields((name, _as_bytes(value)) for name, value in entity.raw_items())

    def _fields(self, fields: Iterable[tuple[str, bytes]]) -> bytes:
        lines = []
        for name, raw in fields:
            if (
                _NAME.fullmatch(name)
                and name.lower() not in _WRITTEN_ANEW
                and self.text(name) == name
            ):
                value = self._value(name.lower(), b" ".join(raw.split()))
                lines.append(_header_line(name, value))
        return b"".join(lines)

    def _value(self, name: str, raw: bytes) -> str:
        value = header_text(raw)
        if name in _PEOPLE and (people := people_in(raw)):
            return ", ".join(self._person(*person) for person in people)
        if name in _IDS:
            return " ".join(map(self._id, re.findall("<([^<>]*)>", value) or [value]))
        if name in ("date", "resent-date"):
            return _date(value)
        if name == "received" and (moment := _date(value.rpartition(";")[2])):
            return f"{self.text(_QUEUE_ID.sub('', value.rpartition(';')[0]))}; {moment}"
        if name == "authentication-results":
            return self.text(_PROPERTY.sub(r"\g<0> ", _SIGNATURE.sub("", value))).replace("= ", "=")
        if name == "dkim-signature":
            return self.text("; ".join(_SIGNER.findall(value)[:4]))
        if name in _READABLE or name in _PEOPLE:
            return self.text(value)
        return self.stand_ins.of(Detail.CODE, value)

    def _person(self, name: str, address: str) -> str:
        new = self._text.address(address)
        if name and self._text.owner.has(address):
            name = self._text.owners_stand_in(name)
        elif name.lower() == address.lower().rpartition("@")[0]:
            name = new.partition("@")[0]
        else:
            name = self.text(name)
        new = (plain_address(new) or new).encode("ascii", "ignore").decode()
        if name.isascii():
            return formataddr((name, new))
        return f"{Header(name, 'utf-8').encode(maxlinelen=72)} <{new}>"

    def _id(self, id: str) -> str:
        return f"<{self._text.address(id)}>"

    def _content(self, entity: Entity, depth: int) -> bytes:
        """Its content headers, an empty line, and its body."""
        kind, payload = entity.get_content_type(), entity.get_payload()
        if depth > DEEPEST or entity.defects:
            raise _BrokenError
        if not _TYPE.fullmatch(kind) or self._text.names_owner(kind):
            kind = "application/octet-stream"
        is_attached = entity.get_content_disposition() == "attachment"
        parts = (
            [part for part in payload if isinstance(part, Entity)] if entity.is_multipart() else []
        )
        if kind.startswith("multipart/") and parts:
            return self._multipart(kind, parts, depth)
        is_encoded = str(entity.get("content-transfer-encoding", "")).lower().startswith(("b", "q"))
        if kind == "message/rfc822" and parts and not is_attached and not is_encoded:
            inner = self._headers(parts[0]) + self._content(parts[0], depth + 1)
            return b"Content-Type: message/rfc822\n\n" + inner
        if kind in ("text/plain", "text/html") and not is_attached and not entity.get_filename():
            return self._readable(entity, kind)
        return self._emptied(entity, kind)

    def _multipart(self, kind: str, parts: list[Entity], depth: int) -> bytes:
        kind = kind if kind in ("multipart/alternative", "multipart/related") else "multipart/mixed"
        contents = [self._content(part, depth + 1) for part in parts]
        boundary = b"=_%d_" % depth
        while any(boundary in content for content in contents):
            boundary += b"x"
        body = b"".join(b"--%s\n%s\n" % (boundary, content) for content in contents)
        head = b'Content-Type: %s; boundary="%s"' % (kind.encode(), boundary)
        return b"%s\n\n%s--%s--\n" % (head, body, boundary)

    def _readable(self, entity: Entity, kind: str) -> bytes:
        data, charset = entity.get_payload(decode=True), entity.get_content_charset() or ""
        if entity.defects or not isinstance(data, bytes):
            raise _BrokenError
        text = to_text(data, charset, is_html=kind == "text/html")
        if kind == "text/html" or _STARTS_AS_HTML.match(text):
            text = redacted_page(text, self._text)
        else:
            text = unflowed(text, _as_bytes(str(entity.get("content-type", ""))).lower())
            text = self.text(_UUENCODED.sub("[attachment]", text))
        encoding = str(entity.get("content-transfer-encoding", "")).strip().lower()
        return _text_part(kind, text, charset, encoding)

    def _emptied(self, entity: Entity, kind: str) -> bytes:
        self.stand_ins.counts[Detail.ATTACHMENT] += 1
        if kind.startswith(("multipart/", "message/")):  # these may not be empty
            kind = "application/octet-stream"
        name = self.text(header_text(_as_bytes(entity.get_filename() or "")))[:200]
        naming = f"; filename*={encode_rfc2231(name, 'utf-8')}" if name else ""
        return f"Content-Type: {kind}\nContent-Disposition: attachment{naming}\n\n".encode()


def _text_part(kind: str, text: str, charset: str, encoding: str) -> bytes:
    """In its old charset and encoding where those still fit, as they tell something of a mailer."""
    data = text.encode(errors="replace")
    if not data.isascii() or not re.fullmatch(r"us-ascii|iso-8859-\d+|windows-125\d|", charset):
        charset = "utf-8"
    if encoding == "base64":
        data = base64.encodebytes(data)
    elif encoding == "quoted-printable" or max(map(len, data.split(b"\n"))) > LONGEST_LINE:
        data, encoding = binascii.b2a_qp(data), "quoted-printable"
    elif not data.isascii():
        encoding = "8bit"
    elif encoding not in ("7bit", "8bit"):
        encoding = ""
    lines = [f"Content-Type: {kind}; charset={charset}" if charset else f"Content-Type: {kind}"]
    lines += [f"Content-Transfer-Encoding: {encoding}"] if encoding else []
    return "\n".join([*lines, "", ""]).encode() + data


def _header_line(name: str, value: str) -> bytes:
    if not value.isascii():
        return f"{name}: {Header(value, 'utf-8', header_name=name).encode()}\n".encode()
    words = " ".join([word[: LONGEST_LINE - 100] for word in value.split()])
    return "{}: {}\n".format(name, "\n ".join(_FOLDED_LINE.findall(words))).encode()


def _date(text: str) -> str:
    """Without its comment. Empty if the text is no date."""
    try:
        return format_datetime(parsedate_to_datetime(text))
    except (ValueError, OverflowError, IndexError):
        return ""


def _as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
