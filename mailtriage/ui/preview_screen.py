"""A list of messages that can be sorted, beside the one under its cursor."""

from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.content import Content

from mailtriage.core.ordering import Column, in_order
from mailtriage.core.setup import Setup
from mailtriage.core.storage import Storage
from mailtriage.learn.features import Rows
from mailtriage.ui.message_list import MessageList
from mailtriage.ui.split_screen import SplitScreen

T = TypeVar("T")


class PreviewScreen(SplitScreen[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Open", tooltip="Read it in full")
    ]
    listing: MessageList
    when_empty = ""

    def __init__(self) -> None:
        super().__init__()
        self.listing = MessageList(self.browser)
        self.column: Column | None = None  # None for the list's own order
        self._rows: Rows = self.listing.items

    def preview(self) -> None:
        row = self.listing.item
        if question := self.browser.question(row) if row else None:
            self.pane.show(question)
        else:
            self.pane.show_lines(
                [("muted", "It is no longer in the mailbox." if row else self.when_empty)]
            )

    def list_rows(self, rows: Rows, *, keep_place: bool = False) -> None:
        """Given in the list's own order."""
        self._rows, column, now = rows, self.column, self.triage.snapshot
        step = -1 if self.listing.is_reversed else 1
        self.listing.sorted_by = column or ""

        def show(ordered: Rows) -> None:
            self.listing.set_items(ordered[::step], keep_place=keep_place)
            self.after_listing()

        def sort(setup: Setup) -> None:
            assert column
            with Storage(setup.home) as storage:
                self.tell(show, in_order(rows, column, now, storage.index, self.check_wanted))

        if column:
            self.caption.put(Content("Sorting…"))
            self.in_background(sort, "sorting")
        else:
            self.workers.cancel_group(self, "sorting")
            show(rows)

    def action_sort(self) -> None:
        columns = [None, *Column]
        self.column = columns[(columns.index(self.column) + 1) % len(columns)]
        self.listing.is_reversed = False
        self.list_rows(self._rows)

    def action_reverse(self) -> None:
        self.listing.is_reversed ^= True
        self.list_rows(self._rows)
