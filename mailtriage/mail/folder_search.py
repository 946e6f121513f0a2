"""Searching a file or a directory for folders of mail."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from mailtriage.mail import housekeeping, maildir
from mailtriage.mail.archive_peek import shows_mail
from mailtriage.mail.archives import UNFINISHED
from mailtriage.mail.clean import one_line
from mailtriage.mail.files import (
    EMPTY,
    NOT_MAIL,
    ArchiveError,
    Kind,
    NotMailError,
    is_takeout,
    sniff,
    stamp_of_path,
)
from mailtriage.mail.folder import ITSELF, NO_FOLDER, Folder
from mailtriage.mail.folder_names import folder_name, maildir_name, names_a_role
from mailtriage.mail.roles import FolderName, stated_role
from mailtriage.mail.symlinks import Symlink

SMALL_FILE = 1024 * 1024
UNREADABLE = "unreadable file or folder"

# Directories of these can be huge, so they are taken by name and checked as they are read.
_MESSAGE_NAME = re.compile(r".*\.emlx?|\d+(?:\.[0-9a-f]{8,})?", re.IGNORECASE)
_NUMBERED = re.compile(r".*\.\d+")  # a message such as `msg.17`, or an mbox such as `sent.2019`
_BUCKET = re.compile(r"[0-9a-f]{2}")  # Evolution spreads a folder over `cur/00` to `cur/3f`
_PACKED = re.compile(r"(?<=.)\.(?:zip|tgz|tar(?:\.gz)?|(?:tar\.)?(?:bz2|xz|zst))$", re.IGNORECASE)


@dataclass(frozen=True)
class Search:
    """A walk through all that lies under one path. It adds to the collections that it is given."""

    root: Path
    passed_over: Counter[str]
    stamps: dict[Path, str]
    links: list[Symlink]
    seen: set[Path] = field(default_factory=set)
    put_off: list[tuple["Search", Path]] = field(default_factory=list)  # links to directories
    is_hidden: bool = False  # under a hidden directory, where files that are no mail are the rule

    def folders(self) -> Iterator[Folder]:
        root = self.root
        root.stat()  # fails, with the reason, for a path that is missing
        if root.is_dir():
            yield from self._tree()
        elif not root.is_file():
            raise NotMailError("a pipe or device", "Save the mail to a file first")
        elif housekeeping.imitates_mail(root.name):
            raise NotMailError("a mail program's own file", "Give the mailbox that it belongs to")
        elif (kind := _kind_of_file(root)) is Kind.MESSAGES:
            yield Folder(root, FolderName(one_line(root.name), NO_FOLDER, opened=1), kind, ITSELF)
        else:
            yield Folder(root, _mbox_name(root, _plainly_named(root)), kind, named=True)

    def _tree(self) -> Iterator[Folder]:
        """Links come last, so that a directory is met under its real name if it can be."""
        yield from self._directory(self.root)
        while self.put_off:
            search, link = self.put_off.pop(0)
            try:
                yield from search._directory(link)
            except (OSError, RecursionError):
                self.passed_over[UNREADABLE] += 1

    def _directory(self, path: Path, *, with_files: bool = True) -> Iterator[Folder]:
        real = path.resolve()
        if real in self.seen or housekeeping.is_own_directory(real):
            return
        self.seen.add(real)
        self.stamps[path] = stamp_of_path(path)
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        os.lstat(f"{path}/.")  # fails for a directory that may be listed but not entered
        own = housekeeping.own_entries(path, {entry.name for entry in entries})
        box = None
        if maildir.is_maildir(path):
            box = Folder(path, maildir_name(path, self.root, _accessible(entries)), Kind.MAILDIR)
            yield box
        loose: list[str] = []
        for entry in entries:
            if entry.name in own:
                continue
            try:
                if box and entry.name in maildir.PARTS and entry.is_dir():
                    yield from self._maildir_part(box, Path(entry.path))
                elif entry.is_dir():
                    yield from self._subdirectory(Path(entry.path), real)
                elif with_files and (kind := self._kind_of(entry, among_messages=bool(loose))):
                    if kind is Kind.MESSAGES:
                        loose.append(entry.name)
                    else:
                        child = Path(entry.path)
                        if entry.is_symlink():
                            self.links.append(Symlink(child, self.root))
                        yield Folder(child, _mbox_name(child, self.root), kind)
            except (OSError, RecursionError):
                self.passed_over[UNREADABLE] += 1
        if box:  # this path already names the Maildir, so each stray file is a folder of its own
            for name in loose:
                yield Folder(path / name, box.name, Kind.MESSAGES, ITSELF)
        elif loose:
            yield Folder(path, folder_name(path, self.root), Kind.MESSAGES, tuple(loose))

    def _subdirectory(self, path: Path, real_parent: Path) -> Iterator[Folder]:
        if path.is_symlink() and real_parent.is_relative_to(path.resolve()):
            self.passed_over["link that loops"] += 1
        elif housekeeping.holds_old_versions(path):
            self.passed_over["folder of snapshots or deleted files"] += 1
        elif (self.is_hidden or _is_hidden(path)) and housekeeping.is_cache(path):
            self.passed_over["program's cache"] += 1
        else:
            search = replace(self, is_hidden=True) if _is_hidden(path) else self
            if path.is_symlink():
                self.links.append(Symlink(path, self.root))
                self.put_off.append((search, path))
            else:
                yield from search._directory(path)

    def _maildir_part(self, box: Folder, part: Path) -> Iterator[Folder]:
        """The mail in `cur`, `new` or `tmp` that is not the Maildir's own."""
        inside = maildir.directories_in(part)
        if inside and maildir.is_maildir(part):  # a subfolder with one of those three names
            yield from self._directory(part, with_files=False)
            return
        if part.name == "tmp":
            if unfinished := sum(name[0] != "." for *_, names in os.walk(part) for name in names):
                self.passed_over["unfinished delivery"] += unfinished
            return
        in_buckets: list[str] = []
        for directory in inside:
            try:
                for folder in replace(self, root=part)._directory(directory):
                    bucket = folder.path.name
                    if folder.files and folder.path == directory and _BUCKET.fullmatch(bucket):
                        in_buckets += [f"{bucket}/{file}" for file in folder.files]
                    else:
                        yield replace(folder, name=_beneath(box.name, folder))
            except OSError:
                self.passed_over[UNREADABLE] += 1
        if in_buckets:
            yield Folder(part, box.name, Kind.MESSAGES, tuple(in_buckets))

    def _kind_of(self, entry: os.DirEntry[str], *, among_messages: bool) -> Kind | None:
        """None for an entry that holds no mail, which is counted if it might be missed."""
        if housekeeping.imitates_mail(entry.name):
            return None
        if not entry.is_file():
            entry.stat()  # fails for a link to nowhere
            return None
        doubtful = housekeeping.usually_holds_no_mail(entry.name)
        try:
            if doubtful:
                return _kind_by_content(Path(entry.path))
            if among_messages and _MESSAGE_NAME.fullmatch(entry.name) and _is_small(entry):
                return Kind.MESSAGES
            kind = _kind_of_file(Path(entry.path))
            return Kind.MESSAGES if kind is Kind.MBOX and _is_small_message(entry) else kind
        except NotMailError as error:
            if error.what in (EMPTY, UNFINISHED):  # it may be filled yet
                self.stamps[Path(entry.path)] = stamp_of_path(Path(entry.path))
            expected = (doubtful or self.is_hidden) and not error.may_hide_mail
            if error.what != EMPTY and not expected:  # an empty file is an empty folder
                self.passed_over[f"file that is {error.what}"] += 1
            return None


