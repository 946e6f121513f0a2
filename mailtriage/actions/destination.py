"""Somewhere new to write: it appears whole or not at all, and never over or inside mail."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mailtriage.errors import TriageError
from mailtriage.mail.sources import Sources


def check_destination(destination: Path, sources: Sources) -> Path:
    if destination.is_symlink():
        raise TriageError(f"{destination} already exists. Choose a new name.")
    path = destination.resolve()
    for source in {*sources.paths, *(folder.path for folder in sources.folders)}:
        if path.is_relative_to(source.resolve()):
            raise TriageError(
                f"{destination} is inside the mailbox {source}. Choose another place."
            )
    if path.exists():
        raise TriageError(f"{destination} already exists. Choose a new name.")
    if not path.parent.is_dir():
        raise TriageError(f"There is no folder {path.parent} to put {path.name} in.")
    return path


@contextmanager
def appearing_whole(destination: Path, sources: Sources) -> Iterator[Path]:
    """A path at which to build a file or a folder. It takes the real name when it is complete."""
    path = check_destination(destination, sources)
    prefix = f".{path.name}.partial-"
    for abandoned in path.parent.glob(glob.escape(prefix) + "*"):
        _remove(abandoned)
    partial = path.with_name(prefix + os.urandom(4).hex())
    try:
        yield partial
        check_destination(destination, sources)
        partial.rename(path)
    finally:
        _remove(partial)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
