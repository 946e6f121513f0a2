"""Which folders belong together, and which of them is the inbox and which is Junk.

This goes by the disk, and not by which folders were named. Mail never moves between accounts.
"""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from mailtriage.errors import TriageError
from mailtriage.mail import maildir
from mailtriage.mail.files import Kind
from mailtriage.mail.roles import Role, fold, is_inbox, is_view, role_of
from mailtriage.mail.sources import Sources
from mailtriage.store.journal import JournalEntry
from mailtriage.sweep import dovecot
from mailtriage.sweep.file_names import names_in
from mailtriage.sweep.other_stores import OtherStores
from mailtriage.sweep.places import Target
from mailtriage.sweep.syncing import Syncing, SyncTool
from mailtriage.typed_path import typed_path

PLAIN_LEVELS = 3  # directories that are no Maildir, between a folder and its account


class _Rank(NamedTuple):
    """What makes a Junk folder likely to be the one that the server uses, weightiest first."""

    is_by_override: bool
    is_gmails: bool
    nearness_to_top: int
    messages: int


class Account:
    def __init__(self, root: Path, inbox: Path | None, accounts: "Accounts") -> None:
        self.root, self.inbox, self.accounts = root, inbox, accounts
        self.destination = cache(self._destination)

    @cached_property
    def folders(self) -> dict[Path, list[str]]:
        """The levels of the name of each folder that is open, or is at the top."""
        accounts = self.accounts
        tops = [self.root, *filter(None, [self.inbox])]
        tops += [path for path in accounts.children(self.root) if _is_wrapper(path.name)]
        found = {path for top in tops for path in accounts.maildirs_in(top)}
        found.update(accounts.open_folders)
        return {path: self._levels(path) for path in sorted(found) if accounts.of(path) is self}

    @cached_property
    def has_view(self) -> bool:
        return any(is_view("/".join(levels)) for levels in self.folders.values())

    @cached_property
    def is_dovecots(self) -> bool:
        return any(map(dovecot.serves, [self.root, *self.folders]))

    @cached_property
    def sync_tool(self) -> SyncTool | None:
        return next(filter(None, map(self.accounts.syncing.tool, self.folders)), None)

    @cached_property
    def junk_folders(self) -> list[Path]:
        """The likeliest to be the one that the server uses comes first."""
        roles = self.accounts.roles
        found = {}
        for path, levels in self.folders.items():
            name = "/".join(levels)
            is_junk_by_name = role_of([name], {}) is Role.JUNK
            # Archive/Spam holds junk, but new spam does not go there unless the person says so.
            if role_of([name], roles) is Role.JUNK and (
                len(_unwrapped(levels)) == 1 or not is_junk_by_name
            ):
                found[path] = _Rank(
                    is_by_override=not is_junk_by_name,
                    is_gmails=name.startswith("["),
                    nearness_to_top=-len(levels),
                    messages=sum(1 for _ in names_in(path)),
                )
        return sorted(found, key=found.__getitem__, reverse=True)

    def is_concerned_by(self, entry: JournalEntry) -> bool:
        ends = entry.source, entry.target
        if entry.account:
            return False
        return not entry.source.exists() or any(self.accounts.of(end) is self for end in ends)

    def name_of(self, folder: Path) -> str:
        return "/".join(self._levels(folder))

    def describe(self, folder: Path) -> Target:
        name = self.name_of(folder) if folder.is_relative_to(self.root) else folder.name
        return Target(folder, name, str(folder), is_new=not os.path.lexists(folder))

    def _destination(self, source: Path, to: str | None) -> Path:
        if to and typed_path(to).is_absolute():
            return typed_path(to).resolve()
        if to:
            return self._named(to)
        usable = (path for path in self.junk_folders if not self.accounts.obstacle(source, path))
        return next(usable, None) or next(iter(self.junk_folders), None) or self._new(["Junk"])

    def _named(self, name: str) -> Path:
        wanted = _split(name)
        if ".." in name or not wanted:
            raise TriageError(f"{name} is not a folder name. Give a name or an absolute path.")
        folders = dict(self.folders)
        with suppress(OSError):  # a name that the disk refuses is an obstacle, later
            if maildir.is_maildir(self.root / name):
                folders[self.root / name] = wanted
        for levels_of in (list, _unwrapped):
            for path, levels in folders.items():
                if [*map(fold, levels_of(levels))] == [*map(fold, wanted)]:
                    return path
        maildir.check_levels(wanted)
        return self._new(wanted)

    def _new(self, levels: list[str]) -> Path:
        """Spelled as the account's other folders are."""
        if self.is_dovecots and all(path.name.isascii() for path in self._other_folders):
            levels = [dovecot.encode_name(level) for level in levels]
        parent = self._parent_of_dotted_folders()
        if len(levels) > 1 and is_inbox(levels[0]):  # a server knows only this spelling
            has_own_directory = not parent and self.inbox != self.root
            levels = [self.inbox.name if self.inbox and has_own_directory else "INBOX", *levels[1:]]
        if parent:
            return parent / ".".join(["", *levels])
        return self.root.joinpath(*levels)

    def _parent_of_dotted_folders(self) -> Path | None:
        """Where a folder such as `.Junk` belongs, or None if folders are plain directories."""
        parents = {path.parent for path in self._other_folders if path.name.startswith(".")}
        for parent in (self.inbox, self.root):
            if parent in parents:
                return parent
        if self._other_folders or (self.is_dovecots and dovecot.uses_plain_directories()):
            return None
        # There is only an inbox. A folder goes beside it only if that is within what was opened.
        is_root_open = any(map(self.root.is_relative_to, self.accounts.open_paths))
        return None if self.inbox != self.root and is_root_open else self.inbox

    @property
    def _other_folders(self) -> list[Path]:
        return [path for path in self.folders if path not in (self.inbox, self.root)]

    def _levels(self, folder: Path) -> list[str]:
        if folder == self.inbox:
            return ["Inbox"]
        if self.inbox and not folder.is_relative_to(self.root):
            return ["Inbox", *_split(folder.relative_to(self.inbox).as_posix())]
        return _split(folder.relative_to(self.root).as_posix()) or [folder.name]


