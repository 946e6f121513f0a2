"""Sleeping until the system says that something under the mailboxes was written to."""

import os
import threading
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from mailtriage.mail.sources import Sources

LULL, LONGEST_BURST = 0.05, 0.4  # seconds; a delivery or a sync writes several times

# Not opening and closing, which our own reading does.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class Alerts(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self._observer = Observer()
        self._observer.start()
        self._watched: dict[Path, tuple[int, int]] = {}  # each directory's device and inode
        self._folders: dict[str, Path] = {}  # by each path in which their mail is written
        self._touched: set[Path] = set()
        self._lock, self._alert = threading.Lock(), threading.Event()

    def close(self) -> None:
        self._observer.stop()

    def follow(self, sources: Sources) -> None:
        """Call it before reading them, so that no write is missed."""
        paths = [folder.path for folder in sources.folders]
        self._folders = {os.fspath(p / part): p for p in paths for part in ("", "cur", "new")}
        trees = {path for path in sources.paths if path.is_dir()}
        # The system reports nothing from beyond a link, and a file may be replaced by another.
        real = {Path(os.path.realpath(path)) for path in (*sources.paths, *paths)}
        beyond = [p for p in real if not any(map(p.is_relative_to, trees))]
        trees.update(filter(Path.is_dir, beyond))
        wanted = _identities([*trees, *(path.parent for path in beyond if path.is_file())])
        if wanted != self._watched:
            self._observer.unschedule_all()
            self._watched = {}
            for path in wanted:
                self._observer.schedule(
                    self, str(path), recursive=path in trees, event_filter=_WRITES
                )
            self._watched = wanted

    def has_lost_sight(self) -> bool:
        """Whether a directory has gone or been replaced, which the system may not report."""
        return _identities(self._watched) != self._watched

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        places = [*paths, *map(os.path.dirname, paths)]
        with self._lock:
            self._touched.update(filter(None, map(self._folders.get, places)))
        self.wake()

    def wake(self) -> None:
        self._alert.set()

    def wait(self, seconds: float) -> Collection[Path] | None:
        """Gives the folders that were touched, or None if the time ran out."""
        if not self._alert.wait(seconds):
            return None
        end = time.monotonic() + LONGEST_BURST
        self._alert.clear()
        while time.monotonic() < end and self._alert.wait(LULL):
            self._alert.clear()
        with self._lock:
            touched, self._touched = self._touched, set()
        return touched


def _identities(paths: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    found = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found[path] = status.st_dev, status.st_ino
    return found
