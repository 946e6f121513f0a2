"""The line on a terminal that shows that long work is going on."""

import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Self

from mailtriage.progress import OnProgress

QUIET = 0.3  # seconds; quicker work needs no line
REPAINT_EVERY = 0.1


class Progress:
    """A count where the work gives one, and otherwise the task. Either has the seconds so far.

    A thread paints it on standard error, so that it also moves while the work has nothing to count.
    """

    def __init__(self, task: str) -> None:
        self.task = task
        self._count = ("", 0, 0)
        self._has_ended = threading.Event()
        self._painter: threading.Thread | None = None

    def __enter__(self) -> Self:
        self._count = ("", 0, 0)
        if sys.stderr.isatty():
            self._has_ended.clear()
            self._painter = threading.Thread(target=self._paint, daemon=True)
            self._painter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def step(self, doing: str, done: int, total: int) -> None:
        self._count = doing, done, total

    def counter(self, doing: str) -> OnProgress:
        return partial(self.step, doing)

    def end(self) -> None:
        """Rub the line out, as must be done before anything is printed."""
        if self._painter:
            self._has_ended.set()
            self._painter.join()
            self._painter = None

    def _paint(self) -> None:
        if hasattr(signal, "pthread_sigmask"):  # or the indexer could not hold Ctrl-C back
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        started, shown = time.monotonic(), ""
        while not self._has_ended.wait(REPAINT_EVERY if shown else QUIET):
            line = self._line(int(time.monotonic() - started))
            if line != shown:
                _write(f"\r{line.ljust(len(shown))}")
                shown = line
        if shown:
            _write(f"\r{' ' * len(shown)}\r")

    def _line(self, seconds: int) -> str:
        doing, done, total = self._count
        words = f"{doing} {done:,} of {total:,}" if done < total else self.task
        return f"{words} ({seconds} s)" if seconds else words


def _write(text: str) -> None:
    with suppress(OSError):  # the terminal has closed
        print(text, end="", file=sys.stderr, flush=True)
