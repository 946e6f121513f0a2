"""Long work as a generator, so that whoever runs it can do other things between its steps."""

from collections.abc import Callable, Generator
from typing import TypeVar

T = TypeVar("T")
Work = Generator[None, None, T]  # yields often, and returns its result


def finish(work: Work[T], between_steps: Callable[[], object] = lambda: None) -> T:
    """Run it to its end. `between_steps` may raise to give up."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: T = end.value
            return result
        between_steps()
