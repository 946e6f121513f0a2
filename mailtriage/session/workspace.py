"""The labels, the index and the open mailboxes together. Each thread has its own."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mailtriage.learn import lookalikes
from mailtriage.learn.features import Rows, encode
from mailtriage.learn.learner import Pause, carry_on
from mailtriage.mail.copies import READ_LIMIT, read_copy
from mailtriage.mail.message import Message
from mailtriage.mail.roles import Role, role_of
from mailtriage.mail.sources import Folder, Sources, discover
from mailtriage.mail.view import addresses_in
from mailtriage.session.pool import Pool, folder_names, load_pool, reason_to_skip
from mailtriage.store.home import Home
from mailtriage.store.index import Index, Place, derive
from mailtriage.store.indexer import OnProgress, update
from mailtriage.store.label_store import LabelStore, StoredCopy, pack
from mailtriage.store.labels import Labels

NO_SOURCES = Sources((), (), Counter())


@dataclass(frozen=True)
class Setup:
    """What is needed to open a workspace, in any thread."""

    home: Home
    sources: Sources
    roles: Mapping[str, Role]
    durable: bool = True
    workers: bool = True  # whether indexing may start processes

    def rediscovered(self) -> "Setup":
        return replace(self, sources=discover(self.sources.paths, require_mail=False))


@dataclass(frozen=True)
class Fetched:
    message: Message
    received: int | None
    folder: str

    def for_store(self) -> StoredCopy:
        return StoredCopy(self.message.id, self.received, self.folder, pack(self.message.raw))


class Workspace:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.store = LabelStore(setup.home, durable=setup.durable)
        self.index = Index(setup.home)
        self._folders: dict[int, Folder] = {}
        self._folders_version = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.index.close()
        self.store.close()

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.store)

    def update_index(self, on_progress: OnProgress = lambda read, found: None) -> None:
        update(self.index, self.setup.sources.folders, on_progress, workers=self.setup.workers)
        self._folders_version = -1

    def folders(self) -> dict[int, Folder]:
        """The open folders that the index knows, by their number in it."""
        wanted = self.setup.sources.folders
        if len(self._folders) < len(wanted) and self._folders_version != self.index.version():
            self._folders_version = self.index.version()
            ids = self.index.folder_ids()
            self._folders = {ids[str(f.path)]: f for f in wanted if str(f.path) in ids}
        return self._folders

    def pool(self, earlier: Pool | None = None, limit: int | None = None) -> Pool:
        return load_pool(self.index, self.folders(), self.setup.roles, earlier or Pool(), limit)

    def role_at(self, place: Place) -> Role:
        names = folder_names(self.folders()[place.folder], place.gmail_labels)
        return role_of(names, self.setup.roles)

    def places(self, row: int) -> list[Place]:
        """A message's copies in the open folders, those in the pool first."""
        places = [place for place in self.index.places(row) if place.folder in self.folders()]
        if len(places) > 1:
            places.sort(key=lambda place: bool(reason_to_skip(place.state, self.role_at(place))))
        return places

    def fetch(self, id: str, row: int | None, limit: int = READ_LIMIT) -> Fetched | None:
        """From a mailbox or else the label store. What has moved is never taken for another."""
        for place in self.places(row) if row else ():
            try:
                message = read_copy(place.data, place.spot, limit).message
            except OSError:
                continue
            if message.id == id:
                names = folder_names(self.folders()[place.folder], place.gmail_labels)
                return Fetched(message, message.received, ", ".join(names))
        stored = self.store.copy_of(id)
        return stored and Fetched(Message(stored[0], stored[1]), stored[1], stored[2])

    def rows_of_labelled(self, ids: Collection[str], pause: Pause = carry_on) -> dict[str, int]:
        """Those that the index lacks, deleted or never in a mailbox, come from the stored copy."""
        rows = self.index.rows_of(ids)
        missing = [id for id in ids if id not in rows]
        for start in range(0, len(missing), 200):
            batch = {id: self.fetch(id, None) for id in missing[start : start + 200]}
            self.index.add(
                # Under the id that it was labelled with, even if ids are made otherwise one day.
                [
                    derive(found.message)._replace(id=bytes.fromhex(id))
                    for id, found in batch.items()
                    if found
                ]
            )
            pause()
        return rows | self.index.rows_of(missing)

    def written_to(self, pool: Pool) -> frozenset[str]:
        return frozenset(addresses_in(b" ".join(self.index.recipients(pool.sent))))

    def lookalikes(self, row: int, pool: Pool, limit: int) -> Rows:
        """The message's look-alikes in the pool, among at most `limit` candidates."""
        own = lookalikes.signature(self.index.digests([row])[0])
        shared = lookalikes.candidates(pool.signatures, own)
        rows = pool.rows[shared[pool.rows] & (pool.rows != row)][:limit]
        vector, *others = encode(self.index.digests([row, *rows.tolist()]))
        return np.compress(lookalikes.are_alike(vector, others), rows)
