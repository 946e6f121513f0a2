"""One thread's connections to the label store and the index, and the reading that needs both."""

from collections.abc import Collection
from itertools import chain, compress
from typing import Self

import numpy as np

from mailtriage.core.pool import Pool
from mailtriage.index.database import Index
from mailtriage.index.derived import derive, in_parsing_batches
from mailtriage.index.records import IndexedCopy
from mailtriage.learn import lookalikes
from mailtriage.learn.features import Rows, encode
from mailtriage.mail.copies import READ_LIMIT, read_copy
from mailtriage.mail.filing import reason_to_leave_out
from mailtriage.mail.sender import names_of_recipient
from mailtriage.mail.view import addresses_in
from mailtriage.store.home import Home
from mailtriage.store.label_store import FiledMessage, LabelStore

BATCH = 200  # labelled messages that are read or saved in one step


class Storage:
    def __init__(self, home: Home, *, durable: bool = True) -> None:
        self.home = home
        self.store = LabelStore(home, durable=durable)
        self.index = Index(home)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.index.close()
        self.store.close()

    def copies_of(self, row: int, pool: Pool) -> list[IndexedCopy]:
        """A message's copies in the open folders, those that are worth a verdict first."""
        copies = [copy for copy in self.index.copies_of(row) if copy.folder in pool.folders]
        if len(copies) > 1:
            copies.sort(key=lambda copy: bool(reason_to_leave_out(copy.state, pool.role_of(copy))))
        return copies

    def read(self, id: str, pool: Pool, limit: int = READ_LIMIT) -> FiledMessage | None:
        """From an open folder, or else from the label store."""
        return self.read_from_folder(id, pool, limit) or self.store.copy_of(id)

    def read_from_folder(self, id: str, pool: Pool, limit: int = READ_LIMIT) -> FiledMessage | None:
        row = self.index.rows_of([id]).get(id)
        return self.read_row(row, id, pool, limit) if row else None

    def read_row(
        self, row: int, id: str, pool: Pool, limit: int = READ_LIMIT
    ) -> FiledMessage | None:
        """The id is checked, so what has taken a message's place is never taken for it."""
        for copy in self.copies_of(row, pool):
            try:
                message = read_copy(copy.data, copy.location, limit).message
            except OSError:
                continue
            if message.id == id:
                origin = str(pool.folders[copy.folder].path)
                return FiledMessage(id, message, ", ".join(pool.folders_of(copy)), origin)
        return None

    def rows_of_labelled(self, ids: Collection[str]) -> dict[str, int]:
        """In order. Those that are in no folder are put in the index from their stored copies."""
        rows = self.index.rows_of(ids)
        missing = [id for id in ids if id not in rows]
        stored = filter(None, map(self.store.copy_of, missing))
        for batch in in_parsing_batches(stored, lambda copy: copy.message):
            self.index.add_messages(derive({copy.id: copy.message for copy in batch}))
        return self.index.rows_of(ids) if missing else rows

    def finish_copies(self, pool: Pool) -> None:
        """Store the large labelled messages that a kill or a full disk left with only a start."""
        for id in self.store.unfinished_copies():
            if found := self.read_from_folder(id, pool):
                self.store.large.keep(id, found.message.raw)
                self.store.large.wait()

    def people_written_to(self, pool: Pool) -> frozenset[str]:
        return frozenset(addresses_in(b" ".join(self.index.recipients(pool.sent))))

    def names_written_to(self, pool: Pool) -> frozenset[str]:
        """Those people's addresses, and their domains and lists, as rules name them."""
        return frozenset(chain(*map(names_of_recipient, self.people_written_to(pool))))

    def sent_by(self, people: frozenset[str], rows: Rows) -> list[int]:
        rows, addresses = self.index.sender_names(rows if people else rows[:0])
        return list(compress(rows.tolist(), map(people.__contains__, addresses)))

    def lookalikes(self, row: int, pool: Pool, limit: int) -> Rows:
        """The message's look-alikes in the pool, among at most `limit` candidates."""
        own = lookalikes.signature(self.index.digests([row])[0])
        shared = lookalikes.candidates(pool.signatures, own)
        rows = pool.rows[shared[pool.rows] & (pool.rows != row)][:limit]
        vector, *others = encode(self.index.digests([row, *rows.tolist()]))
        return np.compress(lookalikes.are_alike(vector, others), rows)
