"""Stores that look like Maildirs, but whose programs lose track of a file that is moved."""

from collections.abc import Iterable
from enum import Enum, auto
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
    for program in map(_program_of, maildirs):
        if not program:
            return Way.SWEEP
        if program in _TAGGED:
            way = Way.TAG
    return way


def why_not_sweepable(folder: Path) -> str:
    """Whose store this is and what to do instead, or empty if a sweep understands it."""
    program = _program_of(folder)
    if not program:
        return ""
    advice = _TAG_IT if program in _TAGGED else _MOVE_IT_THERE
    return f"{program} keeps this mail, and knows each file by its name and place. {advice}."


def _program_of(folder: Path) -> str:
    def beside(*names: str) -> bool:
        return any((place / name).exists() for place in (folder, folder.parent) for name in names)

    if beside(".gmailieer.json", ".state.gmailieer.json"):
        return "lieer"
    if beside("mujmap.toml", "mujmap.state.json"):
        return "mujmap"
    names = list(islice(names_in(folder), 5))
    named_like_thunderbirds = bool(names) and all(name.endswith(".eml") for name in names)
    if (
        Path(f"{folder}.msf").exists()
        or folder.parent.suffix == ".sbd"
        or (named_like_thunderbirds and not (folder / "new").exists())
    ):
        return "Thunderbird"
    if beside("..maildir++") or any((place / "folders.db").exists() for place in folder.parents):
        return "Evolution"
    if (
        folder.parent.suffix == ".directory"
        or any(folder.parent.glob(".*.directory"))
        or any(part.startswith("akonadi_maildir_resource") for part in folder.parts)
        or folder.parent.parts[-2:] == ("share", "local-mail")
    ):
        return "KMail"
    if beside("courierimapuiddb") and not (dovecot.serves(folder) or dovecot.serves(folder.parent)):
        return "Courier"
    return ""
