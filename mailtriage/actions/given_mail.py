"""The mail that a person gives to `learn`, under the option that they gave it to."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mailtriage.mail import maildir
from mailtriage.mail.ancestors import names_in
from mailtriage.mail.copies import Copy
from mailtriage.mail.files import Kind, open_quietly
from mailtriage.mail.folder import Folder
from mailtriage.mail.folder_names import folder_of_file, maildir_around, names_a_role
from mailtriage.mail.folder_search import SMALL_FILE
from mailtriage.mail.sources import UnusablePathError, as_typed, discover
from mailtriage.mail.symlinks import real_path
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
    passed_over: Counter[str] = field(default_factory=Counter)  # of the paths themselves
    has_several_paths: bool = False


def mail_given(paths: Sequence[Path], label: Label | None) -> GivenMail:
    """Several paths are likely a shell's `*`, so one that holds no mail is only counted."""
    mailboxes: list[Path] = []
    folders: list[Folder] = []
    names: dict[Path, list[str]] = defaultdict(list)  # of message files, by their real directory
    typed_as: dict[Path, Path] = {}  # those directories, by way of any link
    unusable: list[UnusablePathError] = []
    passed_over: Counter[str] = Counter()
    for path, typed_paths in _by_real_path(paths).items():
        try:
            if len(paths) > 1 and _is_maildir_tmp(path):
                passed_over["unfinished delivery"] += len(names_in(path))
                continue
            files = _maildir_files(path)
            found = () if files else discover(typed_paths, require_mail=False).folders
        except UnusablePathError as error:
            unusable.append(error)
            continue
        if found and _is_message_file(path, found[0].kind):
            files = [path]
        if files:
            directory, typed = files[0].parent, typed_paths[0]
            names[directory] += [file.name for file in files]
            typed_as[directory] = typed if path == directory else typed.parent
        else:
            mailboxes += typed_paths
            folders += found
    if unusable and not (folders or names):
        raise unusable[0]
    passed_over.update(error.counted_as for error in unusable)
    by_directory = [_folder_of(place, typed_as[place], files) for place, files in names.items()]
    return GivenMail(
        label,
        mailboxes,
        folders,
        by_directory,
        passed_over=+passed_over,
        has_several_paths=len(paths) > 1,
    )


def _by_real_path(paths: Sequence[Path]) -> dict[Path, list[Path]]:
    typed: dict[Path, list[Path]] = defaultdict(list)
    for path in dict.fromkeys(map(as_typed, paths)):
        typed[real_path(path)].append(path)
    return typed


def _folder_of(directory: Path, typed: Path, files: Sequence[str]) -> Folder:
    name = folder_of_file(directory / files[0])
    if typed != directory:
        name = replace(name, aliases=(folder_of_file(typed / files[0]),))
    return Folder(directory, name, Kind.MESSAGES, tuple(files))


def _is_maildir_tmp(path: Path) -> bool:
    if path.name != "tmp" or not path.is_dir():
        return False
    return maildir.is_maildir(path.parent) and not maildir.is_maildir(path)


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
    if kind is Kind.MBOX and _NUMBERED.fullmatch(path.name) and not names_a_role(path.name):
        return path.stat().st_size < SMALL_FILE and _has_one_separator(path)
    return kind is Kind.MESSAGES


def _has_one_separator(path: Path) -> bool:
    with open_quietly(path) as file:
        return b"\nFrom " not in file.read()
