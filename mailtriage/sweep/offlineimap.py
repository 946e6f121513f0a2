"""What offlineimap's own files say of the folders that it syncs."""

import os
import re
from contextlib import suppress
from pathlib import Path

_FILTER = re.compile(r"^folderfilter\s*[=:](.*(?:\n[ \t]+.*)*)", re.MULTILINE)


def passes_over(folder: Path, synced: Path) -> bool:
    """Whether it leaves out a folder of the account to which the other one belongs.

    It puts no mark in an empty folder, but keeps a status file for each one that it has synced.
    """
    root = next(place for place in (synced, *synced.parents) if folder.is_relative_to(place))
    name, synced_name = (".".join(path.relative_to(root).parts) for path in (folder, synced))
    accounts = Path.home().glob(".offlineimap/Account-*/LocalStatus*")
    statuses = [account / name for account in accounts if (account / synced_name).is_file()]
    if not statuses:
        return False
    last_synced = max((path.stat().st_mtime for path in statuses if path.is_file()), default=None)
    return last_synced is None or _was_filtered_out(folder, since=last_synced)


def _was_filtered_out(folder: Path, since: float) -> bool:
    """A filter is Python code, which is not run here. Nearly all are a list of names."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for file in (config / "offlineimap/config", Path.home() / ".offlineimaprc"):
        with suppress(OSError):
            filters = _FILTER.findall(file.read_text(errors="replace"))
            if not filters or file.stat().st_mtime < since:
                return False
            name = folder.name.rpartition(".")[2].lower()
            return all((name in code.lower()) == _excludes(code) for code in filters)
    return False


def _excludes(code: str) -> bool:
    return bool(re.search(r"\bnot\b|!=", code))
