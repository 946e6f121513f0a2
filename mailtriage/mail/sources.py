"""From the paths that a person names to the folders of mail under them."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mailtriage.errors import TriageError
from mailtriage.mail import housekeeping, maildir
from mailtriage.mail.clean import one_line
from mailtriage.mail.files import Kind, NotMailError, may_be_mail, sniff, stamp_of_path
from mailtriage.mail.folder_names import folder_name, maildir_name
from mailtriage.mail.roles import FolderName

SMALL_FILE = 1024 * 1024
UNREADABLE = "unreadable file or folder"

# Directories of these can be huge, so they are taken by name and checked as they are read.
_MESSAGE_NAME = re.compile(r".*\.(?:emlx?|\d+)|\d+(?:\.[0-9a-f]{8,})?", re.IGNORECASE)
_BUCKET = re.compile(r"[0-9a-f]{2}")  # Evolution spreads a folder over `cur/00` to `cur/3f`
_COMPRESSED = (".bz2", ".xz", ".zst")


@dataclass(frozen=True)
class Folder:
    path: Path
    name: str  # as shown, with `/` between levels
    kind: Kind
    files: tuple[str, ...] = field(default=(), compare=False)  # for Kind.MESSAGES
    named: bool = field(default=False, compare=False)  # a mailbox file that the person gave

    def as_json(self) -> list[Any]:
        """For another process, which reads messages only where the index says they are."""
        name = self.name
        levels = [name.levels, name.opened] if isinstance(name, FolderName) else None
        return [str(self.path), name, levels, self.kind.value, self.files == ("",)]

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Folder":
        path, name, levels, kind, is_one_message = fields
        if levels:
            name = FolderName(name)
            name.levels, name.opened = tuple(levels[0]), levels[1]
        return cls(Path(path), name, Kind(kind), ("",) if is_one_message else ())

    def list_files(self) -> list[str]:
        """Its message files, relative to it."""
        return list(self._maildir_files() if self.kind is Kind.MAILDIR else self.files)

    def has_mail(self) -> bool:
        return self.kind is not Kind.MAILDIR or any(self._maildir_files())

    def _maildir_files(self) -> Iterator[str]:
        """What cannot be read is listed too, so that the attempt to read it gets it counted."""
        # `new` comes first, so that a file moved to `cur` meanwhile is seen at least once.
        for part in ("new", "cur"):
            try:
                with os.scandir(self.path / part) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            continue  # found as a folder of its own
                        if entry.name[0] != "." or may_be_mail(entry.path):
                            yield f"{part}/{entry.name}"
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                yield part


@dataclass(frozen=True)
class Sources:
    paths: tuple[Path, ...]
    folders: tuple[Folder, ...]
    passed_over: Counter[str]  # entries that hold no mail we can read, by what they are
    stamps: Mapping[Path, str] = field(default_factory=dict)  # of where a new folder could appear

    def may_have_new_folders(self) -> bool:
        return any(stamp_of_path(path) != stamp for path, stamp in self.stamps.items())


NO_SOURCES = Sources((), (), Counter())


def discover(paths: Sequence[Path], *, require_mail: bool = True) -> Sources:
    roots = tuple(dict.fromkeys(Path(os.path.realpath(path.expanduser())) for path in paths))
    folders: dict[Path, Folder] = {}
    passed_over: Counter[str] = Counter()
    stamps = {root: stamp_of_path(root) for root in roots}
    problems = []
    for root in roots:
        try:
            found = list(_under(root, passed_over, stamps))
            if not any(folder.has_mail() for folder in found):
                others = "".join(f"; {count} × {what}" for what, count in passed_over.items())
                problems.append(f"{root} holds no mail{others}.")
        except NotMailError as error:
            problems.append(f"{root} is {error.what}. {error.advice}.")
            if error.what != "empty":
                raise TriageError(problems[-1]) from None
            found = []
        except OSError as error:
            raise TriageError(f"Cannot read {error.filename or root}: {error.strerror}.") from None
        for folder in found:
            folders.setdefault(folder.path, folder)
    if require_mail and len(problems) == len(roots):
        raise TriageError(problems[0])
    return Sources(roots, tuple(folders.values()), passed_over, stamps)


def _under(root: Path, passed_over: Counter[str], stamps: dict[Path, str]) -> Iterator[Folder]:
    root.stat()
    if root.is_dir():
        yield from _Search(root, passed_over, stamps).directory(root)
    elif not root.is_file():
        raise NotMailError("a pipe or device", "Save the mail to a file first")
    elif housekeeping.imitates_mail(root.name):
        raise NotMailError("a mail program's own file", "Give the mailbox that it belongs to")
    elif (kind := _kind_of_file(root)) is Kind.MESSAGES:
        yield Folder(root, one_line(root.name), kind, ("",))
    else:
        plain = _plainly_named(root)
        yield Folder(root, folder_name(plain, plain), kind, named=True)


@dataclass(frozen=True)
class _Search:
    """A walk through all that lies under one directory."""

    root: Path
    passed_over: Counter[str]
    stamps: dict[Path, str]
    seen: set[Path] = field(default_factory=set)
    quiet: bool = False  # under a hidden directory, where files that are no mail are the rule

    def directory(self, path: Path, *, with_files: bool = True) -> Iterator[Folder]:
        real = path.resolve()
        if real in self.seen or housekeeping.is_own_directory(real):
            return
        self.seen.add(real)
        self.stamps[path] = stamp_of_path(path)
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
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
                        yield Folder(child, folder_name(_plainly_named(child), self.root), kind)
            except (OSError, RecursionError):
                self.passed_over[UNREADABLE] += 1
        if box:  # a path is one folder, and the Maildir has this one
            for name in loose:
                yield Folder(path / name, box.name, Kind.MESSAGES, ("",))
        elif loose:
            yield Folder(path, folder_name(path, self.root), Kind.MESSAGES, tuple(loose))

    def _subdirectory(self, path: Path, real_parent: Path) -> Iterator[Folder]:
        if path.is_symlink() and real_parent.is_relative_to(path.resolve()):
            self.passed_over["link that loops"] += 1
        elif housekeeping.holds_old_versions(path):
            self.passed_over["folder of snapshots or deleted files"] += 1
        elif path.name[0] == "." and not (maildir.is_maildir(path) or path.suffix == ".directory"):
            yield from replace(self, quiet=True).directory(path)
        else:
            yield from self.directory(path)

    def _maildir_part(self, box: Folder, part: Path) -> Iterator[Folder]:
        """The mail in `cur`, `new` or `tmp` that is not the Maildir's own."""
        inside = maildir.directories_in(part)
        if inside and maildir.is_maildir(part):  # a subfolder with one of those three names
            yield from self.directory(part, with_files=False)
            return
        if part.name == "tmp":
            if unfinished := sum(name[0] != "." for *_, names in os.walk(part) for name in names):
                self.passed_over["unfinished delivery"] += unfinished
            return
        in_buckets: list[str] = []
        for directory in inside:
            try:
                for folder in replace(self, root=part).directory(directory):
                    bucket = folder.path.name
                    if folder.files and folder.path == directory and _BUCKET.fullmatch(bucket):
                        in_buckets += [f"{bucket}/{file}" for file in folder.files]
                    else:
                        yield replace(folder, name=f"{box.name}/{folder.name}")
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
                return sniff(entry.path)
            if among_messages and _is_small_message(entry):
                return Kind.MESSAGES
            kind = _kind_of_file(Path(entry.path))
            return Kind.MESSAGES if kind is Kind.MBOX and _is_small_message(entry) else kind
        except NotMailError as error:
            if error.what == "empty":
                self.stamps[Path(entry.path)] = stamp_of_path(Path(entry.path))
            expected = (doubtful or self.quiet) and not error.may_hide_mail
            if error.what != "empty" and not expected:  # an empty file is an empty folder
                self.passed_over[f"file that is {error.what}"] += 1
            return None


def _kind_of_file(path: Path) -> Kind:
    try:
        return sniff(path)
    except NotMailError as error:  # a message may be garbage; its name still says what it is
        if error.what == "not mail" and path.suffix.lower() in (".eml", ".emlx"):
            return Kind.MESSAGES
        raise


def _is_small_message(entry: os.DirEntry[str]) -> bool:
    return bool(_MESSAGE_NAME.fullmatch(entry.name)) and entry.stat().st_size < SMALL_FILE


def _accessible(entries: Collection[os.DirEntry[str]]) -> set[str]:
    """The names, less those of directories that cannot be looked into."""
    return {
        entry.name
        for entry in entries
        if os.access(entry.path, os.X_OK) or os.path.isfile(entry.path)  # noqa: PTH113
    }


def _plainly_named(mbox: Path) -> Path:
    """Without what only hides or compresses it: `.Junk.xz` is still Junk."""
    name = mbox.stem if mbox.suffix.lower() in _COMPRESSED else mbox.name
    return mbox.parent / (name.lstrip(".") or name)
