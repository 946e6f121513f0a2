"""Turning rows of the index into offers, and choosing among them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import numpy as np

from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.sampling import NEIGHBOURHOOD, SKETCH, least_sure, most_settling, sketch
from mailtriage.mail.view import addresses_in, view
from mailtriage.session.doubts import Doubts
from mailtriage.session.plan import Offer
from mailtriage.session.pool import Pool
from mailtriage.session.training import Vectors
from mailtriage.session.workspace import Workspace
from mailtriage.store.label_store import Label, Pick

LOOKALIKES_COUNTED = 300
SENDERS_SEARCHED = 2000


def prepare(workspace: Workspace, row: int) -> Offer | None:
    """None if the message is no longer where the index says."""
    id = workspace.index.ids_of([row]).get(row)
    found = workspace.fetch(id, row) if id else None
    return Offer(row, view(found.message), found.for_store()) if found else None


class Picker:
    def __init__(self, workspace: Workspace, vectors: Vectors, doubts: Doubts) -> None:
        self.workspace, self.vectors, self.doubts = workspace, vectors, doubts
        self.pool = Pool()
        self.correspondents: frozenset[str] = frozenset()
        self._prepared = lru_cache(16)(self._prepare)
        self._sketches: dict[int, Floats] = {}

    def set_pool(self, pool: Pool) -> None:
        if len(pool.sent) != len(self.pool.sent):
            self.correspondents = self.workspace.written_to(pool)
        self.pool = pool
        self._prepared.cache_clear()

    def offers(
        self, rows: Iterable[int], margins: Iterable[float | None], pick: Pick, count: int
    ) -> list[Offer]:
        """Offers for the first of these messages that can still be read."""
        ready = (
            replace(offer, pick=pick, margin=margin)
            for row, margin in zip(rows, margins, strict=False)
            if (offer := self._prepared(row))
        )
        return list(islice(ready, count))

    def most_worth_a_key(
        self, rows: Rows, margins: Floats, labelled: Mapping[int, bool], count: int
    ) -> list[Offer]:
        """`labelled` says of each labelled row whether it is spam."""
        order = least_sure(margins, NEIGHBOURHOOD)
        # With one class only, the oddest message finds the other in half the keys of a typical one.
        if len(set(labelled.values())) != 1:
            compared = self._sketch([*labelled])
            order = order[
                most_settling(margins[order], self._sketch(rows[order].tolist()), compared)
            ]
        return self.offers(rows[order].tolist(), margins[order].tolist(), Pick.UNCERTAIN, count)

    def hinted(self, label: Label, but: int) -> list[Offer]:
        """A message that is probably of this class, going by where it is and who wrote it."""
        rows = self.doubts.open_rows(but)
        likely = rows[np.isin(rows, self.pool.junk if label is Label.SPAM else self.pool.answered)]
        hints = likely[:5].tolist()
        if not hints and label is Label.HAM and self.correspondents:
            summaries = self.workspace.index.summaries(rows[:SENDERS_SEARCHED])
            hints = [
                row
                for row, summary in summaries.items()
                if self.correspondents.intersection(addresses_in(summary.sender.encode())[-1:])
            ]
        return self.offers(hints, [None] * len(hints), Pick.UNCERTAIN, 1)

    def _prepare(self, row: int) -> Offer | None:
        offer = prepare(self.workspace, row)
        if not offer:
            return None
        if not len(self.pool.signatures):  # a simulated teacher takes no groups
            return offer
        alike = self.workspace.lookalikes(row, self.pool, LOOKALIKES_COUNTED)
        written_to = offer.view.address.lower() in self.correspondents
        return replace(
            offer, lookalikes=int(self.doubts.is_open(alike).sum()), written_to=written_to
        )

    def _sketch(self, rows: Sequence[int]) -> Floats:
        if len(self._sketches) > 4000:
            self._sketches.clear()
        missing = [row for row in rows if row not in self._sketches]
        self._sketches.update(zip(missing, map(sketch, self.vectors.of(missing)), strict=True))
        return np.array([self._sketches[row] for row in rows], np.float32).reshape(-1, SKETCH)
