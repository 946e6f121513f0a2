"""Which folders a copy counts as lying in, and whether it is worth a verdict there."""

from dataclasses import replace
from functools import cache

from mailtriage.mail import members
from mailtriage.mail.copies import ANY_DELETION, State, gmail_folders
from mailtriage.mail.files import Kind
from mailtriage.mail.folder import ITSELF, NO_FOLDER, Folder
from mailtriage.mail.folder_names import folder_of_file, maildir_around, member_name
from mailtriage.mail.roles import FolderName, Role, is_inbox, role_over_labels, stated_role

_REASONS: dict[int, str] = {
    **members.REASONS,
    State.UNREADABLE: "unreadable",
    State.DAMAGED: "damaged",
    State.BINARY: "encrypted or binary",
    State.HIDDEN: "hidden in a Maildir",
    State.NOT_MAIL: "not mail",
    State.EMPTY: "empty",
    State.BOOKKEEPING: "bookkeeping",
    ANY_DELETION: "deleted",
    State.DRAFT: "drafts",
}


def own_folder(folder: Folder, gmail_labels: str) -> tuple[Folder, str]:
    """For a copy in an archive, the mbox that it lies in, and its labels there."""
    if folder.kind is not Kind.ARCHIVE or not gmail_labels:
        return folder, gmail_labels
    member, is_takeout, labels = members.split_place(gmail_labels)
    name = member_name(folder.name, member, is_takeout=is_takeout)
    return replace(folder, name=name, kind=Kind.MBOX), labels


def folder_names(folder: Folder, gmail_labels: str) -> list[FolderName]:
    """The folders that a copy counts as lying in: the real one, or those of Gmail's labels."""
    folder, gmail_labels = own_folder(folder, gmail_labels)
    real = real_name(folder)
    # A sender can forge the labels, and the person may have moved the message since.
    # But an mbox called Inbox is what Takeout makes of that label.
    is_mbox = folder.kind in (Kind.MBOX, Kind.COMPRESSED_MBOX)
    is_live_inbox = is_inbox(real.levels[-1]) and not is_mbox
    if not gmail_labels or is_live_inbox or role_over_labels(real, {}):
        return [real]
    labels = [replace(FolderName.parse(x), label_in=real) for x in gmail_folders(gmail_labels)]
    return [real, *labels] if folder.kind is Kind.MAILDIR else labels


def real_name(folder: Folder) -> FolderName:
    """A message file that was opened alone has the role of the folder around it."""
    if folder.files != ITSELF or folder.name.levels != NO_FOLDER:
        return folder.name
    around = replace(folder_of_file(folder.path), aliases=folder.name.aliases)
    if stated_role(around, {}) or maildir_around(folder.path):
        return around
    return replace(around, shown=folder.name.shown)


@cache
def reason_to_leave_out(state: int, role: Role) -> str:
    """Why a copy stays out of the pool, or "" if it does not."""
    for flag, reason in _REASONS.items():
        if state & flag:
            return reason
    return "" if role in (Role.MAIL, Role.JUNK) else role.value
