"""Whether mbsync or offlineimap will carry a move to the server.

Both see a move as a deletion from one folder and a new message in another. So if the new message is
not uploaded, or not whole, the server loses it.
"""

import re
from contextlib import suppress
from enum import StrEnum
from functools import cache
from itertools import islice
from pathlib import Path

from mailtriage.sweep import offlineimap
from mailtriage.sweep.file_names import has_sync_mark, names_in
from mailtriage.sweep.mbsync_config import Channel, read_channels, usual_files

PLACEHOLDER_SUBJECT = "[placeholder]"
NAMES_SAMPLED = 200

_MBSYNC_STATE = ".mbsyncstate"
_MBSYNC_MARKS = (_MBSYNC_STATE, ".uidvalidity", ".isyncuidmap.db")
_PLACEHOLDER = re.compile(
    rb"\n\r?\nHaving a size of ([\d.]+)([KM])iB, this message is over the MaxSize limit\."
)


class SyncTool(StrEnum):
    MBSYNC = "mbsync"
    OFFLINEIMAP = "offlineimap"


def size_behind_placeholder(raw: bytes) -> int | None:
    """The size of the real message, if this is only what mbsync fetched in its place."""
    match = _PLACEHOLDER.search(raw[-400:])
    return int(float(match[1]) * (1024 if match[2] == b"K" else 1024**2)) if match else None


class Syncing:
    """What the disk says of the sync tools. It is read once, so make a new one for each plan."""

    def __init__(self) -> None:
        self._read_channels = cache(read_channels)
        self.channels = cache(self._channels)
        self.tool = cache(self._tool)

    def size_limit(self, folder: Path) -> int | None:
        return min((c.size_limit for c in self.channels(folder) if c.size_limit), default=None)

    def server(self, folder: Path) -> str:
        """Empty unless mbsync's settings name one."""
        return next((channel.server for channel in self.channels(folder)), "")

    def why_not_carried(self, tool: SyncTool, source: Path, target: Path) -> str:
        """Empty if the tool will make the same move on the server, and its undo too."""
        if not target.is_dir():
            return f"{target} does not exist, and {tool} might never upload a new folder"
        if tool is SyncTool.MBSYNC:
            reason = self._not_by_mbsync(target, source) or self._not_by_mbsync(source, target)
            if not reason and self.server(source) != self.server(target):
                reason = f"{source} and {target} are on different servers"
            if reason:
                return reason
        for folder, other in ((target, source), (source, target)):
            if tool is SyncTool.OFFLINEIMAP and offlineimap.passes_over(folder, other):
                return f"offlineimap does not sync {folder}"
        if _has_backlog(source, target):
            return f"{tool} has run without uploading the mail that was last put in {target}"
        return ""

    def _not_by_mbsync(self, folder: Path, other: Path) -> str:
        """Why the folder is not synced both ways, going by what holds for the other."""
        # mbsync marks a folder even if the server lacks it, but keeps no state for it then.
        lacks_state = (other / _MBSYNC_STATE).exists() and not (folder / _MBSYNC_STATE).exists()
        if self.tool(folder) is not SyncTool.MBSYNC or lacks_state:
            return f"mbsync has never synced {folder}"
        known = self.channels(folder) or self.channels(other)
        if known and not any(channel.pushes for channel in self.channels(folder)):
            return f"no channel in {known[0].file} pushes new mail and deletions from {folder}"
        return ""

    def _channels(self, folder: Path) -> list[Channel]:
        if self.tool(folder) is not SyncTool.MBSYNC:
            return []
        channels = (c for file in usual_files(folder) for c in self._read_channels(file))
        return [channel for channel in channels if channel.covers(folder)]

    def _tool(self, folder: Path) -> SyncTool | None:
        if any((folder / name).exists() for name in _MBSYNC_MARKS):
            return SyncTool.MBSYNC
        if any(",FMD5=" in name for name in islice(names_in(folder), NAMES_SAMPLED)):
            return SyncTool.OFFLINEIMAP
        return None


def _has_backlog(source: Path, target: Path) -> bool:
    """Whether the target holds mail that has waited for its upload since before the last sync."""
    if (target / ".isyncuidmap.db").exists():  # then mbsync marks no names
        return False
    # Each download passes through `tmp`.
    signs = [path for path in (source / _MBSYNC_STATE, source / "tmp") if path.exists()]
    last_sync = max((path.stat().st_mtime_ns for path in signs), default=0)
    waiting_since = []
    uploaded = 0
    for name in names_in(target):
        with suppress(FileNotFoundError):
            changed = (target / name).stat().st_ctime_ns
            if has_sync_mark(name):
                uploaded = max(uploaded, changed)
            else:
                waiting_since.append(changed)
    # One message that the server refuses says nothing, if later ones got through.
    return any(uploaded < moment < last_sync for moment in waiting_since)
