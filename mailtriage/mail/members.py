"""What a member of an archive is, and how the index records which one a copy lies in."""

from enum import IntEnum

from mailtriage.mail import mbox
from mailtriage.mail.clean import one_line
from mailtriage.mail.compression import compression_of
from mailtriage.mail.files import SNIFF_BYTES, Kind, NotMailError, kind_of_content

NAME_LENGTH = 1000  # the index holds the name with every copy

_MAIL_SUFFIXES = (".mbox", ".mbx", ".eml", ".emlx")
# These start as a zip, an Outlook message or UTF-16 mail does.
_DOCUMENT_SUFFIXES = (
    *(".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".odp"),
    *(".epub", ".kmz", ".apk", ".jar", ".csv"),
)


class Unread(IntEnum):
    """Why a part of an archive is only counted. In the index these are bits above a `State`'s."""

    OTHER_MAIL = 1 << 24
    ENCRYPTED = 1 << 25
    LINK = 1 << 26
    NO_MAIL = 1 << 27
    OVERSIZED = 1 << 28


REASONS: dict[int, str] = {
    Unread.OTHER_MAIL: "possible mail left in an archive",
    Unread.ENCRYPTED: "encrypted file in an archive",
    Unread.LINK: "link in an archive",
    Unread.NO_MAIL: "large archive with no mail",
    Unread.OVERSIZED: "file that unpacks to too much",
}


def is_mbox(start: bytes) -> bool:
    return mbox.starts_mbox(start[:SNIFF_BYTES])


def may_hold_mail(name: str, start: bytes) -> bool:
    """For a member that is no mbox. Photos, settings and documents are not worth counting."""
    if not start.strip() or name.startswith("__MACOSX/"):
        return False
    if name.lower().endswith(_MAIL_SUFFIXES) or compression_of(start):
        return True
    try:
        return kind_of_content(start[:SNIFF_BYTES]) is Kind.MESSAGES
    except NotMailError as error:
        return error.may_hide_mail and not name.lower().endswith(_DOCUMENT_SUFFIXES)


def place_prefix(name: str, start: bytes) -> str:
    """What stands before the Gmail labels of each copy in this member.

    An archive is one folder in the index, because a tgz lists its members only as it is unpacked.
    """
    style = "takeout" if mbox.is_from_takeout(start) else "mbox"
    return f"{style}:{one_line(name[-NAME_LENGTH:])}\n"


def split_place(recorded: str) -> tuple[str, bool, str]:
    """The member's name, whether Takeout wrote it, and the copy's own Gmail labels."""
    prefix, _, labels = recorded.partition("\n")
    style, _, name = prefix.partition(":")
    return name, style == "takeout", labels
