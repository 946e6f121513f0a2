"""The lists of mail, search, and any other list of messages to read and relabel."""

from contextlib import closing
from functools import partial
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static, Tab, Tabs

from mailtriage.core import events
from mailtriage.core.browser import ListName, search
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.index.database import Index
from mailtriage.learn.features import Rows
from mailtriage.plurals import counted
from mailtriage.store.entries import Label
from mailtriage.ui.base import bind
from mailtriage.ui.gated_app import SearchBox
from mailtriage.ui.preview_screen import PreviewScreen
from mailtriage.ui.progress import mark
from mailtriage.ui.stepping_screen import SteppingScreen

_WHEN_EMPTY = {
    ListName.ALL: "No mail has been read yet. It will appear here.",
    ListName.HISTORY: "Nothing is labelled yet. Go back, and label the message shown.",
    ListName.SPAM: "Nothing without a label is sure to be spam. Labelling more may find some.",
    ListName.UNSURE: "Nothing is unsure, or there is no filter yet. Go back to label or sweep.",
    ListName.SKIPPED: "Nothing was skipped. Messages that you skip wait here for a label.",
    ListName.RESCUE: "Nothing in a Junk folder looks like good mail. Look again after more labels.",
    ListName.SLIPS: "No label goes against the others. Any that does will be listed here.",
}


class RelabelScreen(PreviewScreen[None], SteppingScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *bind("spam", "ham", "undo"),
        *bind("redo", show=False),
    ]

    def __init__(self, title: str = "", rows: Rows | None = None) -> None:
        super().__init__()
        self._title, self._rows = title, rows
        self._filter = self.triage.snapshot.filter

    def compose_top(self) -> ComposeResult:
        yield Static(self._title, classes="bar heading", markup=False)

    def on_mount(self) -> None:
        if self._rows is not None:
            self.messages.set_rows(self._rows)

    def show_snapshot(self) -> None:
        if self._filter is not self.triage.snapshot.filter:
            self._filter = self.triage.snapshot.filter
            self.messages.judge_again()

    def action_spam(self) -> None:
        self._label(Label.SPAM)

    def action_ham(self) -> None:
        self._label(Label.HAM)

    def say(self, text: str | Content) -> None:
        self.caption.put(Content(text) if isinstance(text, str) else text)
        self.messages.judge_again()

    def _label(self, label: Label) -> None:
        if not self.was_seen() or not (question := self.previewed):
            return
        try:
            self.triage.apply(events.Labelled(question, label))
        except TriageError as error:
            self.show_problem(f"Not saved. {error}")
            return
        self.triage.take_back = partial(self._take_back_at, self.messages.cursor)
        self.say(Content.assemble(mark(label), " ", question.view.subject))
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
        self.list_name = ListName.ALL
        self._searching = searching
        self._listed_scores = self.triage.snapshot.scores
        self.query_box = SearchBox(
            placeholder='words, "a phrase", from:name, subject:word', compact=True
        )

    def compose_top(self) -> ComposeResult:
        tabs = Tabs(*(Tab(name.value, id=name.name) for name in ListName))
        tabs.can_focus = False
        self.query_box.display = self._searching
        yield from (tabs, self.query_box)

    def on_mount(self) -> None:
        if self._searching:
            self.action_search()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While a search is typed, keys are text."""
        return action == "dismiss" or self.focused is not self.query_box

    def show_snapshot(self) -> None:
        """Fill in as mail is read and scored, unless the person has begun to go through it."""
        super().show_snapshot()
        now = self.triage.snapshot
        untouched = self.messages.cursor == 0 and not self.query_box.value
        if untouched and now.is_settled and now.scores is not self._listed_scores:
            self._fill()

    def action_turn(self, step: int) -> None:
        tabs = self.query_one(Tabs)
        (tabs.action_next_tab if step > 0 else tabs.action_previous_tab)()

    def action_search(self) -> None:
        self.query_box.display = True
        self.set_focus(self.query_box)

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        self.list_name = ListName[event.tab.id or ""]
        self._fill()

    def on_input_changed(self) -> None:
        self._fill()

    def on_input_submitted(self) -> None:
        self.messages.focus()

    def _fill(self) -> None:
        self._listed_scores = self.triage.snapshot.scores
        rows, query = self.browser.listed(self.list_name), self.query_box.value.strip()
        self.when_empty = (
            "Nothing matches. Try fewer words." if query else _WHEN_EMPTY[self.list_name]
        )
        if not query or not len(rows):
            self.workers.cancel_node(self)
            self._show(rows, True, True)
            return

        def find(setup: Setup) -> None:
            found = rows[:0]
            with closing(Index(setup.home)) as index:
                for more in search(index, rows, query):
                    self.check_wanted()
                    if len(more):
                        first, found = not len(found), np.append(found, more)
                        self.tell(self._show, found, first, False)
            self.tell(self._show, found, not len(found), True)

        self.in_background(find)

    def _show(self, rows: Rows, first: bool, complete: bool) -> None:
        self.messages.set_rows(rows, keep_place=not first)
        count = counted(len(rows), "message")
        self.caption.put(Content(count if complete else f"{count} so far…"))
