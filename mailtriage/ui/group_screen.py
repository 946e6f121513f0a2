"""A message's look-alikes, shown before they are labelled in one step."""

from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from mailtriage.store.entries import Label
from mailtriage.ui.base import LEAVING_OUT
from mailtriage.ui.preview_screen import PreviewScreen


class GroupScreen(PreviewScreen[list[int]]):
    """Closes with the look-alikes to label, or None. A mark leaves one out."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,y", "confirm", "Label them"),
        Binding("right", "open", "Open", tooltip="Read it in full", priority=True),
        LEAVING_OUT,
    ]

    def __init__(self, lead: int, lookalikes: list[int], label: Label) -> None:
        super().__init__()
        self.lead, self.lookalikes, self.label = lead, lookalikes, label
        self.listing.mark_sign = "-"

    def compose_top(self) -> ComposeResult:
        yield Static("Look-alikes", classes="bar heading")

    def on_mount(self) -> None:
        self.list_rows(np.array([self.lead, *self.lookalikes]))

    def on_cursor_list_moved(self) -> None:
        self.listing.marks.discard(self.lead)
        self.after_listing()

    def after_listing(self) -> None:
        count = 1 + len(self.lookalikes) - len(self.listing.marks)
        question = f"Label these {count:,} messages {self.label}? "
        self.caption.put(Content.assemble((question, "bold"), "One undo takes them all back."))

    def action_confirm(self) -> None:
        if self.was_seen():
            self.dismiss([row for row in self.lookalikes if row not in self.listing.marks])
