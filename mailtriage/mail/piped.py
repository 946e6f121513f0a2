"""Mail on standard input: one message, or an mbox of several."""

import io
import re

from mailtriage.mail import mbox
from mailtriage.mail.copies import Copy, Location, read_span
from mailtriage.mail.message import Message

_BOUNDARY = re.compile(rb'boundary\s*=\s*(?:"([^"]+)"|([^\s;]+))', re.IGNORECASE)


def several_in(raw: bytes) -> list[Copy]:
    """The messages of an mbox, or none if this is a single message."""
    if not mbox.starts_mbox(raw[: mbox.PROBE]):
        return []
    file = io.BytesIO(raw)
    spans = list(mbox.spans(file))
    if len(spans) < 2 or _is_one_multipart(raw, spans[1][0]):
        return []
    return [read_span(file, Location("", *span)) for span in spans]


def _is_one_multipart(raw: bytes, split: int) -> bool:
    """Whether what seems a second message is an attachment, piped with its `From ` unquoted."""
    match = _BOUNDARY.search(Message(raw[:split]).headers.raw(b"content-type"))
    if not match:
        return False
    closing = b"--%s--" % (match[1] or match[2])
    return closing not in raw[:split] and raw.count(closing) == 1 and raw.rstrip().endswith(closing)
