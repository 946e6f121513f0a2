"""Whether a file is the whole message, and would still be after a move and a sync."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mailtriage.mail.copies import Location, read_copy
from mailtriage.sweep.accounts import Account
from mailtriage.sweep.file_names import stated_size
from mailtriage.sweep.scene import MailFile, Scene
from mailtriage.sweep.syncing import PLACEHOLDER_SUBJECT, SyncTool, size_behind_placeholder

PLACEHOLDER = (
    "they are only mbsync's placeholders for large messages, which a move would destroy. "
    "Move them on the server"
)
TOO_LARGE = "mbsync might upload only a placeholder for mail this large. Move them on the server"
CUT_SHORT = "their files are shorter than their names say. Move them on the server"
LINK = "their files are only links to others"
GONE = "another program has just moved them"


class Wholeness:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def why_not_movable(self, file: MailFile, target: Path) -> str:
        try:
            raw, size = _read(file), file.path.stat().st_size
        except FileNotFoundError:
            return GONE
        if file.path.is_symlink():
            return LINK
        if size_behind_placeholder(raw):
            return PLACEHOLDER
        # Some delivery agents state the size that the message has with CRLF line ends.
        if (stated_size(file.file) or 0) > max(size, len(raw) + raw.count(b"\n")):
            return CUT_SHORT
        limit = self._upload_limit(file.account, target)
        return TOO_LARGE if limit and size > limit else ""

    def _upload_limit(self, account: Account, target: Path) -> int | None:
        if account.sync_tool is not SyncTool.MBSYNC:
            return None
        syncing = self._scene.accounts.syncing
        if syncing.channels(target):
            return syncing.size_limit(target)
        # Without the settings, a limit on downloads is taken to hold for uploads too.
        return min(self._placeholder_sizes[account], default=None)

    @cached_property
    def _placeholder_sizes(self) -> dict[Account, list[int]]:
        index, pool = self._scene.core.storage.index, self._scene.core.snapshot.pool
        rows = index.with_subject(pool.rows, PLACEHOLDER_SUBJECT)
        sizes = defaultdict(list)
        for id in index.ids_of(rows).values():
            for file in self._scene.files_of(id):
                with suppress(FileNotFoundError):
                    if size := size_behind_placeholder(_read(file)):
                        sizes[file.account].append(size)
        return sizes


def _read(file: MailFile) -> bytes:
    return read_copy(str(file.folder), Location(file.file)).message.raw
