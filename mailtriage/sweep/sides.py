"""On which side of Junk's border each folder lies, also if it has since been emptied or removed."""

from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from mailtriage.core.snapshot import Snapshot
from mailtriage.index.database import Index
from mailtriage.mail.files import UNPACKED_KINDS, Kind
from mailtriage.mail.folder_names import folder_name
from mailtriage.mail.msf import msf_of
from mailtriage.mail.roles import FolderName, Role, is_inbox, is_unsure, is_view, role_of
from mailtriage.sweep.accounts import Account, Accounts


class SidedFolder(NamedTuple):
    """A folder that says whether its mail is wanted: Junk, or one for ordinary mail."""

    path: Path
    name: FolderName
    kind: Kind
    is_junk: bool

    @property
    def is_inbox(self) -> bool:
        return is_inbox(self.name.levels[-1])

    @property
    def is_unsure(self) -> bool:
        return not self.is_junk and is_unsure(self.name.levels[-1])

    @property
    def keeps_moved_mail(self) -> bool:
        """A message that has left one of Thunderbird's IMAP folders stays until it compacts."""
        return self.kind is Kind.MBOX and msf_of(self.path).exists()


class Sides:
    """It looks at each folder once, so make a new one for each reading."""

    def __init__(self, index: Index, now: Snapshot) -> None:
        self._index, self._setup = index, now.setup
        self._accounts = Accounts(now.setup.sources, now.setup.roles)
        self._open = {folder.path: folder for folder in now.pool.folders.values()}
        self.folder_at = cache(self._folder_at)
        self.is_out_of_sight = cache(self._is_out_of_sight)

    def account_of(self, path: Path) -> Account | None:
        """All that is not a Maildir counts as one account."""
        return self._accounts.of(path) if self._kinds[path] is Kind.MAILDIR else None

    def may_be_source(self, path: Path) -> bool:
        """Whether mail that has left this folder may have been moved by the person."""
        return bool(self.folder_at(path)) or self.is_real(path) or self.is_out_of_sight(path)

    def is_real(self, path: Path) -> bool:
        """Whether it is open, and is no view of other folders."""
        return path in self._open and not is_view(self._open[path].name)

    def _is_out_of_sight(self, path: Path) -> bool:
        """Whether it exists but is not open, so that this reading says nothing of its mail."""
        is_open = path in self._open or any(map(path.is_relative_to, self._setup.sources.paths))
        return not is_open and path.exists()

    def _folder_at(self, path: Path) -> SidedFolder | None:
        """None for one that takes no side, such as Trash, a view or an archive file."""
        if folder := self._open.get(path):
            name, kind = folder.name, folder.kind
        elif root := next(filter(path.is_relative_to, self._setup.sources.paths), None):
            name, kind = folder_name(path, root), self._kinds[path]  # it is empty now, or gone
        else:
            return None
        role = role_of([name], self._setup.roles)
        if kind in UNPACKED_KINDS or is_view(name) or role not in (Role.MAIL, Role.JUNK):
            return None
        return SidedFolder(path, name, kind, role is Role.JUNK)

    @cached_property
    def _kinds(self) -> dict[Path, Kind]:
        return {folder.path: folder.kind for folder in self._index.folders()}
