"""What a plan needs to know of an account and its mail, on this machine or on a server."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from mailtriage.mail.roles import Role
from mailtriage.store.journal import JournalEntry


class Target(NamedTuple):
    folder: Path
    name: str
    whereabouts: str  # in full
    is_new: bool


class AnyAccount(Protocol):
    @property
    def inbox(self) -> Path | None: ...

    @property
    def has_view(self) -> bool:
        """Then, as at Gmail, the copies of a message in several folders are one on the server."""

    @property
    def destination(self) -> Callable[[Path, str | None], Path]:
        """Where spam from this folder goes, or the folder so named. It may not exist yet."""

    def describe(self, folder: Path) -> Target: ...

    def is_concerned_by(self, entry: JournalEntry) -> bool:
        """False if the move was of another account's copy of the message."""


A = TypeVar("A", bound=AnyAccount, covariant=True)


@dataclass(frozen=True)
class Placed(Generic[A]):
    """One copy of a message."""

    folder: Path
    account: A
    role: Role
    in_view: bool

    @property
    def is_filed(self) -> bool:
        """Whether its place says if it is wanted: in Junk, or among ordinary mail."""
        return self.role in (Role.MAIL, Role.JUNK) and not self.in_view


AnyCopy = Placed[AnyAccount]
