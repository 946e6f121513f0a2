"""A folder that symbolic links lead to is one folder, with several names."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mailtriage.mail.ancestors import names_in
from mailtriage.mail.files import Kind
from mailtriage.mail.folder_names import folder_name, maildir_name
from mailtriage.mail.roles import FolderName


class Symlink(NamedTuple):
    path: Path
    root: Path  # the path that the person gave: the link itself, or a directory above it


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


class Symlinks:
    def __init__(self, links: Iterable[Symlink]) -> None:
        self._by_target: dict[Path, list[Symlink]] = defaultdict(list)
        for link in links:
            self._by_target[real_path(link.path)].append(link)

    def aliases(self, path: Path, real: Path, kind: Kind) -> Iterator[FolderName]:
        """The names that the folder at `path` has by every other way to it."""
        if real != path:  # no level of its real name was opened
            yield replace(_name(real, real, kind), opened=0)
        for target in (real, *real.parents) if self._by_target else ():
            for link in self._by_target.get(target, ()):
                other = link.path / real.relative_to(target)
                if other != path:
                    yield _name(other, link.root, kind)


def _name(path: Path, root: Path, kind: Kind) -> FolderName:
    if kind is Kind.MAILDIR:
        return maildir_name(path, root, set(names_in(path)))
    if kind is Kind.MESSAGES and path.is_file():
        path = path.parent
    return folder_name(path, root)
