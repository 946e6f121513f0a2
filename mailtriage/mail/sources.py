"""From the paths that a person names to the folders of mail under them."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mailtriage.errors import TriageError
from mailtriage.mail.archive_peek import NO_MAIL
from mailtriage.mail.files import EMPTY, NotMailError, stamp_of_path
from mailtriage.mail.folder import Folder
from mailtriage.mail.folder_search import UNREADABLE, Search
from mailtriage.mail.symlinks import Symlink, Symlinks, real_path
from mailtriage.typed_path import typed_path


class UnusablePathError(TriageError):
    """A path that the person gave is there, but is no mail that we can read."""

    def __init__(self, message: str, counted_as: str) -> None:
        super().__init__(message)
        self.counted_as = counted_as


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
    path = typed_path(path).absolute()
    if ".." not in path.parts:
        return path
    return real_path(path) if path.name == ".." else real_path(path.parent) / path.name


def discover(paths: Sequence[Path], *, require_mail: bool = True) -> Sources:
    given = {path: real_path(path) for path in map(as_typed, paths)}
    roots = tuple(dict.fromkeys(given.values()))
    links = [Symlink(path, path) for path, real in given.items() if path != real]
    folders: list[Folder] = []
    passed_over: Counter[str] = Counter()
    stamps = {root: stamp_of_path(root) for root in roots}
    problems = []
    for root in roots:
        try:
            found = list(Search(root, passed_over, stamps, links).folders())
            if not any(folder.has_mail() for folder in found):
                others = "".join(f"; {count} × {what}" for what, count in passed_over.items())
                problems.append(f"{root} holds no mail{others}.")
        except NotMailError as error:
            problems.append(f"{root} is {error.what}. {error.advice}.")
            if error.what == NO_MAIL:  # likely one part of a Takeout
                passed_over[f"file that is {NO_MAIL}"] += 1
            elif error.what != EMPTY:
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
    return Sources(roots, tuple(_each_once(folders, Symlinks(links))), passed_over, stamps)


def _each_once(folders: Iterable[Folder], links: Symlinks) -> Iterator[Folder]:
    """At its real path if it was found there, as a sweep's journal knows folders by path."""
    by_real: dict[Path, Folder] = {}
    for folder in folders:
        real = real_path(folder.path)
        if real not in by_real or folder.path == real != by_real[real].path:
            by_real[real] = folder
    for real, folder in by_real.items():
        aliases = tuple(links.aliases(folder.path, real, folder.kind))
        yield replace(folder, name=replace(folder.name, aliases=aliases)) if aliases else folder
