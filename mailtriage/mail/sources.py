"""From the paths that a person names to the folders of mail under them."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mailtriage.errors import TriageError
from mailtriage.mail import maildir
from mailtriage.mail.clean import one_line
from mailtriage.mail.files import Kind, NotMailError, sniff
from mailtriage.mail.folder_names import folder_name, maildir_name

SMALL_FILE = 1024 * 1024

# Directories of these can be huge, so they are taken by name and checked as they are read.
_MESSAGE_NAME = re.compile(r".*\.(?:emlx?|\d+)|\d+(?:\.[0-9a-f]{8,})?", re.IGNORECASE)
_HOUSEKEEPING = re.compile(
    r"\..*|dovecot[.-].*|courier.*|maildirfolder|maildirsize|subscriptions|table_of_contents"
    r"|.*\.(?:msf|dat|plist|lock|emlxpart)|filterlog\.html"
)


@dataclass(frozen=True)
class Folder:
    path: Path
    name: str  # as shown, with `/` between levels
    kind: Kind
    files: tuple[str, ...] = field(default=(), compare=False)  # for Kind.MESSAGES

    def list_files(self) -> list[str]:
        """Its message files, relative to it."""
        if self.kind is not Kind.MAILDIR:
            return list(self.files)
        # `new` comes first, so that a file moved to `cur` meanwhile is seen at least once.
        return [
            f"{part}/{entry.name}"
            for part in ("new", "cur")
            if (self.path / part).is_dir()
            for entry in os.scandir(self.path / part)
            if entry.is_file() and not entry.name.startswith(".")
        ]

    def has_mail(self) -> bool:
        if self.kind is not Kind.MAILDIR:
            return True
        for part in filter(Path.is_dir, (self.path / "cur", self.path / "new")):
            with os.scandir(part) as entries:
                if any(not entry.name.startswith(".") for entry in entries):
                    return True
        return False


@dataclass(frozen=True)
class Sources:
    paths: tuple[Path, ...]
    folders: tuple[Folder, ...]
    passed_over: Counter[str]  # files that hold no mail we can read, by what they are


def discover(paths: Sequence[Path], *, require_mail: bool = True) -> Sources:
    roots = tuple(dict.fromkeys(Path(os.path.realpath(path.expanduser())) for path in paths))
    folders: dict[Path, Folder] = {}
    passed_over: Counter[str] = Counter()
    problems = []
    for root in roots:
        try:
            found = list(_under(root, passed_over))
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
    return Sources(roots, tuple(folders.values()), passed_over)


def _under(root: Path, passed_over: Counter[str]) -> Iterator[Folder]:
    root.stat()
    if root.is_dir():
        yield from _walk(root, root, set(), passed_over)
    elif not root.is_file():
        raise NotMailError("a pipe or device", "Save the mail to a file first")
    elif (kind := _kind_of_file(root)) is Kind.MESSAGES:
        yield Folder(root, one_line(root.name), kind, ("",))
    else:
        yield Folder(root, folder_name(root, root), kind)


def _kind_of_file(path: Path) -> Kind:
    try:
        return sniff(path)
    except NotMailError as error:  # a message may be garbage; its name still says what it is
        if error.what == "not mail" and path.suffix.lower() in (".eml", ".emlx"):
            return Kind.MESSAGES
        raise


def _walk(path: Path, root: Path, seen: set[Path], passed_over: Counter[str]) -> Iterator[Folder]:
    if (real := path.resolve()) in seen:
        return
    seen.add(real)
    entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    names = {entry.name for entry in entries}
    own = {"Attachments"} if "Messages" in names else set()  # Apple Mail keeps those apart
    if is_maildir := maildir.is_maildir(path):
        own = {"cur", "new", "tmp"}
        yield Folder(path, maildir_name(path, root, names), Kind.MAILDIR)
    loose: list[str] = []
    for entry in entries:
        try:
            if entry.is_dir():
                child = Path(entry.path)
                if entry.name not in own and (entry.name[0] != "." or maildir.is_maildir(child)):
                    yield from _walk(child, root, seen, passed_over)
            elif not entry.is_file() or _HOUSEKEEPING.fullmatch(entry.name):
                continue
            elif (
                (loose and _is_small_message(entry))
                or (kind := _kind_of_file(child := Path(entry.path))) is Kind.MESSAGES
                or (kind is Kind.MBOX and _is_small_message(entry))
            ):
                loose.append(entry.name)
            else:
                yield Folder(child, folder_name(child, root), kind)
        except NotMailError as error:
            if error.what != "empty":  # clients keep an empty file for an empty folder
                passed_over[f"file that is {error.what}"] += 1
        except OSError:
            passed_over["unreadable file or folder"] += 1
    if is_maildir:  # a path is one folder, and the Maildir has this one
        for name in loose:
            yield Folder(path / name, maildir_name(path, root, names), Kind.MESSAGES, ("",))
    elif loose:
        yield Folder(path, folder_name(path, root), Kind.MESSAGES, tuple(loose))


def _is_small_message(entry: os.DirEntry[str]) -> bool:
    return bool(_MESSAGE_NAME.fullmatch(entry.name)) and entry.stat().st_size < SMALL_FILE
