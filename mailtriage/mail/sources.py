"""From the paths that a person names to the folders of mail under them."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mailtriage.errors import TriageError
from mailtriage.mail import housekeeping, maildir
from mailtriage.mail.archive_peek import NO_MAIL, UNFINISHED, shows_mail
from mailtriage.mail.clean import one_line
from mailtriage.mail.files import (
    ArchiveError,
    Kind,
    NotMailError,
    is_takeout,
    may_be_mail,
    sniff,
    stamp_of_path,
)
from mailtriage.mail.folder_names import folder_name, maildir_name, names_a_role
from mailtriage.mail.roles import FolderName, stated_role
from mailtriage.mail.symlinks import Link, Links, real_path

SMALL_FILE = 1024 * 1024
UNREADABLE = "unreadable file or folder"
NO_FOLDER = ("",)  # the levels of a message file that was opened alone

# Directories of these can be huge, so they are taken by name and checked as they are read.
_MESSAGE_NAME = re.compile(r".*\.emlx?|\d+(?:\.[0-9a-f]{8,})?", re.IGNORECASE)
_NUMBERED = re.compile(r".*\.\d+")  # a message such as `msg.17`, or an mbox such as `sent.2019`
_BUCKET = re.compile(r"[0-9a-f]{2}")  # Evolution spreads a folder over `cur/00` to `cur/3f`
_PACKED = re.compile(r"(?<=.)\.(?:zip|tgz|tar(?:\.gz)?|(?:tar\.)?(?:bz2|xz|zst))$", re.IGNORECASE)


class UnusablePathError(TriageError):
    """A path that the person gave is there, but is no mail that we can read."""

    def __init__(self, message: str, counted_as: str) -> None:
        super().__init__(message)
        self.counted_as = counted_as


@dataclass(frozen=True)
class Folder:
    path: Path
    name: FolderName
    kind: Kind
    files: tuple[str, ...] = field(default=(), compare=False)  # for Kind.MESSAGES
    named: bool = field(default=False, compare=False)  # a mailbox file that the person gave

    def as_json(self) -> list[Any]:
        """For another process, which reads messages only where the index says they are."""
        return [str(self.path), asdict(self.name), self.kind.value, self.files == ("",)]

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Folder":
        path, name, kind, is_one_message = fields
        return cls(Path(path), _name_from_json(name), Kind(kind), ("",) if is_one_message else ())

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


def _name_from_json(fields: dict[str, Any]) -> FolderName:
    aliases = tuple(map(_name_from_json, fields["aliases"]))
    levels, is_takeout = tuple(fields["levels"]), fields["is_takeout"]
    return FolderName(fields["shown"], levels, fields["opened"], aliases, is_takeout=is_takeout)


@dataclass(frozen=True)
class Sources:
    paths: tuple[Path, ...]
    folders: tuple[Folder, ...]
    passed_over: Counter[str]  # entries that hold no mail we can read, by what they are
    stamps: Mapping[Path, str] = field(default_factory=dict)  # of where a new folder could appear
    looked_at: frozenset[Path] = frozenset()  # folders that a command reads for ends of its own

    def may_have_new_folders(self) -> bool:
        return any(stamp_of_path(path) != stamp for path, stamp in self.stamps.items())


NO_SOURCES = Sources((), (), Counter())


def as_typed(path: Path) -> Path:
    """Absolute, but with the names of the links in it."""
    path = path.expanduser().absolute()
    if ".." not in path.parts:
        return path
    return real_path(path) if path.name == ".." else real_path(path.parent) / path.name


def discover(paths: Sequence[Path], *, require_mail: bool = True) -> Sources:
    given = {path: real_path(path) for path in map(as_typed, paths)}
    roots = tuple(dict.fromkeys(given.values()))
    links = [Link(path, path) for path, real in given.items() if path != real]
    folders: list[Folder] = []
    passed_over: Counter[str] = Counter()
    stamps = {root: stamp_of_path(root) for root in roots}
    problems = []
    for root in roots:
        try:
            found = list(_under(_Search(root, passed_over, stamps), links))
            if not any(folder.has_mail() for folder in found):
                others = "".join(f"; {count} × {what}" for what, count in passed_over.items())
                problems.append(f"{root} holds no mail{others}.")
        except NotMailError as error:
            problems.append(f"{root} is {error.what}. {error.advice}.")
            if error.what == NO_MAIL:  # likely one part of a Takeout
                passed_over[f"file that is {NO_MAIL}"] += 1
            elif error.what != "empty":
                raise UnusablePathError(problems[-1], f"file that is {error.what}") from None
            found = []
        except OSError as error:
            problem = f"Cannot read {error.filename or root}: {error.strerror}."
            if os.path.lexists(root) or isinstance(error, PermissionError):
                raise UnusablePathError(problem, UNREADABLE) from None
            raise TriageError(problem) from None
        folders += found
    if require_mail and len(problems) == len(roots):
        raise TriageError(problems[0])
    return Sources(roots, tuple(_each_once(folders, Links(links))), passed_over, stamps)


def _each_once(folders: Iterable[Folder], links: Links) -> Iterator[Folder]:
    """At its real path if it was found there, as a sweep's journal knows folders by path."""
    by_real: dict[Path, Folder] = {}
    for folder in folders:
        real = real_path(folder.path)
        if real not in by_real or folder.path == real != by_real[real].path:
            by_real[real] = folder
    for real, folder in by_real.items():
        aliases = tuple(links.aliases(folder.path, real, folder.kind))
        yield replace(folder, name=replace(folder.name, aliases=aliases)) if aliases else folder


