"""A list of senders. Its items are their places in the order of size."""

from collections.abc import Sequence

import numpy as np

from mailtriage.core.pool import no_rows
from mailtriage.core.senders import Order, SenderFacts, SenderView
from mailtriage.ui.cursor_list import Cell, CursorList, Heading
from mailtriage.ui.message_text import local_time


class SenderList(CursorList):
    def __init__(self) -> None:
        super().__init__()
        self.view: SenderView | None = None
        self.sorted_by = Order.MAIL

    @property
    def sender(self) -> SenderFacts | None:
        return None if self.view is None or self.item is None else self.view[self.item]

    def chosen(self) -> list[SenderFacts]:
        """The marked ones, or else the one under the cursor."""
        if self.view is not None and self.marks:
            return [self.view[place] for place in self.marked.tolist()]
        return [self.sender] if self.sender else []

    def show(self, view: SenderView) -> None:
        """The cursor and the marks stay with their senders, wherever those are now."""
        shown, marked = self.sender, {sender.name for sender in self.chosen() if self.marks}
        self.view = view
        self.marks = {at for at, name in enumerate(view.senders.names) if name in marked}
        self._sort()
        if shown:
            self.go_to(shown.name)

    def go_to(self, name: str) -> None:
        if self.view is not None and name in self.view.senders.names:
            self.go(int(np.argmax(self.items == self.view.senders.names.index(name))))

    def go_to_next_undecided(self) -> bool:
        """False if there is none, above the cursor either."""
        for place in np.roll(np.arange(len(self.items)), -self.cursor).tolist():
            if self.view is not None and not self.view.rule_at(int(self.items[place])):
                self.go(place)
                return True
        return False

    def sort_by_next(self) -> None:
        names: list[str] = [*Order]
        self.sorted_by = names[(names.index(self.sorted_by) + 1) % len(names)]
        self.is_reversed = False
        self._sort()

    def _sort(self) -> None:
        places = self.view.in_order(Order(self.sorted_by)) if self.view else no_rows()
        self.set_items(places[::-1] if self.is_reversed else places)

    def headings(self, width: int) -> Sequence[Heading]:
        numbers = [Heading("Mail", 7, True), Heading("Unread", 7, True), Heading("Spam", 6, True)]
        others = [Heading("Last", 10), Heading("Rule", 10 if width < 100 else 24)]
        rest = width - sum(heading.width + 1 for heading in (*numbers, *others)) - 1
        return [Heading("Sender", rest), *numbers, *others]

    def cells(self, place: int) -> dict[str, Cell]:
        assert self.view is not None
        sender = self.view[int(self.items[place])]
        rule, count = sender.rule, len(sender.rows)
        doing = "" if not rule else f"> {rule.folder}" if rule.folder else rule.doing
        return {
            "Sender": ("", f"✓ {sender.name}" if sender.written_to else sender.name),
            "Mail": ("", f"{count:,}"),
            "Unread": ("muted", _share(sender.unread, count)),
            "Spam": ("muted", _share(sender.spam, count)),
            "Last": ("muted", local_time(sender.last, "%Y-%m-%d") if count else ""),
            "Rule": (rule.label if rule else "", doing),
        }


def _share(part: int, whole: int) -> str:
    """Only all is 100%, and only none is blank."""
    if not part:
        return ""
    return "100%" if part == whole else f"{min(max(part / whole, 0.01), 0.99):.0%}"
