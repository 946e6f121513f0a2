"""Verdicts and labels for single messages, with the filter and the store kept at hand."""

import threading
from collections.abc import Callable
from contextlib import closing

from mailtriage.core.one_message import Classification, classification, decided_on, record_piped
from mailtriage.errors import TriageError
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.verdict import Caution
from mailtriage.mail.files import stamp_of_path
from mailtriage.mail.message import Message
from mailtriage.store.entries import Label
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore
from mailtriage.store.processes import start_module
from mailtriage.store.saved_filter import load_filter
from mailtriage.store.settings import caution_for_delivery


class Deliveries:
    """Any thread may call it. It never fits, and so never makes a delivery wait."""

    def __init__(self, home: Home, on_behind: Callable[[], None]) -> None:
        """`on_behind` is called when the filter has labels to learn."""
        self._home, self._on_behind = home, on_behind
        self._files = home.labels, home.filter, home.config
        self._lock = threading.Lock()
        self._stamps: list[str] = []
        self._store: LabelStore | None = None
        self._filter: LinearFilter | None = None
        self._caution = Caution.NORMAL

    def classify(self, message: Message) -> Classification:
        _ = message.id, message.sent_by  # parsed now, so that a huge one holds up no other
        with self._lock:
            decided = decided_on(message, self._refresh())
            filter, caution = self._filter, self._caution
        return classification(message, *decided, filter, caution)

    def learn(self, message: Message, label: Label) -> bool:
        """Gives whether the label is new."""
        with closing(LabelStore(self._home)) as store:
            is_new = record_piped(store, message, label)
        self._on_behind()
        return is_new

    def forget(self, message: Message) -> None:
        """In a process of its own, which takes the memory for a fit away with it."""
        process = start_module("mailtriage", ["learn", "--forget", "-"], detached=False)
        process.communicate(message.raw)
        if process.returncode:
            raise TriageError("A message was not forgotten. `mailtriage learn --forget` says why.")

    def _refresh(self) -> LabelStore:
        """Follow the files, which other programs replace."""
        stamps = [*map(stamp_of_path, self._files)]
        if stamps != self._stamps or not self._store:
            if self._store:
                self._store.close()
                self._store = None
            self._store = LabelStore(self._home)
            if saved := load_filter(self._home):
                self._filter = saved.filter
            else:  # the last one serves until another is fitted
                self._on_behind()
            self._caution, _ = caution_for_delivery(self._home)
            self._stamps = stamps
        return self._store
