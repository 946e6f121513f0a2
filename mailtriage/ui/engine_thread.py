"""The one background thread that runs the engine, and sleeps when nothing is left to refine."""

import threading
import time
from collections.abc import Callable

from mailtriage.session.loop import Session

LOOK_EVERY = 2.0  # seconds; other programs may add labels
TELL_EVERY = 0.15


class _Stopped(Exception):
    pass


class EngineThread(threading.Thread):
    def __init__(
        self,
        session: Session,
        on_plan: Callable[[], object],
        on_failure: Callable[[Exception], object],
    ) -> None:
        super().__init__(daemon=True)
        self.session, self.on_plan, self.on_failure = session, on_plan, on_failure
        self._woken, self._free = threading.Event(), threading.Event()
        self._free.set()
        self._stopping = False
        self._told, self._due = session.plan, 0.0
        session.engine.pause = self._pause

    def hold(self) -> None:
        """Stand aside until `wake`, while a key is painted."""
        self._free.clear()

    def wake(self) -> None:
        self._free.set()
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()
        self.join(timeout=5)

    def run(self) -> None:
        try:
            while True:
                self._woken.clear()
                while self.session.refine():
                    self._pause()
                self._due = 0
                self._pause()
                self._woken.wait(LOOK_EVERY if self.session.engine.is_current else TELL_EVERY)
        except _Stopped:
            self.session.engine.workspace.close()
        except Exception as error:
            self.on_failure(error)

    def _pause(self) -> None:
        if self._stopping:
            raise _Stopped
        plan, now = self.session.plan, time.monotonic()
        if plan is not self._told and (now >= self._due or not self.session.current):
            self._told, self._due = plan, now + TELL_EVERY
            self.on_plan()
        if not self._free.wait(0.05):
            self._free.set()
