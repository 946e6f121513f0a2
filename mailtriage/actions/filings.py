"""What the place of each copy says about it: a label, or a reason to leave it out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mailtriage.actions.given_mail import GivenMail
from mailtriage.actions.restoring import own_export
from mailtriage.core.core import Core
from mailtriage.errors import TriageError
from mailtriage.index.records import Group
from mailtriage.mail.copies import Copy, State, read_file
from mailtriage.mail.files import Kind
from mailtriage.mail.filing import folder_names, own_folder, reason_to_leave_out
from mailtriage.mail.folder import Folder
from mailtriage.mail.folder_names import maildir_around
from mailtriage.mail.message import Message
from mailtriage.mail.roles import (
    FolderName,
    Role,
    is_inbox,
    is_unsure,
    is_view,
    role_of,
    role_over_labels,
    stated_role,
)
from mailtriage.mail.symlinks import real_path
from mailtriage.store.entries import Label
from mailtriage.store.label_store import FiledMessage

OWN_VERDICT = "sorted by mailtriage"
NOT_FILED = ("predicted-spam", "predicted-ham", "unsorted")  # in an export; nobody sorted these
ROLES = frozenset(Role)

_STANDARD_INPUT = Folder(Path("-"), FolderName.parse("standard input"), Kind.MBOX)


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
    label: Label | None  # None: it is left out
    reason: str  # why it is left out: a role, a flag or OWN_VERDICT
    heading: Heading
    in_view: bool
    role: Role
    state: int
    asked_for: bool  # the person named its file, or its folder in spite of that folder's role
    row: int
    file: Path | None
    piped: Message | None

    @property
    def is_left_out_by_role(self) -> bool:
        return self.reason in ROLES

    @property
    def was_thrown_out(self) -> bool:
        """Whether Thunderbird's index has it as deleted from Junk or Trash."""
        return self.role in (Role.JUNK, Role.TRASH) and bool(
            self.state & State.DELETED_IN_MSF.value
        )

    @property
    def is_confirmed(self) -> bool:
        """Whether that index has it as still there."""
        return bool(self.state & State.LISTED_IN_MSF.value)

    def read(self, core: Core) -> FiledMessage | None:
        if self.piped:
            return FiledMessage(self.id, self.piped)
        if not self.file:
            return core.storage.read_row(self.row, self.id, core.snapshot.pool)
        copy = _read(self.file)
        if not copy or copy.message.id != self.id:
            return None
        return FiledMessage(self.id, copy.message, self.heading.name, str(self.heading.path))


def filings_in(core: Core, given: Sequence[GivenMail]) -> Iterator[Filing]:
    overrides = core.snapshot.setup.roles
    groups = _groups_by_path(core)
    for mail in given:
        if mail.label is Label.SPAM:
            _check_all_spam(_names_given(mail, groups), overrides)
        for folder in mail.folders:
            for own, its_groups in _by_own_folder(folder, groups[real_path(folder.path)]).items():
                yield from _filings(own, list(_in_index(core, its_groups)), mail.label, overrides)
        for folder in mail.files:
            found = [_in_file(folder.path / name) for name in folder.files]
            yield from _filings(folder, found, mail.label, overrides)
        found = [_Found(c.message.id, c.state, c.gmail_labels, piped=c.message) for c in mail.piped]
        yield from _filings(_STANDARD_INPUT, found, mail.label, overrides)


def _groups_by_path(core: Core) -> dict[Path, list[Group]]:
    groups: dict[Path, list[Group]] = defaultdict(list)
    indexed = core.snapshot.pool.folders
    for group in core.storage.index.groups(indexed):
        groups[real_path(indexed[group.folder].path)].append(group)
    return groups


def _names_given(
    mail: GivenMail, groups: Mapping[Path, Sequence[Group]]
) -> Iterator[tuple[Path, list[FolderName]]]:
    """Each folder, even an empty one, and each set of Gmail's labels within it."""
    for folder in mail.folders:
        for labels in {group.gmail_labels for group in groups[real_path(folder.path)]} or {""}:
            yield folder.path, folder_names(folder, labels)
    for labels in {copy.gmail_labels for copy in mail.piped}:
        yield _STANDARD_INPUT.path, folder_names(_STANDARD_INPUT, labels)


