"""Stores that look like Maildirs, but whose programs lose track of a file that is moved."""

import os
from collections.abc import Iterable
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice
from pathlib import Path

from mailtriage.sweep import dovecot
from mailtriage.sweep.file_names import names_in

_MOVE_IT_THERE = "Make the moves on its server, with `mailtriage sweep --account NAME`"
_TAG_IT = (
    "Tag the spam instead: "
    "`mailtriage export --all --format notmuch --output - | notmuch tag --batch`"
)
_TAGGED = ("lieer", "mujmap")  # which keep mail for notmuch


class Way(Enum):
    """How the verdicts on a mailbox can be acted on."""

    SWEEP = auto()
    TAG = auto()
    SERVER = auto()
    BY_HAND = auto()


def way_to_act(maildirs: Iterable[Path]) -> Way:
    way = Way.SERVER
    for program in map(OtherStores().program_of, maildirs):
        if not program:
            return Way.SWEEP
        if program in _TAGGED:
            way = Way.TAG
    return way


class OtherStores:
    """It looks at each directory once, so make a new one for each plan."""

    def __init__(self) -> None:
        self.program_of = cache(self._program_of)
        self._names_in = cache(_entries)
        self._has_kmails_folders = cache(self._holds_hidden_directory)
        self._is_in_evolution = cache(self._has_database_above)

    def why_not_sweepable(self, folder: Path) -> str:
        """Whose store this is and what to do instead, or empty if a sweep understands it."""
        program = self.program_of(folder)
        if not program:
            return ""
        advice = _TAG_IT if program in _TAGGED else _MOVE_IT_THERE
        return f"{program} keeps this mail, and knows each file by its name and place. {advice}."

    def _program_of(self, folder: Path) -> str:
        parent = folder.parent
        inside, around = self._names_in(folder), self._names_in(parent)

        def beside(*names: str) -> bool:
            return any(name in inside or name in around for name in names)

        if beside(".gmailieer.json", ".state.gmailieer.json"):
            return "lieer"
        if beside("mujmap.toml", "mujmap.state.json"):
            return "mujmap"
        files = [] if "new" in inside else list(islice(names_in(folder), 5))
        is_named_like_thunderbirds = bool(files) and all(name.endswith(".eml") for name in files)
        if f"{folder.name}.msf" in around or parent.suffix == ".sbd" or is_named_like_thunderbirds:
            return "Thunderbird"
        if beside("..maildir++") or self._is_in_evolution(parent):
            return "Evolution"
        if (
            parent.suffix == ".directory"
            or self._has_kmails_folders(parent)
            or any(part.startswith("akonadi_maildir_resource") for part in folder.parts)
            or parent.parts[-2:] == ("share", "local-mail")
        ):
            return "KMail"
        if beside("courierimapuiddb") and not (dovecot.serves(folder) or dovecot.serves(parent)):
            return "Courier"
        return ""

    def _holds_hidden_directory(self, place: Path) -> bool:
        return any(fnmatchcase(name, ".*.directory") for name in self._names_in(place))

    def _has_database_above(self, place: Path) -> bool:
        return any((above / "folders.db").exists() for above in (place, *place.parents))


def _entries(place: Path) -> set[str]:
    try:
        return set(os.listdir(place))  # noqa: PTH208
    except OSError:
        return set()
