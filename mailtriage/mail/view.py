"""A message made ready for a screen: all text, all clean, and small."""

import re
from dataclasses import dataclass
from email.utils import getaddresses

from mailtriage.mail.body import Body
from mailtriage.mail.charsets import to_text
from mailtriage.mail.clean import clean
from mailtriage.mail.headers import Headers
from mailtriage.mail.message import Message
from mailtriage.mail.warnings import warnings_about

SOURCE_BYTES = 256 * 1024

_ADDRESS = re.compile(r"[\w.+=%'-]{1,64}@[\w-]+(?:\.[\w-]+)+")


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
        text = clean(to_text(self.source[:SOURCE_BYTES]))
        if len(self.source) > SOURCE_BYTES:
            text += f"\n\n[Source past {SOURCE_BYTES // 1024} KB is not shown.]"
        return text


def view(message: Message) -> View:
    headers = message.headers
    name, address = _mailbox(headers, b"from")
    return View(
        message.id,
        name,
        address,
        headers.text(b"to")[:300],
        message.subject[:500],
        message.received,
        message.body,
        warnings_about(headers, message.body, name, address),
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
