"""One process at a time.

An open SQLite transaction is a portable lock that a killed process cannot leave behind.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mailtriage.store.database import is_busy


@contextmanager
def if_free(path: Path) -> Iterator[bool]:
    """Take the lock if nobody has it, and say whether it was taken."""
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if not is_busy(error):
                raise
        yield lock.in_transaction


@contextmanager
def exclusive(path: Path, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    while True:
        with if_free(path) as taken:
            if taken:
                yield
                return
        while_waiting()
        time.sleep(0.05)
