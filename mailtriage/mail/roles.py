"""What a folder is for, guessed from every level of its name in many languages."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache

from mailtriage.errors import TriageError
from mailtriage.mail import special_names
from mailtriage.mail.clean import clean

LONG_NAME = 7  # letters; shorter names become other words without accents, as Koš becomes Kos
MOST_LEVELS = 30  # read of one name; a forged Gmail label can have thousands

# mbsync can flatten `INBOX/Junk` to `INBOX_Junk`. Before a digit, it is a copy's number or a date.
FLATTENED_BREAK = re.compile(r"(?:(?<=^inbox)|(?<=/inbox)|(?<=mail\]))[_-](?=\D)", re.IGNORECASE)
_LEVEL_BREAK = re.compile(
    rf"[/|]|{FLATTENED_BREAK.pattern}|(?<=^inbox)\.|(?<=mail\])\.?", re.IGNORECASE
)
_WORD_BREAK = re.compile(r"[\s_./|-]+")
_COPY_NUMBER = re.compile(r"-\d$")  # Thunderbird's, when a file name is taken
_REMARK = re.compile(r" ?\(([^()]*)\)$")
_PART_OF_YEAR = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|q[1-4]|h[12])"
)
_DATE = rf"(?: {_PART_OF_YEAR})? ?\d[\d ]*{_PART_OF_YEAR}?"
_AGE = re.compile(rf"^(?:old |\d{{4}} (?:\d\d )?)|{_DATE}$| (?:old|bak|archive)$")
_GMAIL = ("[gmail]", "[google mail]")


class Role(StrEnum):
    """In order of precedence, for a Gmail message with several labels."""

    DRAFTS = "drafts"
    CHATS = "chats"
    SENT = "sent"
    JUNK = "junk"
    TRASH = "trash"
    MAIL = "mail"


@dataclass(frozen=True)
class FolderName:
    """A folder's name as it is shown, and all else that decides its role."""

    shown: str  # with `/` between levels
    levels: tuple[str, ...]  # from the top of the mail store, which may not be shown
    opened: int  # how many of the levels lead to the path that the person gave
    aliases: tuple["FolderName", ...] = ()  # its names at the other end of symbolic links
    label_in: "FolderName | None" = None  # for a Gmail label: the folder that the message lies in
    is_takeout: bool = False  # its labels count, whatever role the file's own name has

    @classmethod
    def parse(cls, text: str) -> "FolderName":
        """A name that comes from no path."""
        levels = tuple(level for level in _LEVEL_BREAK.split(text, MOST_LEVELS) if level) or ("",)
        return cls(text, levels, opened=len(levels))

    def __str__(self) -> str:
        return self.shown


def fold(name: str) -> str:
    """Without case. Turkish has a dotted capital and a dotless small i, so all i's are one."""
    folded = unicodedata.normalize("NFC", name).casefold()
    return folded.replace("i\u0307", "i").replace("ı", "i").strip()


def unaccented(name: str) -> str:
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    return unicodedata.normalize("NFC", letters)


def parse_override(option: str) -> tuple[str, Role]:
    name, _, role = option.rpartition("=")
    if not name or role not in list(Role):
        raise TriageError(f"--folder takes NAME=ROLE, and the roles are {', '.join(Role)}.")
    return fold(name), Role(role)


def role_of(folders: Iterable[FolderName | str], overrides: Mapping[str, Role]) -> Role:
    """The role of a message that is in all these folders. Keys of `overrides` are folded."""
    roles = set()
    for name in map(_parsed, folders):
        if name.label_in and (real := role_over_labels(name.label_in, overrides)):
            return real
        roles.add(stated_role(name, overrides))
    return next((role for role in Role if role in roles), Role.MAIL)


def role_over_labels(folder: FolderName, overrides: Mapping[str, Role]) -> Role | None:
    """The role that a folder gives its messages in spite of their Gmail labels."""
    if folder.is_takeout:
        above = _role_of_levels(folder.levels[:-1], overrides)
        return _override(folder.levels, overrides) or above
    return stated_role(folder, overrides)


