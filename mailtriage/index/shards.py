"""The search index's files. Each is a full-text index of one stretch of rows.

Deleted mail must leave no word behind, so its shard is removed whole and built again. Small shards
make that quick, and let a search show its first results before it has looked everywhere.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from mailtriage.errors import TriageError
from mailtriage.index.derived import Texts, numbers_in
from mailtriage.index.words import searchable
from mailtriage.learn.features import Rows
from mailtriage.store.database import PATIENCE, transaction
from mailtriage.store.locks import exclusive

SHARD_ROWS = 8192  # about a second to build

ReadTexts = Callable[[int, int], Iterable[tuple[int, Texts]]]  # after one row, through another
Find = Callable[[str], Rows]  # the rows that match a phrase

_TABLE = (
    f"CREATE VIRTUAL TABLE words USING fts5({', '.join(Texts._fields)}, "
    "content = '', columnsize = 0, tokenize = 'ascii')"
)
_INSERT = f"INSERT INTO words (rowid, {', '.join(Texts._fields)}) VALUES (?, ?, ?, ?, ?, ?)"
_HASH_BYTES = 32 * 1024 * 1024  # held in memory before they are written: a whole shard, mostly


def phrase(words: Sequence[str], column: str, *, is_prefix: bool) -> str:
    """In FTS5's syntax. The words hold no quote, as no word does."""
    quoted = '"{}"{}'.format(" ".join(words), " *" if is_prefix else "")
    return f"{column} : {quoted}" if column else quoted


class Shards:
    def __init__(self, folder: Path, index_name: str, read_texts: ReadTexts) -> None:
        """The name keeps them from being taken for those of an index that was built later."""
        self._folder, self._index_name, self._read_texts = folder, index_name, read_texts

    def build(self, number: int, through: int, while_waiting: Callable[[], None]) -> None:
        """Make a shard hold its rows up to that one."""
        through = min(through, (number + 1) * SHARD_ROWS - 1)
        if self._last_row(number) >= through:
            return
        with self._locked(number, while_waiting):
            db = sqlite3.connect(self._path(number), timeout=PATIENCE, isolation_level=None)
            with closing(db), transaction(db):
                if not (last := _last_row(db)):
                    _create(db)
                if last < through:
                    texts = self._read_texts(max(last, number * SHARD_ROWS - 1), through)
                    db.executemany(_INSERT, ((row, *map(searchable, t)) for row, t in texts))
                    db.execute(f"PRAGMA user_version = {through}")

    @contextmanager
    def opened(
        self, number: int, through: int, while_waiting: Callable[[], None]
    ) -> Iterator[Find]:
        """It is built first, if it lacks rows up to that one."""
        while True:
            if db := self._open(number):
                with closing(db):
                    if _last_row(db) >= through:
                        yield lambda match: _find(db, match)
                        return
            self.build(number, through, while_waiting)

    @contextmanager
    def without(self, rows: Iterable[int]) -> Iterator[None]:
        """Remove these rows' shards, and let nobody build them again until the block ends."""
        with ExitStack() as locks:
            for number in sorted({row // SHARD_ROWS for row in rows}):
                locks.enter_context(self._locked(number, lambda: None))
                for file in self._folder.glob(f"{number}-*"):
                    file.unlink()
            yield

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}-{self._index_name}.sqlite3"

    def _open(self, number: int) -> sqlite3.Connection | None:
        try:
            uri = f"{self._path(number).absolute().as_uri()}?mode=rw"  # which makes no new file
            return sqlite3.connect(uri, timeout=PATIENCE, uri=True)
        except sqlite3.OperationalError:
            return None

    def _last_row(self, number: int) -> int:
        if not (db := self._open(number)):
            return 0
        with closing(db):
            return _last_row(db)

    @contextmanager
    def _locked(self, number: int, while_waiting: Callable[[], None]) -> Iterator[None]:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with exclusive(self._folder / f"{number}.lock", while_waiting):
            yield


def _create(db: sqlite3.Connection) -> None:
    if not db.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0]:
        raise TriageError(
            "Search needs SQLite with FTS5, which this Python lacks. "
            "Install mailtriage with another Python."
        )
    db.execute(_TABLE)
    db.execute(f"INSERT INTO words (words, rank) VALUES ('hashsize', {_HASH_BYTES})")


def _last_row(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _find(db: sqlite3.Connection, match: str) -> Rows:
    query = "SELECT group_concat(rowid) FROM words WHERE words MATCH ?"
    return numbers_in(db.execute(query, (match,)).fetchone()[0])
