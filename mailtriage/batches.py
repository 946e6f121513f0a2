"""Taking things a batch at a time, so that large ones do not fill the memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def in_batches(
    items: Iterable[T], size_of: Callable[[T], int], most_items: int, most_size: int
) -> Iterator[list[T]]:
    """A batch ends with the item that takes it to either limit."""
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= most_items or size > most_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
