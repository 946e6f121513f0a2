"""A message made ready for a screen: all text, all clean, and small."""

import re
from dataclasses import dataclass
from email.utils import getaddresses

from mailtriage.mail.body import Body
from mailtriage.mail.charsets import to_text
from mailtriage.mail.clean import clean
from mailtriage.mail.headers import Headers
from mailtriage.mail.links import host_of
from mailtriage.mail.message import Message

SOURCE_BYTES = 256 * 1024
TEXT_CHECKED = 100_000  # characters searched for misleading links

_ADDRESS = re.compile(r"[\w.+=%'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_DOMAIN = r"(?:[a-z0-9-]{1,63}\.){1,6}(?:com|org|net|gov|edu|info|example|[a-z]{2})\b"
_NAMED_DOMAIN = re.compile(rf"(?:@|\bwww\.|^)({_DOMAIN})", re.IGNORECASE)
_LINK = re.compile(r" <(https?://[^ >]*)>")
_LINK_TEXT = re.compile(rf"(?:https?://|(?<![\w@.-]))({_DOMAIN})(?:/\S*)?$", re.IGNORECASE)


@dataclass(frozen=True)
class View:
    id: str
    name: str
    address: str
    recipients: str
    subject: str
    received: int | None
    body: Body
    warnings: tuple[str, ...]
    source: bytes

    @property
    def source_text(self) -> str:
        text = clean(
            to_text(self.source[:SOURCE_BYTES].replace(b"\r\n", b"\n")).replace("\r", "\n")
        )
        cut = len(self.source) > SOURCE_BYTES
        return text + cut * f"\n\n[Source past {SOURCE_BYTES // 1024} KB is not shown.]"


def view(message: Message) -> View:
    headers = message.headers
    name, address = _mailbox(headers, b"from")
    warnings = [
        _name_warning(name, address),
        _reply_warning(headers, address),
        _authentication_warning(headers),
        _link_warning(message.body.text[:TEXT_CHECKED]),
    ]
    return View(
        message.id,
        name,
        address,
        headers.text(b"to")[:300],
        message.subject[:500],
        message.received,
        message.body,
        tuple(filter(None, warnings)),
        message.raw[: SOURCE_BYTES + 1],
    )


def addresses_in(value: bytes) -> list[str]:
    return _ADDRESS.findall(value.decode("latin-1").lower())


def _mailbox(headers: Headers, field: bytes) -> tuple[str, str]:
    """Split before decoding: an encoded display name can spell out a whole false address."""
    raw = headers.raw(field)[:1000]
    if raw.endswith(b">") and b"<" in raw:
        name, _, address = raw[:-1].rpartition(b"<")
    else:
        try:
            texts = getaddresses([raw.decode("latin-1")])[0]
        except (IndexError, RecursionError):
            texts = ("", "")
        name, address = (text.encode("latin-1") for text in texts)
        if b"@" not in address:
            name, address = raw, b""
    return headers.decode(name).strip('" ').replace('\\"', '"'), headers.decode(address)


def _site(host: str) -> list[str]:
    """Near enough the part that someone registers: example.com, or example.co.uk."""
    parts = host.lower().rpartition("@")[2].rstrip(".").split(".")
    national = len(parts) > 2 and len(parts[-1]) == 2 and len(parts[-2]) <= 3
    return parts[-3:] if national else parts[-2:]


def _name_warning(name: str, address: str) -> str:
    named = _NAMED_DOMAIN.search(name)
    if not named or not address or _site(named[1]) == _site(address):
        return ""
    initials = named.start(1) == 0 and not named[1].lower().endswith(
        ("com", "org", "net", "example")
    )
    return "" if initials else f"The name says {named[1]}, but the address is {address}"


def _reply_warning(headers: Headers, address: str) -> str:
    _, reply_to = _mailbox(headers, b"reply-to")
    to_the_list = reply_to.lower() in addresses_in(headers.raw(b"list-post"))
    if not reply_to or reply_to.lower() == address.lower() or to_the_list:
        return ""
    return f"Replies go to {reply_to}"


def _authentication_warning(headers: Headers) -> str:
    results = set(headers.authentication())
    results.add((b"spf", headers.raw(b"received-spf").lower().partition(b" ")[0]))
    failed = [
        test.decode().upper()
        for test in (b"spf", b"dkim", b"dmarc")
        if {(test, b"fail"), (test, b"softfail")} & results and (test, b"pass") not in results
    ]
    return f"Failed {', '.join(failed)}" if failed else ""


def _link_warning(text: str) -> str:
    for link in _LINK.finditer(text):
        shown = _LINK_TEXT.search(text[max(link.start() - 200, 0) : link.start()].split(" ")[-1])
        host = host_of(link[1])
        if shown and _site(shown[1]) != _site(host):
            return f"A link reads {shown[1]}, but goes to {host}"
    return ""
