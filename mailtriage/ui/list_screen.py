"""The lists of mail, and search."""

import time
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Tab, Tabs

from mailtriage.core.browser import ListName
from mailtriage.core.query import parse_query
from mailtriage.core.search import fault_in, search
from mailtriage.core.setup import Setup
from mailtriage.core.storage import Storage
from mailtriage.errors import TriageError
from mailtriage.learn.features import Rows
from mailtriage.plurals import counted
from mailtriage.ui.base import TURNING, bind
from mailtriage.ui.gated_app import SearchBox
from mailtriage.ui.relabel_screen import RelabelScreen

FIRST_RESULTS, MORE_RESULTS = 0.04, 0.4  # seconds after which a search shows what it has

_WHEN_EMPTY = {
    ListName.ALL: "No mail has been read yet. It will appear here.",
    ListName.HISTORY: "Nothing is labelled yet. Go back, and label the message shown.",
    ListName.SPAM: "Nothing without a label is sure to be spam. Labelling more may find some.",
    ListName.UNSURE: "Nothing is unsure. Go back to label or sweep.",
    ListName.SKIPPED: "Nothing was skipped. Messages that you skip wait here for a label.",
    ListName.RESCUE: "Nothing in a Junk folder looks like good mail. Look again after more labels.",
    ListName.SLIPS: "No label goes against the others. Any that does will be listed here.",
    ListName.NEW: "Nothing has come since your last visit to this mailbox, or this is the first.",
}
_NO_MATCH = "Nothing matches. Words match whole, unless they end in *."


class ListScreen(RelabelScreen):
    BINDINGS: ClassVar[list[BindingType]] = [*bind("search"), *TURNING]

    def __init__(self, *, searching: bool = False) -> None:
        super().__init__()
        self.list_name = ListName.ALL
        self.is_complete = True  # or a search is still under way
        self._searching = searching
        self._listed_from: object = None  # the scores
        self._listed = self.listing.items  # before the search narrows it
        self.query_box = SearchBox(
            placeholder='words "a phrase" from:ann subject:x is:unread after:2026-03 -not (a OR b)',
            compact=True,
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
        if self.focused is self.query_box:
            return action == "back"
        return super().check_action(action, parameters)

    def show_snapshot(self) -> None:
        """Fill in as mail is read and scored, unless the person has begun to go through it."""
        super().show_snapshot()
        now, listing = self.triage.snapshot, self.listing
        is_untouched = not (listing.cursor or listing.marks or self.is_zoomed)
        is_new = now.is_settled and now.scores is not self._listed_from
        if is_untouched and is_new and not self.query_box.value:
            self._fill()

    def action_back(self) -> None:
        if self.focused is self.query_box and self.query_box.value:
            self.listing.focus()
        else:
            super().action_back()

    def action_search(self) -> None:
        self.query_box.display = True
        self.set_focus(self.query_box)

    def action_mark_all(self) -> None:
        if self.is_complete:
            super().action_mark_all()
        else:
            self.notify("Not all the matches have been found yet.", severity="warning")

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        self.list_name = ListName[event.tab.id or ""]
        self.drop_marks()
        self._fill()

    def on_input_changed(self) -> None:
        self.drop_marks()
        self._narrow()

    def on_input_submitted(self) -> None:
        self.listing.focus()

    def _fill(self) -> None:
        self._listed_from = self.triage.snapshot.scores
        self._listed = self.browser.listed(self.list_name)
        self._narrow()

    def _narrow(self) -> None:
        rows, text, now = self._listed, self.query_box.value.strip(), self.triage.snapshot
        self.workers.cancel_group(self, "default")
        when_empty = _NO_MATCH if text else _WHEN_EMPTY[self.list_name]
        try:
            query = parse_query(text)
        except TriageError as error:
            when_empty, rows = str(error), rows[:0]
        if not text or not len(rows):
            self._show(rows, when_empty)
            return

        def find(setup: Setup) -> None:
            due, is_first = time.monotonic() + FIRST_RESULTS, True
            with Storage(setup.home) as storage:
                if fault := fault_in(query, now, storage, rows):
                    self.tell(self._show, rows[:0], fault)
                    return
                for found, share in search(now, storage, rows, query, self.check_wanted):
                    self.check_wanted()
                    if share == 1 or time.monotonic() >= due:
                        self.tell(self._show, rows[found[rows]], _NO_MATCH, share, is_first)
                        due, is_first = time.monotonic() + MORE_RESULTS, False

        self.is_complete = False
        self.caption.put(Content("Searching…"))
        self.in_background(find)

    def _show(self, rows: Rows, when_empty: str, share: float = 1, is_first: bool = True) -> None:
        """`share` is how much has been searched. The cursor keeps its place after the first."""
        self.is_complete = share == 1
        self.when_empty = when_empty if self.is_complete else ""
        self.list_rows(rows, keep_place=not is_first)
        if not self.is_complete:
            self.caption.put(Content(f"{counted(len(rows), 'message')} so far, at {share:.0%}…"))
