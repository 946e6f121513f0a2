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


class Link(NamedTuple):
    path: Path
    root: Path  # the opened path that it was found under, or that it is


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


class Links:
    def __init__(self, links: Iterable[Link]) -> None:
        self._by_target: dict[Path, list[Link]] = defaultdict(list)
        for link in links:
            self._by_target[real_path(link.path)].append(link)

    def aliases(self, path: Path, real: Path, kind: Kind) -> Iterator[FolderName]:
        """The names that the folder at `path` has by every other way to it."""
        if real != path:  # the person opened none of this name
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