class Accounts:
    """The accounts as the disk shows them now. Make a new one for each plan."""

    def __init__(self, sources: Sources, roles: Mapping[str, Role]) -> None:
        self.roles, self.open_paths = roles, sources.paths
        self.open_folders = [f.path for f in sources.folders if f.kind is Kind.MAILDIR]
        self.syncing = Syncing()
        self._accounts: dict[tuple[Path, str], Account] = {}  # by root and server
        self.children = cache(_directories)
        self.maildirs_in = cache(self._maildirs_in)
        self.of = cache(self._account_of)
        self.obstacle = cache(self._obstacle)
        self._inbox_in = cache(self._find_inbox)
        self._stores = OtherStores()
        self._why_no_target = cache(self._fault_in_target)
        self._is_whole_account = cache(self._holds_whole_account)

    def _obstacle(self, source: Path, target: Path) -> str:
        """Why mail must not move from one folder to the other, and what to do. Empty if it may."""
        if reason := self._stores.why_not_sweepable(source) or self._why_no_target(target):
            return reason
        tool = self.of(source).sync_tool
        if tool and (reason := self.syncing.why_not_carried(tool, source, target)):
            return (
                f"The server could lose or double the mail: {reason}. Check that it is on "
                f"the server and that {tool} syncs it both ways, then sync and try again."
            )
        return ""

    def _fault_in_target(self, target: Path) -> str:
        if reason := _why_no_maildir(target) or self._stores.why_not_sweepable(target):
            return reason
        if is_view("/".join(_split("/".join(target.parts[-2:])))):
            return f"{target} only shows mail that is in other folders. Choose another."
        return ""

    def _account_of(self, folder: Path) -> Account:
        root, server = self._root_of(folder), self.syncing.server(folder)
        inbox = self._inbox_in(root)
        if not inbox and maildir.is_maildir(root) and _role(root) is Role.MAIL:
            inbox = root
        # mbsync's settings know better, but one store may hold the mail of several servers.
        for channel in self.syncing.channels(folder)[:1]:
            if self.syncing.server(channel.store.inbox) == server:
                root, inbox = channel.store.root, channel.store.inbox
        inbox_server = self.syncing.server(inbox) if inbox else ""
        if server and inbox_server not in ("", server):
            inbox = None
        key = root, server or inbox_server
        if key not in self._accounts:
            self._accounts[key] = Account(root, inbox, self)
        return self._accounts[key]

    def _root_of(self, folder: Path) -> Path:
        highest = folder  # of the Maildirs that hold it
        plain_levels = 0
        for place in (folder, *folder.parents):
            if self._inbox_in(place) or self._is_whole_account(place):
                return place
            if maildir.is_maildir(place):
                highest = place
            elif place == Path.home() or (plain_levels := plain_levels + 1) > PLAIN_LEVELS:
                break
        if self.maildirs_in(highest):
            return highest
        # With no inbox to go by, folders that were opened together are taken to belong together.
        opened = (path for path in self.open_paths if highest.is_relative_to(path))
        return min(opened, key=lambda path: len(path.parts), default=highest)

    def _holds_whole_account(self, place: Path) -> bool:
        """Whether this is an inbox by another name, with its account's folders inside it."""
        if is_inbox(place.name) or not maildir.is_maildir(place):
            return False
        if dovecot.is_root(place) or fold(place.name) in ("maildir", ".maildir"):
            return True
        inside = self.maildirs_in(place)
        # In mbsync's Legacy style, any folder holds its subfolders under dotted names.
        if any(path.name.startswith(".") for path in inside) and not self.syncing.tool(place):
            return True
        roles = set(map(_role, inside))
        return Role.JUNK in roles and bool(roles & {Role.SENT, Role.TRASH, Role.DRAFTS})

    def _find_inbox(self, place: Path) -> Path | None:
        named = (path for path in self.children(place) if is_inbox(".".join(_split(path.name))))
        return next(filter(maildir.is_maildir, named), None)

    def _maildirs_in(self, place: Path) -> list[Path]:
        return list(filter(maildir.is_maildir, self.children(place)))


