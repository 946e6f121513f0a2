"""A quick look into an archive, to tell whether it is worth unpacking."""

from contextlib import closing
from pathlib import Path

from mailtriage.mail.archives import UNFINISHED, members
from mailtriage.mail.compression import DamagedError
from mailtriage.mail.files import NotMailError, open_quietly
from mailtriage.mail.members import Unread, is_mbox, may_hold_mail

NO_MAIL = "an archive with no mail"
# The app opens only after the look, so it must take well under a second.
MOST_MEMBERS = 500
MOST_BYTES = (
    8 * 1024 * 1024
)  # of other members that are unpacked to get past them, in a tar archive


def shows_mail(path: Path) -> bool:
    """False if only unpacking can tell. An archive that surely has no mbox is refused."""
    unread: set[Unread] = set()
    passed = 0
    try:
        with open_quietly(path) as file, closing(members(file)) as found:
            for count, member in enumerate(found):
                start = next(member.blocks, b"")
                if is_mbox(start):
                    return True
                if member.unread or may_hold_mail(member.name, start):
                    unread.add(member.unread or Unread.OTHER_MAIL)
                if member.packed_size is None:
                    passed += member.size
                if count >= MOST_MEMBERS or passed > MOST_BYTES:
                    return False
    except DamagedError:
        raise NotMailError(UNFINISHED, "Copy or download it again") from None
    if Unread.ENCRYPTED in unread:
        raise NotMailError("an encrypted archive", "Unpack it, then open what is inside")
    if unread:
        advice = "If it holds mail, unpack it and open what is inside"
        raise NotMailError("an archive with no readable mbox", advice)
    advice = "If a Takeout came in several parts, give them all"
    raise NotMailError(NO_MAIL, advice, may_hide_mail=False)
