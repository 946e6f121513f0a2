"""From a path on the disk to the name that the folder has in its mail program."""

import re
from collections.abc import Sequence
from pathlib import Path

from mailtriage.mail import maildir
from mailtriage.mail.ancestors import (
    MAILDIR_NAMES,
    highest_folder,
    holds_anything,
    is_account,
    names_in,
)
from mailtriage.mail.clean import one_line
from mailtriage.mail.roles import FolderName, guess

_SUFFIX = re.compile(r"(?:\.(?:mbox\d*|imapmbox|mbx|mbs|sbd|mozmsgs|gz|txt))+$", re.IGNORECASE)
_KMAIL_PARENT = re.compile(r"\.(.+)\.directory")
_EVOLUTION_ESCAPE = re.compile("_(2E|5F)")
_EVOLUTION_DIRECTORIES = ("folders", "subfolders")
_APPLE_FOLDER = (".mbox", ".imapmbox")
_DOTTED = (".", "inbox.", "[")  # how a name starts whose dots are surely levels
_ADDRESS = re.compile(r"@|\.(?:com|org|net|edu|gov|io)$", re.IGNORECASE)


def folder_name(path: Path, root: Path) -> FolderName:
    if home := maildir_around(path):  # Junk/cur was opened
        return maildir_name(home, home if home in root.parents else root, set(names_in(home)))
    if path.name == "mbox":  # Apple Mail's export and `readpst -r` name the directory instead
        if root != path:
            path = path.parent
        elif not holds_anything(path.parent):
            path = root = path.parent
    return _name(*_levels(path, root, is_maildir=False))


def maildir_name(path: Path, root: Path, children: set[str]) -> FolderName:
    levels, opened, first_shown = _levels(path, root, is_maildir=True)
    has_subfolders = any(name[0] == "." and (path / name / "cur").is_dir() for name in children)
    is_top = path.name.lower() in MAILDIR_NAMES or has_subfolders
    if not is_top or any(map(guess, levels)):
        return _name(levels, opened, first_shown)
    # The top of a Maildir++ tree is its inbox.
    name = FolderName("Inbox" if path == root else _name(levels, opened, first_shown))
    name.levels = (*levels, "Inbox")
    name.opened = len(name.levels) if path == root else opened
    return name


def folder_of_file(path: Path) -> FolderName:
    """The folder of one message file, as if that had been opened."""
    return folder_name(path.parent, path.parent)


def maildir_around(path: Path) -> Path | None:
    """The Maildir whose `cur` or `new` this is, or holds this."""
    for place in (path, *path.parents[:2]):  # Evolution's cache has directories within `cur`
        if place.name in ("cur", "new") and place.is_dir() and maildir.is_maildir(place.parent):
            return place.parent
    return None


def _name(levels: Sequence[str], opened: int, first_shown: int) -> FolderName:
    name = FolderName("/".join(levels[first_shown:]))
    name.levels, name.opened = tuple(levels), opened
    return name


def _levels(path: Path, root: Path, *, is_maildir: bool) -> tuple[list[str], int, int]:
    """All the levels, how many lead to the root, and the first that is shown."""
    if root not in path.parents:
        root = path
    highest = highest_folder(root)
    places = [place for place in (*reversed(path.parents), path) if place.is_relative_to(highest)]
    if path.name == "Messages":  # Apple Mail's store: Name.mbox/<id>/Data/1/Messages
        places = [place for place in places if place.suffix in _APPLE_FOLDER] or places
    levels: list[str] = []
    opened = own = 0
    for place in places:
        if place.name in _EVOLUTION_DIRECTORIES and place != path:
            continue
        if place == highest and guess(place.name) and is_account(place):
            continue
        own = len(levels)
        levels += _split(place.name, is_maildir=is_maildir and place == path)
        if root.is_relative_to(place):
            opened = len(levels)
    # What lies above the opened folder is shown only from where it gives a role.
    special = [depth for depth, level in enumerate(levels) if guess(level)]
    return levels or ["Inbox"], opened, min(opened, own, *special)


def _split(name: str, *, is_maildir: bool) -> list[str]:
    """The levels in the name of one file or directory."""
    parent = _KMAIL_PARENT.fullmatch(name)
    name = parent[1] if parent else _SUFFIX.sub("", name) or name
    levels = [name]
    if name.lower().startswith(_DOTTED) or (is_maildir and not _ADDRESS.search(name)):
        levels = [level for level in name.split(".") if level] or levels
    unescaped = (_EVOLUTION_ESCAPE.sub(lambda code: chr(int(code[1], 16)), x) for x in levels)
    return [one_line(maildir.decode_name(level)) for level in unescaped]
