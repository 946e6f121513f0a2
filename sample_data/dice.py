"""Seeded chance that falls the same way on every Python version."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

SEED = 2026


class Dice:
    """Built on `random()` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, name: str) -> None:
        self._random = random.Random(f"{SEED}/{name}").random
        self._decks: dict[tuple[str, ...], list[str]] = {}

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def between(self, low: int, high: int) -> int:
        """A whole number, both ends included."""
        return low + int(self._random() * (high - low + 1))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def deal(self, options: Sequence[str]) -> str:
        """Like `pick`, but every option comes up once before any comes up again."""
        deck = self._decks.setdefault(tuple(options), [])
        if not deck:
            deck.extend(self.shuffled(options))
        return deck.pop()

    def token(self, length: int, alphabet: str = "0123456789abcdef") -> str:
        return "".join(self.pick(alphabet) for _ in range(length))
