"""Where each message lies just now, in the open Maildirs and the others that a sweep must see."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from mailtriage.mail import maildir
from mailtriage.mail.files import Kind
from mailtriage.mail.roles import Role, is_view
from mailtriage.mail.sources import Folder
from mailtriage.session.pool import reason_to_skip
from mailtriage.session.workspace import Workspace
from mailtriage.store.indexer import OnProgress
from mailtriage.store.journal import Journal, JournalEntry
from mailtriage.sweep.accounts import Account, Accounts


@dataclass(frozen=True)
class MailFile:
    folder: Path
    file: str  # such as cur/name
    account: Account
    role: Role
    in_view: bool

    @property
    def path(self) -> Path:
        return self.folder / self.file

    @property
    def is_filed(self) -> bool:
        """Whether its place says if it is wanted: in Junk, or among ordinary mail."""
        return self.role in (Role.MAIL, Role.JUNK) and not self.in_view

    def is_concerned_by(self, entry: JournalEntry) -> bool:
        """False if the move was of another account's copy of the message."""
        ends = entry.source, entry.target
        accounts = self.account.accounts
        return not entry.source.exists() or any(accounts.of(end) is self.account for end in ends)


class Scene:
    def __init__(self, workspace: Workspace, on_progress: OnProgress) -> None:
        self.workspace, self._on_progress = workspace, on_progress
        self.journal = Journal(workspace.store)
        self.accounts = Accounts(workspace.setup.sources, workspace.setup.roles)

    def read_accounts_of(self, folders: Iterable[Path]) -> None:
        """A move shows only if both its ends are read, so these folders are not enough."""
        wanted = set(folders)
        accounts = set(map(self.accounts.of, wanted))
        for account in accounts:
            wanted.update(account.junk_folders, filter(None, [account.inbox]))
        known = set(map(Path, self.workspace.index.folder_ids()))
        known.update(entry.target for entry in self.journal.entries())
        known = set(filter(maildir.is_maildir, known - wanted))
        self.read(wanted | {folder for folder in known if self.accounts.of(folder) in accounts})

    def read(self, folders: Iterable[Path]) -> None:
        """Open these folders too, and bring the index up to date."""
        setup = self.workspace.setup
        new = set(folders).difference(folder.path for folder in setup.sources.folders)
        more = [
            Folder(path, self.accounts.of(path).name_of(path), Kind.MAILDIR)
            for path in sorted(filter(maildir.is_maildir, new))
        ]
        sources = replace(setup.sources, folders=(*setup.sources.folders, *more))
        self.workspace.setup = replace(setup, sources=sources)
        self.workspace.update_index(self._on_progress)

    def files_of(self, id: str) -> list[MailFile]:
        """Its copies in Maildirs, except those that are marked as deleted or as drafts."""
        rows = self.workspace.index.rows_of([id] if id else [])
        folders = self.workspace.folders()
        return [
            MailFile(
                folder.path,
                place.spot.file,
                self.accounts.of(folder.path),
                self.workspace.role_at(place),
                is_view(folder.name),
            )
            for row in rows.values()
            for place in self.workspace.places(row)
            if (folder := folders[place.folder]).kind is Kind.MAILDIR
            and not reason_to_skip(place.state, Role.MAIL)
        ]
