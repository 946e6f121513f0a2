"""What is on the terminal, and since when."""

import math

GLANCE = 0.05  # seconds; a key that comes sooner was pressed before the paint reached the eye


class Sight:
    def __init__(self) -> None:
        self._view: object = None
        self._since = math.inf

    def painted(self, view: object, time: float) -> None:
        """None stands for a screen on which nothing can be read."""
        if view != self._view:
            self._view, self._since = view, time

    def saw(self, view: object, key_time: float) -> bool:
        return view is not None and view == self._view and key_time >= self._since + GLANCE
