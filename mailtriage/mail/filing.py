"""Which folders a copy counts as lying in, and whether it is worth a verdict there."""

from mailtriage.mail.copies import State, gmail_folders
from mailtriage.mail.files import Kind
from mailtriage.mail.folder_names import folder_of_file, maildir_around
from mailtriage.mail.roles import FolderName, GmailLabel, Role, is_inbox, levels_of, stated_role
from mailtriage.mail.sources import Folder

_REASONS = {
    State.UNREADABLE: "unreadable",
    State.DAMAGED: "damaged",
    State.BINARY: "encrypted or binary",
    State.HIDDEN: "hidden in a Maildir",
    State.NOT_MAIL: "not mail",
    State.EMPTY: "empty",
    State.BOOKKEEPING: "bookkeeping",
    State.DELETED: "deleted",
    State.DRAFT: "drafts",
}


def folder_names(folder: Folder, gmail_labels: str) -> list[str]:
    """The folders that a copy counts as lying in: the real one, or those of Gmail's labels."""
    real = real_name(folder)
    # A sender can forge the labels, and the person may have moved the message since.
    if not gmail_labels or stated_role(real, {}) or is_inbox(levels_of(real)[-1]):
        return [real]
    labels = [GmailLabel(label) for label in gmail_folders(gmail_labels)]
    for label in labels:
        label.folder = real
    return [real, *labels] if folder.kind is Kind.MAILDIR else [*labels]


def real_name(folder: Folder) -> str:
    """A message file that was opened alone has the role of the folder around it."""
    if folder.files != ("",) or isinstance(folder.name, FolderName):
        return folder.name
    around = folder_of_file(folder.path)
    if stated_role(around, {}) or maildir_around(folder.path):
        return around
    name = FolderName(folder.name)
    name.levels, name.opened = around.levels, around.opened
    return name


def reason_to_leave_out(state: int, role: Role) -> str:
    """Why a copy stays out of the pool, or "" if it does not."""
    for flag, reason in _REASONS.items():
        if state & flag:
            return reason
    return "" if role in (Role.MAIL, Role.JUNK) else role.value
