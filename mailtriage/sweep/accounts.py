"""Which folders belong together, and which of them is the inbox and which is Junk.

This goes by the disk, and not by which folders were named. Mail never moves between accounts.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from mailtriage.errors import TriageError
from mailtriage.mail import maildir
from mailtriage.mail.files import Kind
from mailtriage.mail.roles import Role, fold, is_inbox, is_view, role_of
from mailtriage.mail.sources import Sources
from mailtriage.sweep import dovecot
from mailtriage.sweep.file_names import names_in
from mailtriage.sweep.other_stores import why_not_sweepable
from mailtriage.sweep.syncing import Syncing, SyncTool

PLAIN_LEVELS = 3  # directories that are no Maildir, between a folder and its account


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
        """Then, as at Gmail, the copies of a message in several folders are one on the server."""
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
        ranks = {}
        for path, levels in self.folders.items():
            name, below = "/".join(levels), _unwrapped(levels)
            guessed = role_of([name], {}) is Role.JUNK
            if role_of([name], roles) is Role.JUNK and (len(below) == 1 or not guessed):
                files = sum(1 for _ in names_in(path))
                ranks[path] = (guessed, not name.startswith("["), len(levels), -files)
        return sorted(ranks, key=ranks.__getitem__)

    def name_of(self, folder: Path) -> str:
        return "/".join(self._levels(folder))

    def _destination(self, source: Path, to: str | None) -> Path:
        """Where spam from this folder goes. It may not exist yet."""
        if to and Path(to).expanduser().is_absolute():
            return Path(to).expanduser().resolve()
        if to:
            return self._named(to)
        usable = (path for path in self.junk_folders if not self.accounts.obstacle(source, path))
        return next(usable, None) or next(iter(self.junk_folders), None) or self._new(["Junk"])

    def _named(self, name: str) -> Path:
        wanted = _split(name)
        if ".." in name or not wanted:
            raise TriageError(f"{name} is not a folder name. Give a name or an absolute path.")
        folders = dict(self.folders)
        if maildir.is_maildir(self.root / name):
            folders[self.root / name] = wanted
        for levels_of in (list, _unwrapped):
            for path, levels in folders.items():
                if [*map(fold, levels_of(levels))] == [*map(fold, wanted)]:
                    return path
        return self._new(wanted)

    def _new(self, levels: list[str]) -> Path:
        """Spelled as the account's other folders are."""
        others = [path for path in self.folders if path not in (self.inbox, self.root)]
        if self.is_dovecots and all(path.name.isascii() for path in others):
            levels = [dovecot.encode_name(level) for level in levels]
        dotted = [path for path in self.folders if path.name.startswith(".") and path != self.root]
        if self.inbox and any(path.parent == self.inbox for path in dotted):
            parent = self.inbox
        elif any(path.parent == self.root for path in dotted):
            parent = self.root
        elif others or not self.inbox or (self.inbox != self.root and self._is_open):
            return self.root.joinpath(*levels)
        else:
            parent = self.inbox
        return parent / ".".join(["", *levels])

    @property
    def _is_open(self) -> bool:
        return any(map(self.root.is_relative_to, self.accounts.open_paths))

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
        self._by_root: dict[Path, Account] = {}
        self.children = cache(_directories)
        self.maildirs_in = cache(self._maildirs_in)
        self.of = cache(self._account_of)
        self.obstacle = cache(self._obstacle)
        self._inbox_in = cache(self._find_inbox)

    def _obstacle(self, source: Path, target: Path) -> str:
        """Why mail must not move from one folder to the other, and what to do. Empty if it may."""
        if reason := why_not_sweepable(source) or why_not_sweepable(target):
            return reason
        if target.exists() and not maildir.is_maildir(target) and any(target.iterdir()):
            return f"{target} is not a Maildir."
        if is_view("/".join(_split("/".join(target.parts[-2:])))):
            return f"{target} only shows mail that is in other folders. Choose another."
        tool = self.of(source).sync_tool
        if tool and (reason := self.syncing.why_not_uploaded(tool, source, target)):
            return (
                f"The server could lose the mail: {reason}. Check that the folder is on the server "
                f"and that {tool} syncs it both ways, then sync and try again."
            )
        return ""

    def _account_of(self, folder: Path) -> Account:
        channels = self.syncing.channels(folder)
        root = channels[0].store.root if channels else self._root_of(folder)
        if root not in self._by_root:
            inbox = self._inbox_in(root)
            if channels and maildir.is_maildir(channels[0].store.inbox):
                inbox = channels[0].store.inbox
            elif not inbox and maildir.is_maildir(root) and _role(root) is Role.MAIL:
                inbox = root
            self._by_root[root] = Account(root, inbox, self)
        return self._by_root[root]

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

    def _is_whole_account(self, place: Path) -> bool:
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


def _directories(place: Path) -> list[Path]:
    with suppress(OSError):
        found = (path for path in place.iterdir() if path.name not in ("cur", "new", "tmp"))
        return sorted(filter(Path.is_dir, found))
    return []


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
