"""The mail that a person gives to `learn`, under the option that they gave it to."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mailtriage.mail.copies import Copy
from mailtriage.mail.files import Kind, open_quietly
from mailtriage.mail.folder_names import folder_of_file, maildir_around
from mailtriage.mail.roles import guess
from mailtriage.mail.sources import SMALL_FILE, Folder, discover
from mailtriage.store.entries import Label

# Such a file is a message in a folder, even when it starts with a `From ` line as an mbox does.
_NUMBERED = re.compile(r".*\.(?:eml|\d+)|\d+(?:\.\w{8,})?", re.IGNORECASE)


@dataclass(frozen=True)
class GivenMail:
    label: Label | None  # None: as filed
    mailboxes: Sequence[Path] = ()
    folders: Sequence[Folder] = ()  # of the mailboxes; these are read through the index
    # Files that were named one by one. The index holds whole folders only, so it never sees them.
    files: Sequence[Folder] = ()
    piped: Sequence[Copy] = ()


def mail_given(paths: Sequence[Path], label: Label | None) -> GivenMail:
    mailboxes: list[Path] = []
    folders: list[Folder] = []
    names: dict[Path, list[str]] = defaultdict(list)
    for path in dict.fromkeys(Path(os.path.realpath(path.expanduser())) for path in paths):
        if files := _maildir_files(path):
            names[files[0].parent] += [file.name for file in files]
            continue
        found = discover([path], require_mail=False).folders
        if found and _is_message_file(path, found[0].kind):
            names[path.parent].append(path.name)
        else:
            mailboxes.append(path)
            folders += found
    by_directory = [
        Folder(directory, folder_of_file(directory / files[0]), Kind.MESSAGES, tuple(files))
        for directory, files in names.items()
    ]
    return GivenMail(label, mailboxes, folders, by_directory)


def _maildir_files(path: Path) -> list[Path]:
    """The messages that a path within a Maildir stands for, whatever they hold."""
    if not maildir_around(path):
        return []
    if path.is_file():
        return [path]
    entries = sorted(path.iterdir()) if path.is_dir() else []
    if not all(map(Path.is_file, entries)):
        return []
    return [entry for entry in entries if not entry.name.startswith(".")]


def _is_message_file(path: Path, kind: Kind) -> bool:
    if not path.is_file():
        return False
    if kind is Kind.MBOX and _NUMBERED.fullmatch(path.name) and not guess(path.name):
        return path.stat().st_size < SMALL_FILE and _has_one_separator(path)
    return kind is Kind.MESSAGES


def _has_one_separator(path: Path) -> bool:
    with open_quietly(path) as file:
        return b"\nFrom " not in file.read()
