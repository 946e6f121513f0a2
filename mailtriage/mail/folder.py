"""A folder of mail, in whichever format it is kept."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mailtriage.mail.files import Kind, may_be_mail
from mailtriage.mail.roles import FolderName

NO_FOLDER = ("",)  # the levels of a message file that was opened alone
ITSELF = ("",)  # the files of a folder that is one message file


@dataclass(frozen=True)
class Folder:
    path: Path
    name: FolderName
    kind: Kind
    files: tuple[str, ...] = field(default=(), compare=False)  # for Kind.MESSAGES
    named: bool = field(default=False, compare=False)  # a mailbox file that the person gave

    def as_json(self) -> list[Any]:
        """For another process, which reads messages only where the index says they are."""
        return [str(self.path), asdict(self.name), self.kind.value, self.files == ITSELF]

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Folder":
        path, name, kind, is_one_message = fields
        return cls(Path(path), _name_from_json(name), Kind(kind), ITSELF if is_one_message else ())

    def list_files(self) -> list[str]:
        """Its message files, relative to it."""
        return list(self._maildir_files() if self.kind is Kind.MAILDIR else self.files)

    def has_mail(self) -> bool:
        return self.kind is not Kind.MAILDIR or any(self._maildir_files())

    def _maildir_files(self) -> Iterator[str]:
        """What cannot be read is listed too, so that the attempt to read it gets it counted."""
        # `new` comes first, so that a file moved to `cur` meanwhile is seen at least once.
        for part in ("new", "cur"):
            try:
                with os.scandir(self.path / part) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            continue  # found as a folder of its own
                        if entry.name[0] != "." or may_be_mail(entry.path):
                            yield f"{part}/{entry.name}"
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                yield part


def _name_from_json(fields: dict[str, Any]) -> FolderName:
    aliases = tuple(map(_name_from_json, fields["aliases"]))
    levels, is_takeout = tuple(fields["levels"]), fields["is_takeout"]
    return FolderName(fields["shown"], levels, fields["opened"], aliases, is_takeout=is_takeout)
