"""What other programs, and this one, keep among the mail."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from mailtriage.mail import maildir, proton

# Shaped like mail, but no message: search-index copies, signatures and attachments.
_IMITATIONS = (".wdseml", ".mozeml", ".mailsignature", ".emlxpart")
_USUALLY_NO_MAIL = re.compile(
    r"\..*|dovecot[.-].*|courier.*|maildirfolder|maildirsize|subscriptions|table_of_contents"
    r"|.*\.(?:msf|dat|plist|lock)|filterlog\.html",
    re.DOTALL,
)
_TOOLS = {".git", ".hg", ".svn", ".bzr", ".jj", ".notmuch", ".Spotlight-V100", ".fseventsd"}
_OLD_VERSIONS = re.compile(r"\.(?:stversions|snapshots?|zfs|Trashes|Trash-\d{3,})")
_CACHE = re.compile(r"(?:.*[._-])?(?:h|header|message|body)?caches?\d*|bodies", re.IGNORECASE)
_IN_A_HOME = ("labels.sqlite3", "backups", "sweeps", "memory.json", "config.toml")


def usually_holds_no_mail(name: str) -> bool:
    """Such an entry is read if it does hold mail, but is not worth counting if it does not."""
    return bool(_USUALLY_NO_MAIL.fullmatch(name))


def imitates_mail(name: str) -> bool:
    return name.endswith(_IMITATIONS)


def own_entries(directory: Path, names: Collection[str]) -> set[str]:
    """Of the names in a directory, those that the others show to be a program's own."""
    own = proton.own_files(names)
    if "labels.sqlite3" in names:
        own.update(name for name in names if name.startswith(_IN_A_HOME))
    if "Attachments" in names and "Messages" in names and _has_emlx(directory / "Messages"):
        own.add("Attachments")
    return own


def is_own_directory(path: Path) -> bool:
    """Whether it is a program's own, and so is not searched."""
    if path.name in _TOOLS:
        return not maildir.is_maildir(path)  # in Maildir++, `.git` is a folder called git
    if path.name == "MailData":  # Apple Mail's settings
        in_a_store = re.fullmatch(r"V\d+", path.parent.name)
        return bool(in_a_store) or _holds(path, "Signatures") or _holds(path, "Envelope Index")
    if path.name == "unpacked":
        return is_own_directory(path.parent)
    return path.suffix == ".mozmsgs" or (path.name == "cache" and _holds(path, "index.sqlite3"))


def holds_old_versions(path: Path) -> bool:
    """Snapshots and wastebaskets, which would bring back mail that was deleted or moved."""
    return bool(_OLD_VERSIONS.fullmatch(path.name)) and not maildir.is_maildir(path)


def is_cache(path: Path) -> bool:
    """Whether a hidden directory is where a program keeps copies, from folders of every role."""
    if not _CACHE.fullmatch(path.name):
        return False
    return not maildir.is_maildir(path) and not is_own_directory(path)


def _holds(directory: Path, name: str) -> bool:
    return os.path.lexists(directory / name)


def _has_emlx(directory: Path) -> bool:
    return os.access(directory, os.R_OK | os.X_OK) and any(directory.glob("*.emlx"))
