"""What the place of each copy says about it: a label, or a reason to leave it out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mailtriage.actions.given_mail import GivenMail
from mailtriage.core.core import Core
from mailtriage.index.database import Group
from mailtriage.mail.copies import Copy, State, read_file
from mailtriage.mail.files import Kind
from mailtriage.mail.filing import folder_names, reason_to_leave_out
from mailtriage.mail.folder_names import maildir_around
from mailtriage.mail.message import Message
from mailtriage.mail.roles import (
    FolderName,
    GmailLabel,
    Role,
    is_inbox,
    is_view,
    levels_of,
    role_of,
    stated_role,
)
from mailtriage.mail.sources import Folder
from mailtriage.store.entries import Label
from mailtriage.store.label_store import FiledMessage

OWN_VERDICT = "sorted by mailtriage"
NOT_FILED = ("predicted-spam", "predicted-ham", "unsorted")  # in an export; nobody sorted these

_STANDARD_INPUT = Folder(Path("-"), "standard input", Kind.MBOX)


class Heading(NamedTuple):
    """A line in the account of an import: a folder, or one of Gmail's labels within it."""

    name: str
    path: Path


class _Found(NamedTuple):
    id: str  # empty for what is no message
    state: int
    gmail_labels: str
    row: int = 0  # it is in the index, or else a file, or else piped
    file: Path | None = None
    piped: Message | None = None


class Filing(NamedTuple):
    id: str
    says: str  # a Label, or why it is left out
    heading: Heading
    in_view: bool
    insisted: bool  # the person named its file, or its folder in spite of that folder's role
    row: int
    file: Path | None
    piped: Message | None

    def read(self, core: Core) -> FiledMessage | None:
        if self.piped:
            return FiledMessage(self.id, self.piped)
        if not self.file:
            return core.storage.read_from_folder(self.id, core.snapshot.pool)
        copy = _read(self.file)
        if not copy or copy.message.id != self.id:
            return None
        return FiledMessage(self.id, copy.message, str(self.heading.name), str(self.heading.path))


def filings_in(core: Core, given: Sequence[GivenMail]) -> Iterator[Filing]:
    overrides = core.snapshot.setup.roles
    groups: dict[Path, list[Group]] = defaultdict(list)
    indexed = core.snapshot.pool.folders
    for group in core.storage.index.groups(indexed):
        groups[indexed[group.folder].path].append(group)
    for mail in given:
        for folder in mail.folders:
            found = list(_in_index(core, groups[folder.path]))
            yield from _filings(folder, found, mail.label, overrides)
        for folder in mail.files:
            found = [_in_file(folder.path / name) for name in folder.files]
            yield from _filings(folder, found, mail.label, overrides)
        found = [_Found(c.message.id, c.state, c.gmail_labels, piped=c.message) for c in mail.piped]
        yield from _filings(_STANDARD_INPUT, found, mail.label, overrides)


def _in_index(core: Core, groups: Iterable[Group]) -> Iterator[_Found]:
    for group in groups:
        ids = core.storage.index.ids_of(group.rows)
        for row in group.rows.tolist():
            yield _Found(ids.get(row, ""), group.state, group.gmail_labels, row)


def _in_file(path: Path) -> _Found:
    copy = _read(path)
    if not copy:
        return _Found("", State.UNREADABLE, "")
    id = copy.message.id if copy.is_message else ""
    return _Found(id, copy.state, copy.gmail_labels, file=path)


def _read(path: Path) -> Copy | None:
    try:
        (copy,) = read_file(str(path.parent), path.name, Kind.MAILDIR)
    except OSError:
        return None
    return copy


def _filings(
    folder: Folder, found: Sequence[_Found], label: Label | None, overrides: Mapping[str, Role]
) -> Iterator[Filing]:
    names = {labels: folder_names(folder, labels) for labels in {f.gmail_labels for f in found}}
    roles = {labels: role_of(names[labels], overrides) for labels in names}
    headings = {labels: _heading(folder, names[labels], overrides) for labels in names}
    levels = levels_of(folder.name)
    # --spam and --ham overrule the name of the path that they are given, but none beneath it.
    overruled = 0
    if label:
        overruled = folder.name.opened if isinstance(folder.name, FolderName) else len(levels)
    usual = roles
    if label and stated_role(folder.name, overrides):
        roles = dict.fromkeys(roles, stated_role(folder.name, overrides, overruled) or Role.MAIL)
    elif overruled >= len(levels) and len(set(roles.values())) == 1:
        # A Takeout of one label is that very folder.
        roles = dict.fromkeys(roles, Role.MAIL)
    exported = any(level in NOT_FILED for level in levels[overruled:])
    in_view = is_view(folder.name)
    for copy in found:
        says = OWN_VERDICT if exported else _says(copy.state, roles[copy.gmail_labels], label)
        heading = headings[copy.gmail_labels]
        insisted = roles[copy.gmail_labels] is not usual[copy.gmail_labels]
        insisted |= bool(label and copy.file)
        yield Filing(copy.id, says, heading, in_view, insisted, copy.row, copy.file, copy.piped)


def _says(state: int, role: Role, label: Label | None) -> str:
    if reason := reason_to_leave_out(state, role):
        return reason
    if role is Role.JUNK:
        return role.value if label is Label.HAM else Label.SPAM
    return label or Label.HAM


def _heading(folder: Folder, names: Sequence[str], overrides: Mapping[str, Role]) -> Heading:
    """Of Gmail's labels, only the one that decides is shown."""
    path = maildir_around(folder.path) or folder.path
    role = role_of(names, overrides)
    for name in names:
        if isinstance(name, GmailLabel) and not stated_role(folder.name, overrides):
            stated = stated_role(name, overrides)
            if stated is role or (role is Role.MAIL and is_inbox(name)):
                return Heading(f"{folder.name}: {name}", path)
    return Heading(folder.name, path)
