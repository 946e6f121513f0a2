"""What a Maildir file is called after a move."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from mailtriage.mail import maildir

_SYNC_MARK = re.compile(r",(?:U|FMD5)=")
_SIZES = re.compile(r",[SW]=\d+")
_STATED_SIZE = re.compile(r",S=(\d+)")


def names_in(folder: Path) -> Iterator[str]:
    """The folder's message files, such as `cur/name`."""
    for part in ("new", "cur"):
        if (folder / part).is_dir():
            with os.scandir(folder / part) as entries:
                yield from (f"{part}/{entry.name}" for entry in entries if entry.name[0] != ".")


def unique_part(file: str) -> str:
    """The start of the name, which stays the same when flags change or mbsync adds its mark."""
    return re.split("[,:;!]", Path(file).name)[0]


def has_sync_mark(file: str) -> bool:
    return bool(_SYNC_MARK.search(file))


def stated_size(file: str) -> int | None:
    match = _STATED_SIZE.search(file)
    return int(match[1]) if match else None


def keyword_letters(file: str) -> str:
    return "".join(filter(str.islower, maildir.flag_letters(file)))


def fresh_name(file: str, *, dated_now: bool) -> str:
    """A new name without flags. A sync tool's mark is dropped, as it holds for one folder."""
    name = Path(file).name
    moment = None if dated_now else maildir.delivery_time(name)
    sizes = "".join(_SIZES.findall(name))  # Dovecot counts its quota by these
    return f"{moment or int(time.time())}.R{os.urandom(8).hex()}.mailtriage{sizes}"


def without_flags(file: str) -> str:
    return maildir.INFO.sub("", Path(file).name)


def renamed(file: str, name: str, keywords: str) -> str:
    """The file under a new name, with its standard flags, and these in place of its keywords."""
    flags = ""
    if info := maildir.INFO.search(file):
        flags = info[1] + "".join(filter(str.isupper, info[2])) + keywords
    return f"{Path(file).parent.name}/{name}{flags}"
