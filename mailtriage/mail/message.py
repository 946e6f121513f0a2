"""One message. Each view of it is worked out when first asked for."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property

from mailtriage.mail.body import Body, read_body
from mailtriage.mail.headers import Headers, split
from mailtriage.mail.identity import identify, unquoted
from mailtriage.mail.report_safe import unwrapped
from mailtriage.mail.sender import Sender, sender_of

SIZE_LIMIT = 64 * 1024 * 1024  # large providers refuse mail at about 50 MB


@dataclass(frozen=True)
class Message:
    raw: bytes  # as in the mailbox; readers stop just past SIZE_LIMIT
    delivered: int | None = None  # the time in its mbox separator or file name

    @property
    def is_cut(self) -> bool:
        return len(self.raw) > SIZE_LIMIT

    @cached_property
    def _halves(self) -> tuple[Headers, bytes]:
        headers, body = unwrapped(*split(self.raw[:SIZE_LIMIT]))
        return headers, unquoted(body).rstrip()

    @property
    def headers(self) -> Headers:
        return self._halves[0]

    @cached_property
    def id(self) -> str:
        return identify(self.headers, self._halves[1])

    @cached_property
    def subject(self) -> str:
        return self.headers.text(b"subject")

    @cached_property
    def sender(self) -> str:
        return self.headers.text(b"from")

    @cached_property
    def sent_by(self) -> Sender:
        return sender_of(self.headers)

    @property
    def delivery(self) -> int:
        """A hash of its last hop, which a move keeps and a second delivery does not."""
        return zlib.crc32(b"".join(self.headers.raw(b"received").split()))

    @property
    def message_id(self) -> str:
        return self.headers.text(b"message-id")

    @cached_property
    def received(self) -> int | None:
        from mailtriage.mail.arrival import arrival_time  # 8 ms that `classify` does not need

        return arrival_time(self.headers, self.delivered)

    @cached_property
    def body(self) -> Body:
        body = read_body(*self._halves)
        if self.is_cut:
            notice = f"Larger than {SIZE_LIMIT >> 20} MB: only the start is read."
            return replace(body, notices=(notice, *body.notices))
        return body
