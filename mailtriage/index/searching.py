"""Building the search index, which follows the first pass so that no verdict waits for it."""

from collections.abc import Iterator

from mailtriage.index.database import Index
from mailtriage.index.shards import SHARD_ROWS


def build_search_index(index: Index) -> Iterator[tuple[int, int]]:
    """After each shard, gives how many rows are done, and how many there are."""
    last = index.last_row()
    for number in range(last // SHARD_ROWS + 1):
        index.shards.build(number, last, lambda: None)
        yield min((number + 1) * SHARD_ROWS, last), last
