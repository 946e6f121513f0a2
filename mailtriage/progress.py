"""How long work tells its caller how far it has come."""

from collections.abc import Callable

OnProgress = Callable[[int, int], None]  # how many are done, and of how many
OnStep = Callable[[str, int, int], None]  # the same, after what is being done


def untold(done: int, total: int) -> None:
    """For progress that nobody watches."""
