"""A labelled corpus, indexed in a scratch home, with the right answer for each message."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.pool import Pool, columns_through
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.index.database import Index
from mailtriage.learn.features import Rows
from mailtriage.mail.files import Kind
from mailtriage.mail.folder import Folder
from mailtriage.mail.roles import FolderName
from mailtriage.mail.sources import Sources, discover
from mailtriage.progress import OnProgress
from mailtriage.store.home import Home


@dataclass(frozen=True)
class Corpus:
    setup: Setup
    pool: Pool  # with no hints: its folders' names would give the answers away
    spam: NDArray[np.bool_]  # by row


def open_corpus(paths: Sequence[Path], scratch: Home, on_progress: OnProgress) -> Corpus:
    """From a TREC layout, or from a spam and a ham mailbox."""
    spam, ham = _trec(paths[0]) if len(paths) == 1 else (discover([p]).folders for p in paths)
    setup = Setup(scratch, Sources(tuple(paths), (*spam, *ham), Counter()), {}, durable=False)
    with Core(setup) as core:
        folders = read_mail(core, on_progress).pool.folders
        spam_rows, ham_rows = (
            _rows(core.storage.index, [number for number in folders if folders[number] in some])
            for some in (set(spam), set(ham))
        )
        rows = np.union1d(spam_rows, ham_rows)
        short_ids, times, signatures, origins = columns_through(core.storage.index, rows, Pool())
    answers = np.zeros(len(times), bool)
    answers[spam_rows] = True
    if answers[rows].all() or not answers[rows].any():
        raise TriageError("A corpus needs both spam and ham.")
    pool = Pool(
        folders,
        rows=rows,
        short_ids=short_ids,
        received=times,
        signatures=signatures,
        origins=origins,
    )
    return Corpus(setup, pool, answers)


def _rows(index: Index, folders: Sequence[int]) -> Rows:
    rows = np.concatenate([[0], *(group.rows for group in index.groups(folders))])
    return rows[rows > 0]


def _trec(path: Path) -> tuple[tuple[Folder, ...], ...]:
    candidates = (path, path / "full/index", path / "label/index", path / "index")
    index = next((candidate.resolve() for candidate in candidates if candidate.is_file()), None)
    if not index:
        raise TriageError(
            f"{path} has no full/index. Give a corpus in TREC layout, or a spam and a ham mailbox."
        )
    files: dict[str, list[str]] = {"spam": [], "ham": []}
    with index.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(lines, 1):
            if words := line.split(None, 1):
                if len(words) != 2 or words[0].lower() not in files:
                    raise TriageError(
                        f"{index}, line {number}: expected `spam PATH` or `ham PATH`."
                    )
                file = os.path.normpath(index.parent / words[1].strip().replace("\\", "/"))
                if not Path(file).is_file():
                    raise TriageError(f"{index}, line {number}: there is no file {file}.")
                files[words[0].lower()].append(file)
    # The index tells folders apart by path, so the two classes are listed from different ones.
    bases = index.parent, index.parent.parent
    return tuple(
        (
            Folder(
                base,
                FolderName.parse("corpus"),
                Kind.MESSAGES,
                tuple(os.path.relpath(f, base) for f in listed),
            ),
        )
        for base, listed in zip(bases, files.values(), strict=True)
    )
