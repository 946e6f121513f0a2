"""The folders that messages have left since a sweep last looked. Part of the index."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from mailtriage.store.database import transaction
from mailtriage.store.index import Index


def former_folders(index: Index) -> dict[str, set[Path]]:
    """By message. A file that was only renamed counts too."""
    found: dict[str, set[Path]] = defaultdict(set)
    query = "SELECT message, path FROM departures JOIN folders ON folders.id = folder"
    for id, path in index.db.execute(query):
        found[id.hex()].add(Path(os.fsdecode(path)))
    return dict(found)


def clear_departures(index: Index, departures: Iterable[tuple[str, Path]]) -> None:
    numbers = index.folder_ids()
    rows = [(bytes.fromhex(id), numbers.get(str(folder))) for id, folder in departures]
    if rows:
        with transaction(index.db):
            index.db.executemany("DELETE FROM departures WHERE message = ? AND folder = ?", rows)
