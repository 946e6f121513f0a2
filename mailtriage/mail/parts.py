"""What the body of a message is made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Text:
    """Something to read. With both forms, they are the sender's alternatives."""

    plain: str = ""
    html: str = ""


@dataclass(frozen=True)
class Attachment:
    name: str
    kind: str


@dataclass(frozen=True)
class Notice:
    """Why a message is not shown whole, or not as its sender meant."""

    text: str


Part = Text | Attachment | Notice
