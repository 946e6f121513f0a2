"""The Maildir format: folder names, and what a file's name says about its message."""

import binascii
import os
import re
from collections.abc import Iterable
from pathlib import Path

from mailtriage.errors import TriageError

PARTS = ("cur", "new", "tmp")
LARGE_DIRECTORY = 64 * 1024  # bytes of names: a thousand messages or so

INFO = re.compile(r"([:;!]2,)([A-Za-z]*)[^:;!]*$")
_DELIVERED = re.compile(r"\d{9,10}(?=[._])")
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")


def is_maildir(path: Path) -> bool:
    """`new` and `tmp` may be missing, and `cur` too before any mail is read."""
    if (path / "cur").is_dir() or ((path / "new").is_dir() and (path / "tmp").is_dir()):
        return True
    return (path / "new").is_dir() and all(
        child.name == "new" or child.name.startswith(".") or not child.is_dir()
        for child in path.iterdir()
    )


def directories_in(part: Path) -> list[Path]:
    """Those inside `cur`, `new` or `tmp`. There are seldom any."""
    try:
        status = part.stat()
        if status.st_size > LARGE_DIRECTORY and status.st_nlink == 2:
            return []  # each would add a link, so the messages need not be listed
        with os.scandir(part) as entries:
            return sorted(Path(e.path) for e in entries if e.is_dir(follow_symlinks=False))
    except OSError:  # counted when its messages are listed
        return []


def check_levels(levels: Iterable[str]) -> None:
    """For a folder that may have to be made. Some disks take `New` for `new`."""
    for level in levels:
        if level.lower() in PARTS:
            raise TriageError(f"A Maildir uses the name {level} itself. Choose another folder.")


def flag_letters(name: str) -> str:
    match = INFO.search(name)
    return match[2] if match else ""


def delivery_time(name: str) -> int | None:
    match = _DELIVERED.match(name)
    return int(match[0]) if match else None


def decode_name(name: str) -> str:
    """A folder name in IMAP's modified UTF-7, as text."""

    def decode(run: re.Match[str]) -> str:
        try:
            return binascii.a2b_base64(run[1].replace(",", "/") + "==").decode("utf-16-be") or "&"
        except ValueError:  # an ordinary name, such as "R&D-old"
            return run[0]

    return _SHIFTED.sub(decode, name)
