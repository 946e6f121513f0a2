"""From a path on the disk to the name that the folder has in its mail program."""

import re
from pathlib import Path
from typing import NamedTuple

from mailtriage.mail import maildir
from mailtriage.mail.ancestors import (
    MAILDIR_NAMES,
    highest_folder,
    holds_an_account,
    holds_anything,
    is_account,
    names_in,
)
from mailtriage.mail.clean import one_line
from mailtriage.mail.roles import FLATTENED_BREAK, FolderName, Role, denies_junk, guess

_SUFFIX = re.compile(  # a number after one is a log rotation's
    r"(?:\.(?:mbox\d*|imapmbox|mbx|mbs|sbd|mozmsgs|gz|txt)(?:\.\d+)?)+$", re.IGNORECASE
)
_KMAIL_PARENT = re.compile(r"\.(.+)\.directory")
_EVOLUTION_ESCAPE = re.compile("_(2E|5F)")
_EVOLUTION_DIRECTORIES = ("folders", "subfolders")
_APPLE_FOLDER = (".mbox", ".imapmbox")
_DOTTED = (".", "inbox.", "[")  # how a name starts whose dots are surely levels
_ADDRESS = re.compile(r"@|\.(?:com|org|net|edu|gov|io)$", re.IGNORECASE)


class _Levels(NamedTuple):
    names: tuple[str, ...]  # from the top of the mail store
    opened: int  # how many of them lead to the path that the person gave
    hidden: int  # how many of them are left out of the name that is shown

    def as_name(self) -> FolderName:
        return FolderName("/".join(self.names[self.hidden :]), self.names, self.opened)


def folder_name(path: Path, root: Path) -> FolderName:
    if home := maildir_around(path):  # Junk/cur was opened
        return maildir_name(home, home if home in root.parents else root, set(names_in(home)))
    if path.name == "mbox":  # Apple Mail's export and `readpst -r` name the directory instead
        if root != path:
            path = path.parent
        elif not holds_anything(path.parent):
            path = root = path.parent
    return _levels(path, root, is_maildir=False).as_name()


def maildir_name(path: Path, root: Path, children: set[str]) -> FolderName:
    name = _levels(path, root, is_maildir=True).as_name()
    has_subfolders = any(child[0] == "." and (path / child / "cur").is_dir() for child in children)
    is_top = path.name.lower() in MAILDIR_NAMES or has_subfolders
    if not is_top or any(map(guess, name.levels)):
        return name
    # The top of a Maildir++ tree is its inbox.
    levels = (*name.levels, "Inbox")
    if path == root:
        return FolderName("Inbox", levels, opened=len(levels))
    return FolderName(name.shown, levels, name.opened)


def names_a_role(file_name: str) -> bool:
    """Whether an mbox of this name would be a special folder."""
    return any(map(guess, _split(file_name, is_mbox=True)))


def folder_of_file(path: Path) -> FolderName:
    """The folder of one message file, as if that had been opened."""
    return folder_name(path.parent, path.parent)


def member_name(archive: FolderName, member: str, *, is_takeout: bool) -> FolderName:
    """The name of an mbox in an archive, which is as a directory to it."""
    parts = [part for part in re.split(r"[/\\]", member) if part.strip(".")] or ["mbox"]
    if parts[0] == "Takeout" and len(parts) > 2 and is_takeout:
        parts = parts[2:]  # the second is the product's name
    if parts[-1] == "mbox" and len(parts) > 1:  # Apple Mail's export names the directory
        parts.pop()
    levels = [level for part in parts[:-1] for level in _split(part)]
    levels += _split(parts[-1].lstrip("."), is_mbox=True)
    return FolderName(
        "/".join(levels),
        (*archive.levels, *levels),
        archive.opened,
        archive.aliases,
        is_takeout=is_takeout,
    )


def maildir_around(path: Path) -> Path | None:
    """The Maildir whose `cur` or `new` this is, or holds this."""
    for place in (path, *path.parents[:2]):  # Evolution's cache has directories within `cur`
        if place.name in ("cur", "new") and place.is_dir() and maildir.is_maildir(place.parent):
            return place.parent
    return None


def _levels(path: Path, root: Path, *, is_maildir: bool) -> _Levels:
    if path.parts[: len(root.parts)] != root.parts:
        root = path
    highest = highest_folder(root)
    places = [path]
    while len(places[0].parts) > len(highest.parts):
        places.insert(0, places[0].parent)
    if path.name == "Messages":  # Apple Mail's store: Name.mbox/<id>/Data/1/Messages
        places = [place for place in places if place.suffix in _APPLE_FOLDER] or places
    levels: list[str] = []
    opened = above_own = 0  # counts of levels: down to the root, and above the folder's own
    for place in places:
        if place.name in _EVOLUTION_DIRECTORIES and place != path:
            continue
        if guess(place.name) and (
            holds_an_account(place) or (place == highest and is_account(place))
        ):
            continue  # an account's name gives no role
        above_own = len(levels)
        if place == path:
            levels += _split(place.name, is_maildir=is_maildir, is_mbox=not path.is_dir())
        else:
            levels += _split(place.name)
        if len(place.parts) <= len(root.parts):
            opened = len(levels)
    # What lies above the opened folder is shown only from where it gives a role.
    special = [depth for depth, level in enumerate(levels) if guess(level)]
    return _Levels(tuple(levels) or ("Inbox",), opened, hidden=min(opened, above_own, *special))


def _split(name: str, *, is_maildir: bool = False, is_mbox: bool = False) -> list[str]:
    """The levels in the name of one file or directory."""
    if parent := _KMAIL_PARENT.fullmatch(name):
        name = parent[1]
    elif not guess(name):  # only its suffix shows that `Out.mbx` is Eudora's outbox
        name = _SUFFIX.sub("", name) or name
    levels = [name]
    if _dots_are_levels(name, is_maildir=is_maildir, is_mbox=is_mbox):
        levels = [level for level in name.split(".") if level] or levels
    unescaped = (_EVOLUTION_ESCAPE.sub(lambda code: chr(int(code[1], 16)), x) for x in levels)
    flat = (one_line(maildir.decode_name(level)) for level in unescaped)
    return [part for level in flat for part in FLATTENED_BREAK.split(level)]


def _dots_are_levels(name: str, *, is_maildir: bool, is_mbox: bool) -> bool:
    if name.lower().startswith(_DOTTED):
        return True
    if not (is_maildir or is_mbox):
        return False
    parts = name.split(".")
    if _ADDRESS.search(name):
        return any(map(_is_folder_above_address, parts[:-2]))
    # An mbox's dots are mostly just dots, so they count only where they bring out a role.
    return is_maildir or (any(map(guess, parts)) and not guess(name) and not denies_junk(name))


def _is_folder_above_address(part: str) -> bool:
    """`Trash.amazon.com` is a folder in Trash, but `chat.example.org` is a host."""
    role = guess(part)
    if role in (Role.JUNK, Role.CHATS):
        return not part.islower()
    return role is not None
