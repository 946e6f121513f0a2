"""mbsync's settings, read to learn which folders it uploads, and up to what size."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mailtriage.typed_path import typed_path

_SECTIONS = ("imapaccount", "imapstore", "maildirstore", "channel", "group")
_CHANGES = {"new", "old", "renew", "upgrade", "delete", "flags"}
_SIZE = re.compile(r"(\d+)([km]?)b?")
_UNITS = {"": 1, "k": 1024, "m": 1024 * 1024}

_Section = dict[str, list[str]]  # lower-case keyword to its arguments


@dataclass(frozen=True)
class LocalStore:
    inbox: Path
    prefix: str  # of the path of every other folder; empty if they lie inside the inbox
    dotted: bool  # whether a dot in a path separates levels
    flatten: str

    @property
    def root(self) -> Path:
        if not self.prefix:
            return self.inbox
        return Path(self.prefix) if self.prefix.endswith(os.sep) else Path(self.prefix).parent

    def name_of(self, folder: Path) -> str | None:
        """What mbsync calls the folder."""
        if self.inbox.is_relative_to(self.root) and folder == self.inbox:
            return "INBOX"
        if folder.is_relative_to(self.inbox) and self.inbox != self.root:
            name = "/".join(["INBOX", *folder.relative_to(self.inbox).parts])
        elif not self.prefix and folder.parent == self.inbox:
            name = folder.name.removeprefix(".").replace(".", "/")
        elif self.prefix and str(folder).startswith(self.prefix):
            name = str(folder).removeprefix(self.prefix)
        else:
            return None
        if self.dotted:
            name = name.replace("/.", "/")
        return name.replace(self.flatten, "/") if self.flatten else name


@dataclass(frozen=True)
class Channel:
    file: Path
    store: LocalStore
    box: str  # the one folder that it syncs or, with patterns, the start of their names
    patterns: tuple[str, ...]
    server: str  # the name of the account or store at the other end
    pushes: bool  # both new mail and deletions
    size_limit: int | None  # a larger message reaches the server as a placeholder

    def covers(self, folder: Path) -> bool:
        name = self.store.name_of(folder)
        if name is None or not self.patterns:
            return name == (self.box or "INBOX")
        if name.startswith(self.box):
            for pattern in reversed(self.patterns):  # the last that matches decides
                wanted = re.escape(pattern.removeprefix("!"))
                wanted = wanted.replace(r"\*", ".*").replace("%", "[^/]*")
                if re.fullmatch(wanted, name.removeprefix(self.box)):
                    return not pattern.startswith("!")
        return False


def usual_files(folder: Path) -> list[Path]:
    """Where mbsync looks, and where people who give it `-c` tend to keep the file."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    files = [Path(name) for name in [os.environ.get("MBSYNCRC")] if name]
    files += [config / "isyncrc", Path.home() / ".mbsyncrc"]
    files += [config / "isync/mbsyncrc", config / "mbsync/config", config / "mbsyncrc"]
    return files + [place / name for place in folder.parents for name in ("mbsyncrc", ".mbsyncrc")]


def read_channels(file: Path) -> list[Channel]:
    try:
        sections = list(_sections(os.fsdecode(file.read_bytes())))
    except OSError:
        return []
    stores = {
        s[kind][0]: s for s in sections for kind in ("imapstore", "maildirstore") if kind in s
    }
    default_sync = next((s["sync"] for s in sections if "sync" in s and "channel" not in s), [])
    links = []
    for section in (section for section in sections if "channel" in section):
        sides = [_side(section, "far", "master"), _side(section, "near", "slave")]
        (far, _), (near, box) = sides
        if far not in stores or near not in stores:
            continue
        if "maxsize" in section:  # it holds for both stores, in all their channels
            stores[far]["maxsize"] = stores[near]["maxsize"] = section["maxsize"]
        if "maildirstore" in stores[near]:
            links.append((section, stores[far], stores[near], box, "push"))
        if "maildirstore" in stores[far]:
            links.append((section, stores[near], stores[far], sides[0][1], "pull"))
    return [
        Channel(
            file,
            _local_store(local, file),
            box,
            (*section.get("pattern", []), *section.get("patterns", [])),
            (server.get("account") or server.get("imapstore") or server["maildirstore"])[0],
            _sends_moves(section.get("sync", default_sync), direction),
            _size(server.get("maxsize", ["0"])[-1]),
        )
        for section, server, local, box, direction in links
    ]


def _sections(text: str) -> Iterator[_Section]:
    section: _Section = {}
    for line in text.splitlines():
        words = _words(line)
        if not line.strip() or (words and words[0].lower() in _SECTIONS and "group" not in section):
            yield section
            section = {}
        if len(words) > 1:
            section.setdefault(words[0].lower(), []).extend(words[1:])
    yield section


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.quotes, lexer.whitespace_split = '"', True
    try:
        return list(lexer)
    except ValueError:  # mbsync refuses such a file too
        return []


def _side(channel: _Section, keyword: str, older_keyword: str) -> tuple[str, str]:
    """The store and the folder in `:store:folder`."""
    named = channel.get(keyword) or channel.get(older_keyword) or [""]
    store, _, box = named[0].removeprefix(":").partition(":")
    return store, box


def _local_store(section: _Section, file: Path) -> LocalStore:
    def located(text: str) -> Path:
        return (file.parent / typed_path(text)).resolve()

    path, style = section.get("path", [""])[0], section.get("subfolders", [""])[0].lower()
    prefix = ""
    if path and style != "maildir++":
        prefix = str(located(path)) + (os.sep if path.endswith("/") else "")
    inbox = located(section.get("inbox", ["~/Maildir"])[0])
    return LocalStore(inbox, prefix, style != "verbatim", section.get("flatten", [""])[0])


def _sends_moves(sync: list[str], direction: str) -> bool:
    # mbsync 1.5 says Gone where earlier versions say Delete.
    words = {word.lower().replace("gone", "delete") for word in sync}
    return not words or all(_sends(words, direction, change) for change in ("new", "delete"))


def _sends(words: set[str], direction: str, change: str) -> bool:
    """`Sync` names directions, kinds of change, or pairs of them. What it leaves out means all."""
    if {direction + change, direction + "full"} & words:
        return True
    directions, changes = words & {"push", "pull"}, words & _CHANGES
    if not directions and not changes:
        return bool(words & {"all", "full"})
    return (not directions or direction in directions) and (not changes or change in changes)


def _size(text: str) -> int | None:
    match = _SIZE.fullmatch(text.lower())
    return (int(match[1]) * _UNITS[match[2]] or None) if match else None
