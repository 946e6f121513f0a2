"""All mail by shelf, search, and any other list of messages to read and relabel."""

from functools import partial
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static, Tab, Tabs

from mailtriage.errors import TriageError
from mailtriage.learn.features import Rows
from mailtriage.session.browser import Shelf, search
from mailtriage.session.workspace import Workspace
from mailtriage.store.label_store import Label
from mailtriage.ui.base import SearchBox, bind
from mailtriage.ui.preview_screen import PreviewScreen
from mailtriage.ui.progress import mark
from mailtriage.ui.stepping_screen import SteppingScreen

_WHEN_EMPTY = {
    Shelf.ALL: "No mail has been read yet. It will appear here.",
    Shelf.HISTORY: "Nothing is labelled yet. Go back, and label the message shown.",
    Shelf.SPAM: "Nothing without a label looks like spam. Labelling more may find some.",
    Shelf.UNSURE: "Nothing is unsure, or there is no filter yet. Go back to label or sweep.",
    Shelf.SKIPPED: "Nothing was skipped. Messages that you skip wait here for a label.",
    Shelf.RESCUE: "Nothing in a Junk folder looks like good mail. Look again after more labels.",
    Shelf.SLIPS: "No label goes against the others. Any that does will be listed here.",
}


class RelabelScreen(PreviewScreen[None], SteppingScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *bind("spam", "ham", "undo"),
        *bind("redo", show=False),
    ]

    def __init__(self, title: str = "", rows: Rows | None = None) -> None:
        super().__init__()
        self._title, self._rows = title, rows
        self._filter = self.browser.filter

    def compose_top(self) -> ComposeResult:
        yield Static(self._title, classes="bar heading", markup=False)

    def on_mount(self) -> None:
        if self._rows is not None:
            self.messages.set_rows(self._rows)

    def show_plan(self) -> None:
        if self._filter is not self.browser.filter:
            self._filter = self.browser.filter
            self.messages.judge_again()

    def action_spam(self) -> None:
        self._label(Label.SPAM)

    def action_ham(self) -> None:
        self._label(Label.HAM)

    def say(self, text: str | Content) -> None:
        self.caption.put(Content(text) if isinstance(text, str) else text)
        self.messages.judge_again()

    def _label(self, label: Label) -> None:
        if not self.was_seen() or not (offer := self.previewed):
            return
        try:
            self.triage.session.decide(offer, label)
        except TriageError as error:
            self.show_problem(f"Not saved. {error}")
            return
        self.triage.take_back = partial(self._take_back_at, self.messages.cursor)
        self.triage.engine.wake()
        self.say(Content.assemble(mark(label), " ", offer.view.subject))
        self.messages.move("down")

    def _take_back_at(self, place: int) -> None:
        self.take_label_back()
        self.messages.go(place)


class ListScreen(RelabelScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *bind("search"),
        Binding("tab,right", "turn(1)", "Next list", priority=True),
        Binding("shift+tab,left", "turn(-1)", show=False, priority=True),
    ]

    def __init__(self, *, searching: bool = False) -> None:
        super().__init__()
        self.shelf = Shelf.ALL
        self._searching = searching
        self._listed = self.triage.session.plan
        self.query_box = SearchBox(
            placeholder='words, "a phrase", from:name, subject:word', compact=True
        )

    def compose_top(self) -> ComposeResult:
        tabs = Tabs(*(Tab(shelf.value, id=shelf.name) for shelf in Shelf))
        tabs.can_focus = False
        self.query_box.display = self._searching
        yield from (tabs, self.query_box)

    def on_mount(self) -> None:
        if self._searching:
            self.action_search()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While a search is typed, keys are text."""
        return action == "dismiss" or self.focused is not self.query_box

    def show_plan(self) -> None:
        """Fill in as mail is read and scored, unless the person has begun to go through it."""
        super().show_plan()
        plan = self.triage.session.plan
        untouched = self.messages.cursor == 0 and not self.query_box.value
        if untouched and plan.settled and plan.margins is not self._listed.margins:
            self._fill()

    def action_turn(self, step: int) -> None:
        tabs = self.query_one(Tabs)
        (tabs.action_next_tab if step > 0 else tabs.action_previous_tab)()

    def action_search(self) -> None:
        self.query_box.display = True
        self.set_focus(self.query_box)

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        self.shelf = Shelf[event.tab.id or ""]
        self._fill()

    def on_input_changed(self) -> None:
        self._fill()

    def on_input_submitted(self) -> None:
        self.messages.focus()

    def _fill(self) -> None:
        self._listed = self.triage.session.plan
        rows, query = self.browser.shelf(self.shelf), self.query_box.value.strip()
        self.when_empty = "Nothing matches. Try fewer words." if query else _WHEN_EMPTY[self.shelf]
        if not query or not len(rows):
            self.workers.cancel_node(self)
            self._show(rows, True, True)
            return

        def find(workspace: Workspace) -> None:
            found = rows[:0]
            for more in search(workspace.index, rows, query):
                self.check_wanted()
                if len(more):
                    first, found = not len(found), np.append(found, more)
                    self.tell(self._show, found, first, False)
            self.tell(self._show, found, not len(found), True)

        self.in_background(find)

    def _show(self, rows: Rows, first: bool, complete: bool) -> None:
        self.messages.set_rows(rows, keep_place=not first)
        plural = "s" * (len(rows) != 1)
        self.caption.put(Content(f"{len(rows):,} message{plural}" + " so far…" * (not complete)))
