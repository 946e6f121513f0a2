"""One message in an export, with all that is said of it."""

import json
from dataclasses import dataclass
from itertools import chain

from mailtriage.mail.arrival import iso_time
from mailtriage.mail.document import urls_in
from mailtriage.mail.message import Message

# With the type that Hugging Face's `datasets` gives each.
COLUMNS = dict.fromkeys(
    """id label source score received from subject text message_id folder verdict
    pick weight labelled_at to list_id links split""".split(),
    "string",
) | {"score": "float64", "weight": "float64", "links": "list"}


@dataclass(frozen=True)
class Record:
    id: str
    label: str | None
    source: str  # user, moved, rule, imported or predicted
    score: float | None
    received: int | None
    folder: str
    message: Message
    verdict: str  # the label, or else the filter's verdict, which may be unsure
    to_file_in: str | None = None  # by a rule
    pick: str | None = None
    weight: float | None = None
    labelled_at: int | None = None
    split: str = "train"

    @property
    def group(self) -> str:
        """The name of the mailbox or tag that it goes under."""
        if self.label is None:
            return "unsorted"
        return f"predicted-{self.label}" if self.source == "predicted" else self.label

    def fields(self) -> dict[str, object]:
        message = self.message
        values = [self.id, self.label, self.source, self.score, iso_time(self.received)]
        values += [message.sender, message.subject, message.body.text, message.message_id or None]
        values += [self.folder, self.verdict, self.pick, self.weight, iso_time(self.labelled_at)]
        values += [message.headers.text(b"to"), message.sent_by.list_id or None]
        return dict(zip(COLUMNS, [*values, self._links(), self.split], strict=True))

    def as_json(self) -> bytes:
        return json.dumps(self.fields(), ensure_ascii=False).encode() + b"\n"

    def _links(self) -> list[str]:
        body = self.message.body
        in_plain_text = (urls_in(section.plain) for section in body.sections)
        return [*dict.fromkeys(chain((link.target for link in body.links()), *in_plain_text))]
