"""A search as notmuch and Gmail users type it, made into a tree of conditions.

Tightest first: `-` and NOT, AND, OR, and a plain space. So `a b OR c` is `a (b OR c)`, as in Gmail.
"""

import re
from collections import deque
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from mailtriage.errors import TriageError
from mailtriage.index.words import words_in

LONGEST = 2000  # characters
DEEPEST = 20  # brackets

_COLUMNS = {"": "", "from": "sender", "to": "recipients", "subject": "subject", "list": "list"}
_FOLDER_FIELDS = ("folder", "label", "in")
FIELDS = (*filter(None, _COLUMNS), *_FOLDER_FIELDS, "is", "before", "after")

_TOKEN = re.compile(
    r"""(?P<open>[({]) | (?P<close>[)}]) | (?P<minus>-(?=\S))
      | (?P<field>[A-Za-z][A-Za-z_-]*):(?!//)
      | ["“”„](?P<phrase>[^"“”]*["“”]?\*?)
      | (?P<word>[^\s(){}"“”„]+)
    """,
    re.VERBOSE,
)
_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")


class State(StrEnum):
    SPAM = "spam"
    HAM = "ham"
    UNSURE = "unsure"
    LABELLED = "labelled"
    UNLABELLED = "unlabelled"
    SKIPPED = "skipped"
    RULED = "ruled"
    UNREAD = "unread"
    READ = "read"
    FLAGGED = "flagged"
    ANSWERED = "answered"
    NEW = "new"


_OTHER_NAMES = {
    "labeled": State.LABELLED,
    "unlabeled": State.UNLABELLED,
    "starred": State.FLAGGED,
    "replied": State.ANSWERED,
}


@dataclass(frozen=True)
class Words:
    words: tuple[str, ...]  # in a row
    column: str  # empty for any
    is_prefix: bool


@dataclass(frozen=True)
class InFolder:
    name: str


@dataclass(frozen=True)
class Is:
    state: State


@dataclass(frozen=True)
class Arrived:
    moment: float
    before: bool  # or else from then on


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class All:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Either:
    parts: tuple["Query", ...]


Query = Words | InFolder | Is | Arrived | Not | All | Either


def parse_query(text: str) -> Query:
    if len(text) > LONGEST:
        raise TriageError(f"A search can have at most {LONGEST:,} characters.")
    parser = _Parser(text)
    parts = parser.sequence("", 0)
    if parser.tokens:
        raise TriageError("The search closes a bracket that it never opened.")
    return All(parts)


class _Parser:
    """`field` is that of the brackets around, as in `from:(a OR b)`."""

    def __init__(self, text: str) -> None:
        found = _TOKEN.finditer(text)
        self.tokens = deque((m.lastgroup or "", m[m.lastgroup or 0]) for m in found)

    def sequence(self, field: str, depth: int) -> tuple[Query, ...]:
        parts = []
        while self.tokens and self.tokens[0][0] != "close":
            parts.append(self._either(field, depth))
        return tuple(parts)

    def _either(self, field: str, depth: int) -> Query:
        parts = [self._all(field, depth)]
        while self._takes("or"):
            parts.append(self._all(field, depth))
        return Either(tuple(parts))

    def _all(self, field: str, depth: int) -> Query:
        parts = [self._one(field, depth)]
        while self._takes("and"):
            parts.append(self._one(field, depth))
        return All(tuple(parts))

    def _takes(self, operator: str) -> bool:
        is_next = bool(self.tokens) and self.tokens[0] in _spellings(operator)
        if is_next:
            self.tokens.popleft()
            following = self.tokens[0] if self.tokens else ("close", "")
            if following[0] == "close" or following in (*_spellings("or"), *_spellings("and")):
                raise TriageError(f"The search lacks a word after {operator.upper()}.")
            if following == ("word", "not"):
                self.tokens[0] = "word", "NOT"
        return is_next

    def _one(self, field: str, depth: int) -> Query:
        if depth > DEEPEST:
            raise TriageError("The search has too many brackets or negations inside each other.")
        if not self.tokens or self.tokens[0][0] == "close":
            raise TriageError(f"The search lacks a word{f' after {field}:' if field else ''}.")
        kind, text = self.tokens.popleft()
        following = self.tokens[0][0] if self.tokens else ""
        # In "do not reply" it is a word.
        is_not = text == "NOT" or (text == "not" and following in ("field", "open", "phrase"))
        if kind == "minus" or (kind == "word" and is_not):
            return Not(self._one(field, depth + 1))
        if kind == "field":
            if following == "field":
                raise TriageError(f"The search lacks a word after {text}:, or quotes around one.")
            return self._one(_known_field(text), depth + 1)
        if kind != "open":
            return _condition(field, re.sub('["“”]', "", text) if kind == "phrase" else text)
        parts = self.sequence(field, depth + 1)
        if not self.tokens or not parts:
            raise TriageError("The search has a bracket that is empty or not closed.")
        self.tokens.popleft()
        return All(parts) if text == "(" else Either(parts)


def _spellings(operator: str) -> tuple[tuple[str, str], ...]:
    return ("word", operator), ("word", operator.upper())


def _known_field(name: str) -> str:
    if name.lower() not in FIELDS:
        known = " ".join(f"{field}:" for field in FIELDS)
        raise TriageError(f"There is no field {name}: to search. There are {known}")
    return name.lower()


def _condition(field: str, text: str) -> Query:
    if field in _FOLDER_FIELDS:
        return All(()) if (field, text) == ("in", "anywhere") else InFolder(text)
    if field == "is":
        if text.lower() not in (*State, *_OTHER_NAMES):
            raise TriageError(f"There is no is:{text}. There are {', '.join(State)}.")
        return Is(_OTHER_NAMES.get(text.lower()) or State(text.lower()))
    if field in ("before", "after"):
        return Arrived(_start_of(text), before=field == "before")
    if text == "*" and not field:  # notmuch's search for all mail
        return All(())
    if not (words := words_in(text)):
        raise TriageError(f"`{text}` has no letter or digit to search for.")
    return Words(tuple(words), _COLUMNS[field], text.endswith("*"))


def _start_of(date: str) -> float:
    """In local time. A day and a month before the year could be meant either way round."""
    try:
        if match := _DATE.fullmatch(date):
            year, month, day = (int(part or 1) for part in match.groups())
            return datetime(year, month, day).timestamp()
    except (ValueError, OverflowError, OSError):
        pass
    raise TriageError(f"`{date}` is not a date. Write it as 2026-03-31, 2026-03 or 2026.")
