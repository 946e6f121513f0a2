"""A message made ready for a screen: all text, all clean, and small."""

import re
from dataclasses import dataclass

from mailtriage.mail.body import Body
from mailtriage.mail.charsets import to_text
from mailtriage.mail.clean import clean
from mailtriage.mail.headers import Headers
from mailtriage.mail.message import Message
from mailtriage.mail.sender import split_from
from mailtriage.mail.warnings import warnings_about

SOURCE_BYTES = 256 * 1024

_ADDRESS = re.compile(r"[\w.+=%'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_IN_BRACKETS = re.compile(r"<([^<>]+)>")
_LINK = re.compile(r"(?:https?://|mailto:)\S{3,4000}", re.IGNORECASE)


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
    is_likely_forged: bool
    unsubscribe: str  # a link; none for a likely forgery, where it would only confirm the address

    @property
    def source_text(self) -> str:
        text = clean(to_text(self.source[:SOURCE_BYTES]))
        if len(self.source) > SOURCE_BYTES:
            text += f"\n\n[Source past {SOURCE_BYTES // 1024} KB is not shown.]"
        return text


def view(message: Message) -> View:
    headers = message.headers
    name, address = split_from(headers)
    warnings = warnings_about(headers, message.body, name, address)
    is_likely_forged = bool(warnings.name or warnings.failures or message.sent_by.fails_dmarc)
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
        is_likely_forged,
        "" if is_likely_forged else _unsubscribe_link(headers),
    )


def addresses_in(value: bytes) -> list[str]:
    return _ADDRESS.findall(value.decode("latin-1").lower())


def _unsubscribe_link(headers: Headers) -> str:
    """The web address if there is one. Long ones are folded, and not always between words."""
    value = "".join(headers.text(b"list-unsubscribe").split())
    offered = _IN_BRACKETS.findall(value) or [value]
    links = [link for link in offered if _LINK.fullmatch(link) and link.isprintable()]
    return min(links, key=lambda link: link.lower().startswith("mailto:"), default="")
