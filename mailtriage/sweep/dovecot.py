"""Dovecot's conventions for a Maildir that it serves: names, subscriptions and keywords."""

import base64
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from string import ascii_lowercase

from mailtriage.errors import TriageError

LOCK_PATIENCE = 30.0  # seconds

_MARKS = ("dovecot-uidlist", "dovecot-uidvalidity", "dovecot.index.log", "dovecot-keywords")
_FS_LAYOUT = re.compile(rb"(?m)^[^#\n]*(?:maildir:.*:LAYOUT=|mailbox_list_layout *= *)fs\b")
_SUBSCRIPTIONS_START = b"V\t2\n\n"


def serves(folder: Path) -> bool:
    return any((folder / name).exists() for name in _MARKS)


def is_root(folder: Path) -> bool:
    return (folder / "dovecot-uidvalidity").exists()


def uses_plain_directories() -> bool:
    """Whether the server on this machine is set to the `fs` layout, and so shows no `.Junk`."""
    for file in Path("/etc/dovecot").rglob("*.conf"):
        with suppress(OSError):
            if _FS_LAYOUT.search(file.read_bytes()):
                return True
    return False


def encode_name(name: str) -> str:
    """A folder's name in IMAP's modified UTF-7."""

    def encode(run: re.Match[str]) -> str:
        return f"&{base64.b64encode(run[0].encode('utf-16-be'), b'+,').decode().rstrip('=')}-"

    return re.sub("[^ -~]+", encode, name.replace("&", "&-"))


def copy_access(model: Path, path: Path) -> None:
    """Give the path the owner and the permissions of a folder, or the server could not use it."""
    status = model.stat()
    path.chmod(status.st_mode & (0o7777 if path.is_dir() else 0o666))
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        os.chown(path, status.st_uid, status.st_gid)


def announce(root: Path, folder: Path) -> None:
    """Subscribe to a new folder. Most mail programs show no other."""
    levels = folder.relative_to(root).parts
    separator = "/"
    if folder.name.startswith("."):
        levels, separator = tuple(folder.name[1:].split(".")), "."
        (folder / "maildirfolder").touch()
        copy_access(root, folder / "maildirfolder")

    def with_folder(old: bytes) -> bytes:
        old = old or _SUBSCRIPTIONS_START
        line = os.fsencode(
            ("\t" if old.startswith(_SUBSCRIPTIONS_START) else separator).join(levels)
        )
        return old if line in old.splitlines() else _with_line(old, line)

    _rewrite(root / "subscriptions", root / "subscriptions.lock", with_folder)


def keyword_names(letters: str, folder: Path) -> list[bytes]:
    """What the small letters among a file's flags stand for in its folder."""
    names = _keywords(_read(folder / "dovecot-keywords"))
    return [names[letter] for letter in letters if letter in names]


def carry_keywords(letters: str, source: Path, target: Path) -> str:
    """The letters that stand for the same keywords in the target. Each folder has its own table."""
    if not letters:
        return ""
    wanted = keyword_names(letters, source)
    table = target / "dovecot-keywords"

    def with_keywords(old: bytes) -> bytes:
        for name in wanted:
            known = _keywords(old)
            if name.lower() not in map(bytes.lower, known.values()):
                free = [at for at, letter in enumerate(ascii_lowercase) if letter not in known]
                if not free:
                    raise TriageError(f"{target} has no room for another keyword.")
                old = _with_line(old, b"%d %s" % (free[0], name))
        return old

    if with_keywords(before := _read(table)) != before:
        _rewrite(table, target / "dovecot-uidlist.lock", with_keywords)
    letter_of = {name.lower(): letter for letter, name in _keywords(_read(table)).items()}
    return "".join(sorted(letter_of[name.lower()] for name in wanted))


def _keywords(table: bytes) -> dict[str, bytes]:
    lines = re.findall(rb"(?m)^(\d+) (.+)$", table)
    return {ascii_lowercase[int(at)]: name for at, name in lines if int(at) < len(ascii_lowercase)}


def _with_line(text: bytes, line: bytes) -> bytes:
    gap = b"\n" if text and not text.endswith(b"\n") else b""
    return text + gap + line + b"\n"


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _rewrite(path: Path, lock: Path, change: Callable[[bytes], bytes]) -> None:
    """As Dovecot does it: under a lock file, and by a rename."""
    deadline = time.monotonic() + LOCK_PATIENCE
    while True:
        try:
            lock.touch(exist_ok=False)
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise TriageError(f"Dovecot holds {lock}. Try again in a few minutes.") from None
            time.sleep(0.05)
    partial = path.with_name(f"{path.name}.mailtriage")
    try:
        partial.write_bytes(change(_read(path)))
        copy_access(path.parent, partial)
        if path.exists():  # Dovecot sees a change only by the time, in whole seconds
            moment = max(time.time(), path.stat().st_mtime + 1)
            os.utime(partial, (moment, moment))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
        lock.unlink()
