"""An account's folders on the server, and what each is for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote

from imapclient import IMAPClient

from mailtriage.errors import TriageError
from mailtriage.mail.roles import FolderName, Role, fold, is_inbox, is_view, role_of
from mailtriage.store.journal import JournalEntry
from mailtriage.store.mail_servers import MailServer
from mailtriage.sweep.places import Target

# By RFC 6154. Gmail adds Important.
_USES = {
    rb"\junk": Role.JUNK,
    rb"\trash": Role.TRASH,
    rb"\sent": Role.SENT,
    rb"\drafts": Role.DRAFTS,
}
_VIEWS = {rb"\all", rb"\flagged", rb"\important"}
_HOLDING_NO_MAIL = {rb"\noselect", rb"\nonexistent"}


def path_of(name: str) -> Path:
    """By which a plan and the journal know a folder. It is on no disk."""
    return Path(quote(name, safe=""))


def name_of(path: Path) -> str:
    return unquote(str(path))


@dataclass(frozen=True)
class ServerFolder:
    path: Path
    levels: tuple[str, ...]  # without a wrapper such as INBOX or [Gmail]
    flags: frozenset[bytes]
    role: Role
    is_view: bool


class ServerAccount:
    def __init__(self, client: IMAPClient, server: MailServer, roles: Mapping[str, Role]) -> None:
        self.server, self.inbox = server, path_of("INBOX")
        self.is_gmail = bool(client.has_capability("X-GM-EXT-1"))
        self.destination = cache(self._destination)
        own, *others = client.namespace() if client.has_capability("NAMESPACE") else [()]
        shared = tuple(prefix for spaces in others for prefix, _ in spaces or () if prefix)
        self._prefix, self._separator = own[0][0] if own else "", ""
        self.folders: dict[Path, ServerFolder] = {}
        for flags, separator, name in client.list_folders():
            name = "INBOX" if name.upper() == "INBOX" else name
            self._separator = self._separator or (separator or b"").decode()
            flags = frozenset(flag.lower() for flag in flags)
            if not flags & _HOLDING_NO_MAIL and not name.startswith(shared):
                levels = name.split(separator.decode()) if separator else [name]
                self.folders[path_of(name)] = _folder(name, levels, flags, roles)
        self.has_view = self.is_gmail  # elsewhere two copies are two messages

    def describe(self, folder: Path) -> Target:
        name = name_of(folder)
        shown = "/".join(self.folders[folder].levels) if folder in self.folders else name
        return Target(folder, shown, f"{name} on {self.server.host}", folder not in self.folders)

    def is_concerned_by(self, entry: JournalEntry) -> bool:
        return entry.account == self.server.key

    def counterpart(self, levels: Sequence[str]) -> Path | None:
        """The folder that a local one with these levels of its name stands for."""
        if is_inbox(levels[-1]):
            return self.inbox
        folded = [*map(fold, levels)]
        alike = [
            f for f in self.folders.values() if folded[-len(f.levels) :] == [*map(fold, f.levels)]
        ]
        return max(alike, key=lambda folder: len(folder.levels)).path if alike else None

    def _destination(self, source: Path, to: str | None) -> Path:
        if to:
            return self._named(to)
        junk = [folder for folder in self.folders.values() if folder.role is Role.JUNK]
        flagged = [folder for folder in junk if rb"\junk" in folder.flags]
        at_top = [folder for folder in junk if len(folder.levels) == 1]
        if not flagged and self.is_gmail:
            raise TriageError("Gmail hides Spam from IMAP. Show it, under Settings and Labels.")
        return next((folder.path for folder in flagged + at_top), None) or self._named("Junk")

    def _named(self, name: str) -> Path:
        levels = _unwrapped([level for level in name.split("/") if level])
        if not levels or name.startswith(("/", "~")):
            raise TriageError(f"{name} is not the name of a folder on the server.")
        for folder in self.folders.values():
            is_so_named = [*map(fold, folder.levels)] == [*map(fold, levels)]
            if is_so_named or fold(name_of(folder.path)) == fold(name):
                return folder.path
        return path_of(self._prefix + self._separator.join(levels))


def _folder(
    name: str, levels: list[str], flags: frozenset[bytes], overrides: Mapping[str, Role]
) -> ServerFolder:
    """The person's word on a folder beats the server's, and that beats its name."""
    whole = FolderName(name, tuple(levels), opened=len(levels))
    role = role_of([whole], overrides)
    if role is role_of([whole], {}):
        role = next((_USES[flag] for flag in sorted(flags & _USES.keys())), role)
    shows_others = bool(flags & _VIEWS) or (role is Role.MAIL and is_view(whole))
    return ServerFolder(path_of(name), tuple(_unwrapped(levels)), flags, role, shows_others)


def _unwrapped(levels: list[str]) -> list[str]:
    is_wrapped = len(levels) > 1 and (levels[0].upper() == "INBOX" or levels[0].startswith("["))
    return levels[1:] if is_wrapped else levels