def _why_no_maildir(path: Path) -> str:
    """Empty if it is one, or can be made one."""
    try:
        if any(path.iterdir()) and not maildir.is_maildir(path):
            return f"{path} is not a Maildir."
    except FileNotFoundError:
        pass
    except OSError as error:
        return f"{path} cannot be a Maildir: {error.strerror}."
    return ""


def _directories(place: Path) -> list[Path]:
    with suppress(OSError):
        found = (path for path in place.iterdir() if path.name not in ("cur", "new", "tmp"))
        return sorted(path for path in found if path.is_dir() and not _is_alias(path))
    return []


def _is_alias(path: Path) -> bool:
    """Whether it is only a second name for a folder beside it."""
    return path.is_symlink() and path.resolve().parent == path.parent.resolve()


def _split(name: str) -> list[str]:
    return [maildir.decode_name(level) for level in re.split("[./]", name) if level]


def _role(folder: Path) -> Role:
    return role_of(["/".join(_split(folder.name))], {})


def _is_wrapper(level: str) -> bool:
    """Some servers keep their own folders under the inbox, or under a name like `[Gmail]`."""
    return is_inbox(level) or level.startswith("[")


def _unwrapped(levels: Iterable[str]) -> list[str]:
    first, *rest = levels
    return rest if rest and _is_wrapper(first) else [first, *rest]