def _under(search: "_Search", links: list[Link]) -> Iterator[Folder]:
    """Adds the links that it meets to `links`."""
    root = search.root
    root.stat()
    if root.is_dir():
        yield from search.everything()
        links += search.links
    elif not root.is_file():
        raise NotMailError("a pipe or device", "Save the mail to a file first")
    elif housekeeping.imitates_mail(root.name):
        raise NotMailError("a mail program's own file", "Give the mailbox that it belongs to")
    elif (kind := _kind_of_file(root)) is Kind.MESSAGES:
        yield Folder(root, FolderName(one_line(root.name), NO_FOLDER, opened=1), kind, ("",))
    else:
        yield Folder(root, _mbox_name(root, _plainly_named(root)), kind, named=True)


@dataclass(frozen=True)
class _Search:
    """A walk through all that lies under one directory."""

    root: Path
    passed_over: Counter[str]
    stamps: dict[Path, str]
    seen: set[Path] = field(default_factory=set)
    links: list[Link] = field(default_factory=list)
    put_off: list[tuple["_Search", Path]] = field(default_factory=list)  # links to directories
    quiet: bool = False  # under a hidden directory, where files that are no mail are the rule

    def everything(self) -> Iterator[Folder]:
        """Links come last, so that a directory is met under its real name if it can be."""
        yield from self.directory(self.root)
        while self.put_off:
            search, link = self.put_off.pop(0)
            try:
                yield from search.directory(link)
            except (OSError, RecursionError):
                self.passed_over[UNREADABLE] += 1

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
                        if entry.is_symlink():
                            self.links.append(Link(child, self.root))
                        yield Folder(child, _mbox_name(child, self.root), kind)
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
        elif (self.quiet or _is_hidden(path)) and housekeeping.is_cache(path):
            self.passed_over["program's cache"] += 1
        else:
            search = replace(self, quiet=True) if _is_hidden(path) else self
            if path.is_symlink():
                self.links.append(Link(path, self.root))
                self.put_off.append((search, path))
            else:
                yield from search.directory(path)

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
                return _sniff_within(Path(entry.path))
            if among_messages and _MESSAGE_NAME.fullmatch(entry.name) and _is_small(entry):
                return Kind.MESSAGES
            kind = _kind_of_file(Path(entry.path))
            return Kind.MESSAGES if kind is Kind.MBOX and _is_small_message(entry) else kind
        except NotMailError as error:
            if error.what in ("empty", UNFINISHED):  # it may be filled yet
                self.stamps[Path(entry.path)] = stamp_of_path(Path(entry.path))
            expected = (doubtful or self.quiet) and not error.may_hide_mail
            if error.what != "empty" and not expected:  # an empty file is an empty folder
                self.passed_over[f"file that is {error.what}"] += 1
            return None


def _sniff_within(path: Path) -> Kind:
    try:
        return sniff(path)
    except ArchiveError:
        shows_mail(path)  # refuses one that surely has none
        return Kind.ARCHIVE


def _kind_of_file(path: Path) -> Kind:
    try:
        return _sniff_within(path)
    except NotMailError as error:  # a message may be garbage; its name still says what it is
        if error.what == "not mail" and path.suffix.lower() in (".eml", ".emlx"):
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
