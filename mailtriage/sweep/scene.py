"""Where each message lies just now, in the open Maildirs and the others that a sweep must see."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.mail import maildir
from mailtriage.mail.files import Kind
from mailtriage.mail.filing import reason_to_leave_out
from mailtriage.mail.folder import Folder
from mailtriage.mail.roles import FolderName, Role, is_view
from mailtriage.progress import OnProgress
from mailtriage.store.journal import Journal
from mailtriage.sweep.accounts import Account, Accounts
from mailtriage.sweep.places import Placed


@dataclass(frozen=True)
class MailFile(Placed[Account]):
    file: str  # such as cur/name

    @property
    def path(self) -> Path:
        return self.folder / self.file


class Scene:
    def __init__(self, core: Core, on_progress: OnProgress, *, is_read: bool = False) -> None:
        """`is_read` if the core has just read its mail."""
        self.core, self._on_progress, self._is_read = core, on_progress, is_read
        self.journal = Journal(core.storage.store)
        self.accounts = Accounts(core.snapshot.setup.sources, core.snapshot.setup.roles)

    def read_accounts_of(self, folders: Iterable[Path]) -> None:
        """A move shows only if both its ends are read, so these folders are not enough."""
        wanted = set(folders)
        accounts = set(map(self.accounts.of, wanted))
        for account in accounts:
            wanted.update(account.junk_folders, filter(None, [account.inbox]))
        known = {folder.path for folder in self.core.storage.index.folders()}
        known |= self.journal.targets()
        known = set(filter(maildir.is_maildir, known - wanted))
        self.read(wanted | {folder for folder in known if self.accounts.of(folder) in accounts})

    def read(self, folders: Collection[Path], *, were_touched: bool = False) -> None:
        """Open these folders too, and bring the index up to date.

        After the first reading, only folders that have changed or `were_touched` are read.
        """
        setup = self.core.snapshot.setup
        new = set(folders).difference(folder.path for folder in setup.sources.folders)
        more = [
            Folder(path, FolderName.parse(self.accounts.of(path).name_of(path)), Kind.MAILDIR)
            for path in sorted(filter(maildir.is_maildir, new))
        ]
        sources = replace(
            setup.sources,
            folders=(*setup.sources.folders, *more),
            looked_at=setup.sources.looked_at | new,
        )
        touched = folders if were_touched else ()
        read_mail(self.core, self._on_progress, sources, touched if self._is_read else None)
        self._is_read = True

    def files_of(self, id: str) -> list[MailFile]:
        """Its copies in Maildirs, except those that are marked as deleted or as drafts."""
        storage, pool = self.core.storage, self.core.snapshot.pool
        rows = storage.index.rows_of([id] if id else [])
        return [
            MailFile(
                folder.path,
                self.accounts.of(folder.path),
                pool.role_of(copy),
                is_view(folder.name),
                copy.location.file,
            )
            for row in rows.values()
            for copy in storage.copies_of(row, pool)
            if (folder := pool.folders[copy.folder]).kind is Kind.MAILDIR
            and not reason_to_leave_out(copy.state, Role.MAIL)
        ]