def stated_role(
    folder: FolderName, overrides: Mapping[str, Role], *, beneath_opened: bool = False
) -> Role | None:
    """The role that a folder's names give it, if any.

    With `beneath_opened`, only the levels beneath the path that the person gave count.
    """
    roles = set()
    for name in (folder, *folder.aliases):
        start = name.opened if beneath_opened else 0
        role = _role_of_levels(name.levels, overrides, start)
        if overrides and role is not _role_of_levels(name.levels, {}, start):
            return role  # an override of one name wins over a guess from another
        roles.add(role)
    return next((role for role in Role if role in roles), None)


def _role_of_levels(
    levels: Sequence[str], overrides: Mapping[str, Role], start: int = 0
) -> Role | None:
    role = None
    for depth in range(start, len(levels)):
        if override := _override(levels[: depth + 1], overrides):
            role = override
        elif role in (None, Role.MAIL, Role.JUNK):  # all that is beneath Trash or Sent is skipped
            role = guess(levels[depth]) or role
            if role is Role.JUNK and denies_junk(levels[depth]):
                role = Role.MAIL
    return role


def denies_junk(level: str) -> bool:
    return _words(level) in _spellings(special_names.NOT_JUNK)


@lru_cache(maxsize=8192)
def guess(level: str) -> Role | None:
    """The role that one level's name stands for."""
    if role := _roles().get(_words(_COPY_NUMBER.sub("", level))):
        return role
    words = _words(level[:200])
    if (remark := _REMARK.search(words)) and remark[1] in _spellings(special_names.NOT_JUNK):
        return None
    bare = _AGE.sub("", _REMARK.sub("", words))
    return None if bare in _spellings(special_names.EVERYDAY_WORDS) else _roles().get(bare)


def is_inbox(name: str) -> bool:
    """Whether one level of a folder's name means the inbox."""
    return _words(_COPY_NUMBER.sub("", name)) in _spellings(special_names.INBOX)


def is_unsure(name: str) -> bool:
    """Whether one level names the folder in which the delivery recipes put unsure mail."""
    return fold(name) == "unsure"


def is_view(folder: FolderName | str) -> bool:
    """Whether it only shows mail that is filed elsewhere, as All Mail does."""
    name = _parsed(folder)
    *above, last = name.levels
    if stated_role(name, {}) or is_inbox(last):
        return False
    if any(map(is_view, name.aliases)):
        return True
    # Gmail's other folders are All Mail, Important and Starred, whatever the language.
    if above and _words(_COPY_NUMBER.sub("", above[-1])) in _GMAIL:
        return True
    return _words(_COPY_NUMBER.sub("", last)) in _spellings(special_names.VIEWS)


def _parsed(name: FolderName | str) -> FolderName:
    return FolderName.parse(name) if isinstance(name, str) else name


def _override(levels: Sequence[str], overrides: Mapping[str, Role]) -> Role | None:
    """The override that names the last of these levels, with the most of those above it."""
    if not overrides:
        return None
    roles = {_words(name.removesuffix("/mbox")): role for name, role in overrides.items()}
    for first in range(len(levels)):
        name = "/".join(levels[first:])
        if role := roles.get(_words(name)) or roles.get(_words(_COPY_NUMBER.sub("", name))):
            return role
    return None


@lru_cache(maxsize=8192)
def _words(name: str) -> str:
    plain = unicodedata.normalize("NFKC", clean(name)).replace("’", "'")
    return _WORD_BREAK.sub(" ", fold(plain)).strip()


@cache
def _spellings(names: str) -> frozenset[str]:
    """The listed names, and the long ones also as they are typed without accents."""
    spellings = set(map(_words, names.split(",")))
    for name in [name for name in spellings if len(name) >= LONG_NAME]:
        spellings.add(_words(unaccented(name.replace("ł", "l"))))
        spellings.add(name.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue"))
    return frozenset(spellings)


@cache
def _roles() -> dict[str, Role]:
    lists = {
        Role.JUNK: special_names.JUNK,
        Role.SENT: special_names.SENT,
        Role.DRAFTS: special_names.DRAFTS,
        Role.TRASH: special_names.TRASH,
        Role.CHATS: special_names.CHATS,
    }
    return {name: role for role, names in lists.items() for name in _spellings(names)}
