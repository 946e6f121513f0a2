"""All that can happen to the core."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mailtriage.core.pool import Pool
from mailtriage.core.questions import Question, Queue
from mailtriage.core.snapshot import Model, Scores
from mailtriage.index.background import Reading
from mailtriage.learn.features import Floats
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.verdict import Caution
from mailtriage.mail.sources import Sources
from mailtriage.store.entries import Label
from mailtriage.store.label_store import FiledMessage
from mailtriage.store.rules import Rule
from mailtriage.store.saved_filter import SavedFilter

# What the person does


@dataclass(frozen=True)
class Labelled:
    question: Question
    label: Label | None  # None skips it
    lookalikes: Sequence[str] = ()  # which get the same label in the same step


@dataclass(frozen=True)
class Marked:
    """One label for messages that were marked in a list."""

    messages: Sequence[str]
    label: Label
    step: int = 0  # to add to, for more messages than can be saved at once


@dataclass(frozen=True)
class Ruled:
    rules: Sequence[Rule]


@dataclass(frozen=True)
class Undone:
    was_stray: bool = False  # the key was not meant, so it is as if it had never been pressed


@dataclass(frozen=True)
class Redone:
    pass


@dataclass(frozen=True)
class Imported:
    messages: Sequence[FiledMessage]
    labels: Mapping[str, Label]


@dataclass(frozen=True)
class CautionSet:
    caution: Caution


@dataclass(frozen=True)
class ChecksWanted:
    """The random checks that an estimate still needs are to come next, in a row."""


@dataclass(frozen=True)
class ServerSwept:
    """The local mail may show it late, or never."""


# What other programs do


@dataclass(frozen=True)
class LabelsMayHaveChanged:
    pass


@dataclass(frozen=True)
class MovesFollowed:
    """The person's moves have become labels, except for those that wait for their word."""

    held: Mapping[Label, int]


@dataclass(frozen=True)
class MailRead:
    """Mail has come, gone or moved, and the index shows it."""

    reading: Reading
    sources: Sources | None = None  # if the folders have changed


# The results of work that is too long for the core's own thread


@dataclass(frozen=True)
class PoolLoaded:
    pool: Pool
    mail_version: int


@dataclass(frozen=True)
class Fitted:
    model: Model


@dataclass(frozen=True)
class Scored:
    share: float
    scores: Scores | None = None  # None if only the share is new
    queue: Queue | None = None


@dataclass(frozen=True)
class Taught:
    saved: SavedFilter


@dataclass(frozen=True)
class Judged:
    filter: LinearFilter
    margins: Floats  # by row, or NaN


@dataclass(frozen=True)
class Settled:
    inputs: object  # of the snapshot for which nothing is left to do


Event = (
    Labelled
    | Marked
    | Ruled
    | Undone
    | Redone
    | Imported
    | CautionSet
    | ChecksWanted
    | ServerSwept
    | LabelsMayHaveChanged
    | MovesFollowed
    | MailRead
    | PoolLoaded
    | Fitted
    | Scored
    | Taught
    | Judged
    | Settled
)