def _kind_by_content(path: Path) -> Kind:
    try:
        return sniff(path)
    except ArchiveError:
        shows_mail(path)  # refuses one that surely has none
        return Kind.ARCHIVE


def _kind_of_file(path: Path) -> Kind:
    try:
        return _kind_by_content(path)
    except NotMailError as error:  # a message may be garbage; its name still says what it is
        if error.what == NOT_MAIL and path.suffix.lower() in (".eml", ".emlx"):
            return Kind.MESSAGES
        raise


def _is_small_message(entry: os.DirEntry[str]) -> bool:
    """Whether a file that starts as an mbox does is rather one of a folder's messages."""
    if _MESSAGE_NAME.fullmatch(entry.name):
        return _is_small(entry)
    is_numbered = bool(_NUMBERED.fullmatch(entry.name))
    return is_numbered and not names_a_role(entry.name) and _is_small(entry)


def _is_small(entry: os.DirEntry[str]) -> bool:
    return entry.stat().st_size < SMALL_FILE


def _is_hidden(directory: Path) -> bool:
    """Maildir++ and KMail start the names of ordinary folders with a dot."""
    if directory.name[0] != ".":
        return False
    return not maildir.is_maildir(directory) and directory.suffix != ".directory"


def _mbox_name(path: Path, root: Path) -> FolderName:
    name = folder_name(_plainly_named(path), root)
    if stated_role(name, {}) and is_takeout(path):  # without a role, its labels count anyway
        return replace(name, is_takeout=True)
    return name


def _beneath(parent: FolderName, child: Folder) -> FolderName:
    own = child.name.levels[child.name.opened :] or (one_line(child.path.name),)
    return FolderName("/".join((parent.shown, *own)), (*parent.levels, *own), parent.opened)


def _accessible(entries: Collection[os.DirEntry[str]]) -> set[str]:
    """The names, less those of directories that cannot be looked into."""
    return {
        entry.name
        for entry in entries
        if os.access(entry.path, os.X_OK) or os.path.isfile(entry.path)  # noqa: PTH113
    }


def _plainly_named(mbox: Path) -> Path:
    """Without what only hides or compresses it: `.Junk.xz` is still Junk."""
    name = _PACKED.sub("", mbox.name)
    return mbox.parent / (name.lstrip(".") or name)
