"""An app that has a core. It feeds in the events of the refiner, the indexer and other programs."""

import asyncio
import gc
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from textual.message import Message

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.snapshot import Snapshot
from mailtriage.index.background import BackgroundIndexer, Reading
from mailtriage.store.database import damage
from mailtriage.ui.gated_app import GatedApp
from mailtriage.ui.message_text import KeyNames
from mailtriage.ui.refiner_thread import RefinerThread

LOOK_EVERY = 2.0  # seconds; other programs may add labels
REPAINT_EVERY = 0.15


class SnapshotChanged(Message):
    pass


class CoreApp(GatedApp):
    def __init__(
        self, core: Core, indexer: BackgroundIndexer, keys: Mapping[str, str], seed: int | None
    ) -> None:
        super().__init__(keys)
        self.core, self._indexer = core, indexer
        self.failure: Exception | None = None
        self.refiner = RefinerThread(
            core.snapshot,
            lambda event: self._from_thread(event, by_refiner=True),
            lambda error: self.call_later(self._handle_exception, error),
            seed,
        )
        self._repaint: asyncio.TimerHandle | None = None
        self._repainted = 0.0

    @property
    def snapshot(self) -> Snapshot:
        return self.core.snapshot

    def apply(self, event: events.Event) -> Snapshot:
        """For a screen, which then paints the result itself."""
        snapshot = self.core.apply(event)
        self.refiner.show(snapshot)
        return snapshot

    def key_for(self, action: str) -> str:
        return self.keys[action].split(",")[0]

    @property
    def key_names(self) -> KeyNames:
        groups = f"{self.key_for('spam_group')} or {self.key_for('ham_group')}"
        return KeyNames(groups, self.key_for("unsubscribe"))

    def on_mount(self) -> None:
        self._event_loop = asyncio.get_running_loop()
        gc.freeze()  # a full collection of all that is loaded would stall a key
        self.refiner.start()
        threading.Thread(target=self._follow_indexer, daemon=True).start()
        self.set_interval(LOOK_EVERY, self._look_around)

    def on_unmount(self) -> None:
        if self.refiner.is_alive():
            self.refiner.stop()

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own crash page prints local variables, and those hold mail."""
        self.failure = self.failure or getattr(error, "error", error)
        self.exit(return_code=1)

    def _look_around(self) -> None:
        self._take(events.LabelsMayHaveChanged())
        if self.snapshot.has_unreadable_mail:  # it may be back before the indexer has missed it
            self._take(events.MailRead(self.snapshot.reading))

    def _follow_indexer(self) -> None:
        for reading, sources in self._indexer.reports():
            self._from_thread(events.MailRead(reading, sources))
            if reading.failure:
                self.call_later(self._show_failure, reading)

    def _from_thread(self, event: events.Event, *, by_refiner: bool = False) -> None:
        def take() -> None:
            try:
                self._take(event)
            except Exception as error:
                self.call_later(self._handle_exception, error)
            if by_refiner:
                self.refiner.event_taken()

        with suppress(RuntimeError):  # the app has ended
            self._event_loop.call_soon_threadsafe(take)

    def _take(self, event: events.Event) -> None:
        before = self.snapshot
        if self.apply(event) is before:
            return
        # Someone who has no message to read is waiting. Progress can be shown at leisure.
        wait = self._repainted + REPAINT_EVERY - time.monotonic() if before.question else 0
        if self._repaint:
            self._repaint.cancel()
        self._repaint = self._event_loop.call_later(max(wait, 0), self._announce)

    def _announce(self) -> None:
        self._repainted = time.monotonic()
        self.post_message(SnapshotChanged())

    def _show_failure(self, reading: Reading) -> None:
        if reading.damaged:
            self._handle_exception(damage(reading.failure))
        else:
            self.notify(
                reading.failure,
                title="Reading stopped",
                severity="error",
                markup=False,
                timeout=600,
            )
