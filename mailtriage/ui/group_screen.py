"""A message's look-alikes, shown before they are labelled in one step."""

from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from mailtriage.store.entries import Label
from mailtriage.ui.preview_screen import PreviewScreen


class GroupScreen(PreviewScreen[list[int]]):
    """Closes with the look-alikes to label, or None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,y", "confirm", "Label them"),
        Binding("x", "leave_out", "Leave this one out"),
    ]

    def __init__(self, lead: int, lookalikes: list[int], label: Label) -> None:
        super().__init__()
        self.lead, self.lookalikes, self.label = lead, lookalikes, label
        self.left_out: set[int] = set()

    def compose_top(self) -> ComposeResult:
        yield Static("Look-alikes", classes="bar heading")

    def on_mount(self) -> None:
        self.messages.struck = self.left_out
        self.messages.set_rows(np.array([self.lead, *self.lookalikes]))
        self._ask()

    def action_leave_out(self) -> None:
        if (row := self.messages.row) and row != self.lead:
            self.left_out ^= {row}
            self.messages.move("down")
            self._ask()

    def action_confirm(self) -> None:
        if self.was_seen():
            self.dismiss([row for row in self.lookalikes if row not in self.left_out])

    def _ask(self) -> None:
        count = 1 + len(self.lookalikes) - len(self.left_out)
        question = f"Label these {count:,} messages {self.label}? "
        self.caption.put(Content.assemble((question, "bold"), "One undo takes them all back."))
