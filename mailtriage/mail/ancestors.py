"""Which directories above an opened path are mail folders, and which only happen to hold it."""

import os
import re
from functools import lru_cache
from itertools import islice
from pathlib import Path

from mailtriage.mail import maildir
from mailtriage.mail.files import NotMailError, sniff
from mailtriage.mail.roles import Role, guess, is_inbox

MOST_ENTRIES = 5000  # looked at in one directory; one with more holds messages, not folders
MAILDIR_NAMES = ("maildir", ".maildir")

_STORE_NAMES = (*MAILDIR_NAMES, "mail", ".mail")
_CLIENT_FOLDER = re.compile(r".+\.(?:sbd|mbox|imapmbox|mozmsgs)|\..+\.directory|subfolders")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-_.]?\d\d)?(?:\.mbox)?(?:\.gz)?")


@lru_cache(maxsize=256)
def highest_folder(opened: Path) -> Path:
    """The outermost directory that is part of the opened folder's name. It may be that folder."""
    highest = opened
    for place in (opened, *opened.parents):
        parent = place.parent
        if place.name.lower() in MAILDIR_NAMES or holds_anything(parent):
            break
        if _is_folder(parent) or place.name == "subfolders" or _PERIOD.fullmatch(place.name):
            highest = parent
        elif _is_store(place):
            break
        elif _is_store(parent):
            return place
    return highest


def is_account(path: Path) -> bool:
    """Whether it is a home or the top of a Maildir++ tree: a user may well be called `spam`."""
    if _is_home(path):
        return True
    subfolders = (name for name in names_in(path) if name.startswith("."))
    return any(guess(name[1:]) in (Role.SENT, Role.DRAFTS) for name in subfolders)


@lru_cache(maxsize=256)
def holds_an_account(path: Path) -> bool:
    """Whether it has both an inbox and a special folder, and is not itself one of an account's."""
    if _is_folder(path.parent) or _has_inbox(path.parent) or not _has_inbox(path):
        return False  # a Trash may hold a whole tree that was deleted
    return any(guess(name.removesuffix(".mbox")) for name in names_in(path))


def holds_anything(path: Path) -> bool:
    """A home directory, or one as near the root as /tmp."""
    return _is_home(path) or len(path.parts) <= 2


def _is_home(path: Path) -> bool:
    return path.parent.name in ("home", "Users") or str(path) == os.environ.get("HOME")


def _is_folder(path: Path) -> bool:
    return bool(_CLIENT_FOLDER.fullmatch(path.name)) or os.path.isdir(path / "cur")  # noqa: PTH112


def _is_store(path: Path) -> bool:
    return path.name.lower() in _STORE_NAMES or _has_inbox(path)


def _has_inbox(path: Path) -> bool:
    inboxes = (name for name in names_in(path) if is_inbox(name.removesuffix(".mbox")))
    return any(_holds_mail(path / name) for name in inboxes)


def _holds_mail(path: Path) -> bool:
    try:
        if path.is_dir():
            files = (path / name for name in names_in(path)[:10])
            return maildir.is_maildir(path) or any(map(_holds_mail, filter(Path.is_file, files)))
        return path.is_file() and (not path.stat().st_size or bool(sniff(path)))
    except (OSError, NotMailError):
        return False


def names_in(path: Path) -> list[str]:
    try:
        with os.scandir(path) as entries:
            return [entry.name for entry in islice(entries, MOST_ENTRIES)]
    except OSError:
        return []