def _check_all_spam(
    folders: Iterable[tuple[Path, list[FolderName]]], overrides: Mapping[str, Role]
) -> None:
    """An inbox with a Junk folder beside it is not all spam."""
    inboxes, junk_folders = set(), set()
    for path, names in folders:
        role = role_of(names, overrides)
        if role is Role.JUNK:
            junk_folders.add(path)
        elif role is Role.MAIL and any(is_inbox(name.levels[-1]) for name in names):
            inboxes.add(path)
    if any(junk.is_relative_to(inbox.parent) for junk in junk_folders for inbox in inboxes):
        raise TriageError(
            "--spam was given an inbox together with its Junk folder, so nothing was learned. "
            "Use --filed to learn Junk as spam and the rest as ham, or name only the spam's folder."
        )


def _by_own_folder(folder: Folder, groups: Iterable[Group]) -> dict[Folder, list[Group]]:
    """Each mbox in an archive is a folder of its own."""
    found: dict[Folder, list[Group]] = defaultdict(list)
    for group in groups:
        own, labels = own_folder(folder, group.gmail_labels)
        found[own].append(group._replace(gmail_labels=labels))
    return found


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
    """`label` is that of the option that the folder was given to."""
    # Copies with the same Gmail labels fare alike. Outside a Takeout, that is all of them.
    names = {labels: folder_names(folder, labels) for labels in {f.gmail_labels for f in found}}
    headings = {labels: _heading(folder, names[labels], overrides) for labels in names}
    by_name = {labels: role_of(names[labels], overrides) for labels in names}
    roles = _roles_when_named(folder.name, by_name, overrides) if label else by_name
    levels = folder.name.levels[folder.name.opened :] if label else folder.name.levels
    is_own_verdict = any(level in NOT_FILED or is_unsure(level) for level in levels)
    # Only the table of a TREC export says which of its messages are spam.
    is_own_verdict |= folder.path.name == "data" and own_export(folder.path.parent) is not None
    in_view = is_view(folder.name)
    for copy in found:
        role = roles[copy.gmail_labels]
        reason = OWN_VERDICT if is_own_verdict else _reason(copy.state, role, label)
        yield Filing(
            copy.id,
            label=None if reason else _label(role, label),
            reason=reason,
            heading=headings[copy.gmail_labels],
            in_view=in_view,
            role=role,
            state=copy.state,
            asked_for=role is not by_name[copy.gmail_labels] or bool(label and copy.file),
            row=copy.row,
            file=copy.file,
            piped=copy.piped,
        )


def _roles_when_named(
    name: FolderName, roles: Mapping[str, Role], overrides: Mapping[str, Role]
) -> Mapping[str, Role]:
    """--spam and --ham set aside the role of the path that they are given, but none beneath it."""
    if own := stated_role(name, overrides):
        beneath = stated_role(name, overrides, beneath_opened=True) or Role.MAIL
        return {labels: beneath if role is own else role for labels, role in roles.items()}
    was_named = name.opened >= len(name.levels)
    if was_named and len(set(roles.values())) == 1:
        # To name a Takeout that holds only Spam, say, is to name the Spam folder.
        return dict.fromkeys(roles, Role.MAIL)
    return roles


def _reason(state: int, role: Role, given: Label | None) -> str:
    """Why a copy is left out, or "" if it is not."""
    if reason := reason_to_leave_out(state, role):
        return reason
    return role.value if role is Role.JUNK and given is Label.HAM else ""


def _label(role: Role, given: Label | None) -> Label:
    return Label.SPAM if role is Role.JUNK else given or Label.HAM


def _heading(folder: Folder, names: Sequence[FolderName], overrides: Mapping[str, Role]) -> Heading:
    """Of Gmail's labels, only the one that decides is shown."""
    path = maildir_around(folder.path) or folder.path
    role = role_of(names, overrides)
    for name in names:
        if name.label_in and not role_over_labels(name.label_in, overrides):
            stated = stated_role(name, overrides)
            if stated is role or (role is Role.MAIL and is_inbox(name.shown)):
                return Heading(f"{folder.name}: {name}", path)
    return Heading(folder.name.shown, path)
