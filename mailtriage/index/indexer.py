"""Bringing the index up to date, on every core and in shuffled order."""

import multiprocessing
import os
import random
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack, contextmanager

from mailtriage.errors import TriageError
from mailtriage.index.chunks import Chunk, index_chunk, start_worker, work
from mailtriage.index.database import Index
from mailtriage.index.pruning import prune
from mailtriage.index.survey import Survey
from mailtriage.mail.archive_peek import shows_mail
from mailtriage.mail.copies import Location
from mailtriage.mail.files import UNPACKED_KINDS, Kind, NotMailError
from mailtriage.mail.folder import Folder
from mailtriage.progress import OnProgress
from mailtriage.store.locks import exclusive

FIRST_CHUNK = 40  # small, so that there is a message to show at once
CHUNK = 400
CHUNK_BYTES = 8 * 1024 * 1024
WORTH_WORKERS = 5  # chunks waiting; starting workers costs as much as reading three
MOST_WORKERS = 8  # more only queue for the database


def update(
    index: Index,
    folders: Sequence[Folder],
    on_progress: OnProgress,
    *,
    workers: bool = True,
    trusts_names: bool = False,
) -> None:
    """If it `trusts_names`, a Maildir file that has kept its name is taken to be unchanged."""
    # Reporting progress lets the caller give up waiting.
    lock = exclusive(index.home.index_lock, lambda: on_progress(0, 0))
    with lock, ExitStack() as cleanup:
        cores = min(os.cpu_count() or 1, MOST_WORKERS) if workers else 1
        reader = _Reader(index, on_progress, cleanup, cores)
        paths = {folder.path for folder in folders}
        failures: list[TriageError] = []
        for _ in range(3):  # again for folders that changed while they were read
            folders = sorted(folders, key=_is_slow_to_start)
            surveys = [Survey(index, folder, trusts_names=trusts_names) for folder in folders]
            for survey in surveys:
                reader.take(survey)
            reader.finish()
            folders = []
            for survey in surveys:
                try:
                    if not survey.finish():
                        folders.append(survey.folder)
                except TriageError as error:
                    failures.append(error)
        prune(index, paths)  # also of what was read from an archive before its damage showed
        index.changes.end_pass()
        if failures:
            raise failures[0]


def _is_slow_to_start(folder: Folder) -> bool:
    """A Takeout's part that is all photos must not hold up the part with the mail."""
    try:
        return folder.kind is Kind.ARCHIVE and not shows_mail(folder.path)
    except (OSError, NotMailError):
        return True


class _Reader:
    """Takes chunks as surveys find them, and reads the waiting ones in random order."""

    def __init__(
        self, index: Index, on_progress: OnProgress, cleanup: ExitStack, cores: int
    ) -> None:
        self.index, self.on_progress, self.cleanup = index, on_progress, cleanup
        self.waiting: list[Chunk] = []
        self.running: set[Future[int]] = set()
        self.workers: ProcessPoolExecutor | None = None
        self.cores = cores
        self.random = random.Random(0)
        self.read = self.found = 0

    def take(self, survey: Survey) -> None:
        for locations in self._chunked(survey.unread()):
            if not locations:
                self._use_pause()
                continue
            self.found += len(locations)
            known = survey.unpacked.prefixes
            prefixes = {file: known[file] for file, _, _ in locations if file in known}
            self.waiting.append(
                Chunk(survey.id, survey.data, survey.folder.kind, locations, prefixes)
            )
            if not self.read and not self.workers:
                self._count(index_chunk(self.index, self.waiting.pop()))
            elif self.cores > 1 and (
                self.found - self.read >= WORTH_WORKERS * CHUNK or len(self.waiting) >= 40
            ):
                self._feed_workers(timeout=0)
            elif self.cores == 1 and survey.folder.kind in UNPACKED_KINDS:
                self._use_pause()
            else:
                self._count(0)

    def _use_pause(self) -> None:
        """Read on while an archive is unpacked."""
        if self.workers:
            self._feed_workers(timeout=0)
        elif self.waiting:
            self._count(index_chunk(self.index, self._next_chunk()))
        self._count(0)

    def finish(self) -> None:
        while self.waiting or self.running:
            if self.workers:
                self._feed_workers(timeout=None)
            else:
                self._count(index_chunk(self.index, self._next_chunk()))

    def _chunked(
        self, locations: Iterator[Location | None]
    ) -> Iterator[list[tuple[str, int, int]]]:
        """An empty chunk stands for a pause."""
        chunk: list[tuple[str, int, int]] = []
        size = 0
        for location in locations:
            if location is None:
                yield chunk
                chunk, size = [], 0
                continue
            chunk.append(location[:])  # a plain tuple is a tenth of the work to send
            size += location.length
            if len(chunk) >= (CHUNK if self.found else FIRST_CHUNK) or size > CHUNK_BYTES:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _feed_workers(self, timeout: float | None) -> None:
        if not self.workers:
            # Not forked: a child must not inherit an open SQLite connection.
            context = multiprocessing.get_context("spawn")
            self.workers = ProcessPoolExecutor(self.cores, context, initializer=start_worker)
            self.cleanup.callback(self.workers.shutdown, cancel_futures=True)
        while self.waiting and len(self.running) < 2 * self.cores:
            with _interrupt_held():
                self.running.add(self.workers.submit(work, self.index.home, self._next_chunk()))
        done, self.running = wait(self.running, timeout, FIRST_COMPLETED)
        for future in done:
            self._count(future.result())

    def _next_chunk(self) -> Chunk:
        return self.waiting.pop(self.random.randrange(len(self.waiting)))

    def _count(self, read: int) -> None:
        self.read += read
        self.on_progress(self.read, self.found)


@contextmanager
def _interrupt_held() -> Iterator[None]:
    """A worker inherits this, so Ctrl-C cannot catch it before it has learned to ignore it."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
