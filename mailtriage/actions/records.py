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
    to_file_in: str | None  # by a rule
    pick: str | None
    weight: float | None
    labelled_at: int | None
    split: str

    @property
    def group(self) -> str:
        """The name of the mailbox or tag that it goes under."""
        if self.label is None:
            return "unsorted"
        return f"predicted-{self.label}" if self.source == "predicted" else self.label

    def fields(self) -> dict[str, object]:
        """In the order of `COLUMNS`."""
        message = self.message
        return {
            "id": self.id,
            "label": self.label,
            "source": self.source,
            "score": self.score,
            "received": iso_time(self.received),
            "from": message.sender,
            "subject": message.subject,
            "text": message.body.text,
            "message_id": message.message_id or None,
            "folder": self.folder,
            "verdict": self.verdict,
            "pick": self.pick,
            "weight": self.weight,
            "labelled_at": iso_time(self.labelled_at),
            "to": message.headers.text(b"to"),
            "list_id": message.sent_by.list_id or None,
            "links": self._links(),
            "split": self.split,
        }

    def as_json(self) -> bytes:
        return json.dumps(self.fields(), ensure_ascii=False).encode() + b"\n"

    def _links(self) -> list[str]:
        body = self.message.body
        in_plain_text = (urls_in(section.plain) for section in body.sections)
        return [*dict.fromkeys(chain((link.target for link in body.links()), *in_plain_text))]
