"""The Maildir format: folder names, and what a file's name says about its message."""

import binascii
import re
from pathlib import Path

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
