"""What the index gives to those who ask it."""

from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from mailtriage.learn.features import Rows
from mailtriage.mail.copies import Location
from mailtriage.mail.files import Kind
from mailtriage.mail.sender import Sender


class Result(IntEnum):
    """What a command has worked out, and keeps for the next."""

    MARGINS = 1  # by row; NaN where none is known
    ESTIMATE = 2


class IndexedCopy(NamedTuple):
    """What the index knows of one copy of a message."""

    folder: int
    data: str  # the path to read: the folder's, or that of its unpacked form
    location: Location
    state: int
    gmail_labels: str
    delivery: int  # copies with the same one came through the mail as one


class IndexedFolder(NamedTuple):
    number: int
    path: Path
    data: str
    kind: Kind
    stamp: str
    pruned: str
    complete: bool


class Group(NamedTuple):
    """The copies in one folder that are alike in all that decides their role."""

    folder: int
    gmail_labels: str
    state: int
    rows: Rows


class Summary(NamedTuple):
    id: str
    received: int | None
    sender: str
    subject: str
    sent_by: Sender

    @property
    def line(self) -> str:
        return f"{self.sender[:30]:<30}  {self.subject[:60]}"
