"""Matching CSS selectors at a bounded cost.

The library matches each step of a selector. It is not given whole selectors, because on a deep
page its time for those grows as a power of their length.
"""

import re
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

WALKING_LIMIT = 3_000_000  # tags that the library passes; each distinct step costs a walk
RELATING_LIMIT = 300_000  # elements whose relatives are looked at
COUNTING_LIMIT = 1500  # tags; `:nth-child` and its like count siblings again for each element

_STEP = re.compile(r"\s*+([>+~]?)\s*+((?:\[[^\]]{0,200}\]|\([^()\s>~]{0,50}\)|[^\s>+~\[(])++)")


class Matcher:
    def __init__(self, page: LexborHTMLParser, tags: int) -> None:
        self._page, self._tags = page, tags
        self._by_step: dict[str, list[LexborNode]] = {}
        self._related = 0

    def matches(self, selector: str) -> set[int]:
        """The `mem_id` of each element. Past the limits, nothing matches."""
        found: set[int] = set()
        for number, (combinator, step) in enumerate(_steps(selector)):
            elements = self._elements(step)
            self._related += len(elements)
            if self._related > RELATING_LIMIT or (number and not found):
                return set()
            if number:
                known = dict.fromkeys(found, True)
                elements = [e for e in elements if self._is_related(e, combinator, known)]
            found = {element.mem_id for element in elements}
        return found

    def _elements(self, step: str) -> list[LexborNode]:
        if step not in self._by_step:
            is_costly = ":nth" in step or "-of-type" in step
            if len(self._by_step) * self._tags > WALKING_LIMIT or (
                is_costly and self._tags > COUNTING_LIMIT
            ):
                return []
            try:
                self._by_step[step] = self._page.css(step)
            except SelectolaxError:  # a browser passes over a selector that it does not know
                self._by_step[step] = []
        return self._by_step[step]

    def _is_related(self, element: LexborNode, combinator: str, known: dict[int, bool]) -> bool:
        """`known` says whether an element, or one further that way, matched the step before."""
        passed = []
        relative = _next_relative(element, combinator)
        if combinator in (">", "+"):
            return relative is not None and relative.mem_id in known
        while relative is not None and relative.mem_id not in known:
            passed.append(relative.mem_id)
            relative = _next_relative(relative, combinator)
        is_related = relative is not None and known[relative.mem_id]
        known.update(dict.fromkeys(passed, is_related))
        self._related += len(passed)
        return is_related


def _next_relative(element: LexborNode, combinator: str) -> LexborNode | None:
    if combinator not in ("+", "~"):
        return element.parent
    sibling = element.prev
    while sibling is not None and not sibling.is_element_node:
        sibling = sibling.prev
    return sibling


@lru_cache(4096)
def _steps(selector: str) -> list[tuple[str, str]]:
    """Each with the combinator before it. Empty if the selector cannot be read."""
    steps = list(_STEP.finditer(selector))
    is_whole = sum(len(step[0]) for step in steps) == len(selector)
    return [(step[1], step[2]) for step in steps] if is_whole else []
