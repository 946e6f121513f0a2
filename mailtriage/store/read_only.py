"""Reading a home that cannot be written to, such as one on a backup disk."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mailtriage.store.home import Home


@contextmanager
def for_reading(home: Home, *, with_index: bool = True) -> Iterator[Home]:
    """The home itself or, if that is read-only, a temporary copy in which the cache can be kept."""
    needed = [path for path in (home.root, home.labels, home.cache, home.index) if path.exists()]
    if not home.labels.exists() or all(os.access(path, os.W_OK) for path in needed):
        yield home
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="mailtriage-") as folder:
        copy = Home(Path(folder), is_temporary=True)
        copy.create()
        files = [home.filter, home.lesson, home.memory, *_with_log(home.labels)]
        if with_index:
            files += _with_log(home.index)
        for file in files:
            with suppress(FileNotFoundError):
                shutil.copyfile(file, copy.root / file.relative_to(home.root))
        if home.copies.exists():
            copy.copies.symlink_to(home.copies)
        yield copy


def _with_log(database: Path) -> list[Path]:
    return [database, database.with_name(f"{database.name}-wal")]
