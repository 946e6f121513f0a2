"""What the journal keeps of a move on a server, in place of the names of files."""

from dataclasses import replace
from typing import NamedTuple

from mailtriage.imap.scene import ServerCopy, Sought
from mailtriage.store.journal import JournalEntry


class Note(NamedTuple):
    sought: Sought
    validity: int  # of the source's UIDs
    uid: int
    last_uid: int  # in the source, before the move
    delivery: int
    new_validity: int  # of the target's
    next_uid: int  # in the target, before the move

    @classmethod
    def of(cls, entry: JournalEntry) -> "Note":
        sought = Sought(entry.message, *entry.old_file.split(","))
        return cls(sought, *map(int, entry.new_name.split(",")))

    def put_in(self, entry: JournalEntry) -> JournalEntry:
        numbers = ",".join(map(str, self[1:]))
        return replace(entry, old_file=",".join(self.sought[1:]), new_name=numbers)

    def is_original(self, copy: ServerCopy) -> bool:
        """Whether a copy in the source is the very one that was to move."""
        return (copy.candidate.validity, copy.candidate.uid) == (self.validity, self.uid)

    def is_back(self, copy: ServerCopy) -> bool:
        """Whether a copy in the source has come since, and is not a second delivery."""
        has_come = copy.candidate.validity == self.validity and copy.candidate.uid > self.last_uid
        return has_come and copy.content is not None and copy.content.delivery == self.delivery
