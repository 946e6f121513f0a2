"""A list beside a preview of what is under its cursor. Enter gives the preview the whole screen."""

from collections.abc import Callable
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Tabs

from mailtriage.core.browser import Browser
from mailtriage.ui.base import MOVEMENT, Caption, TriageScreen, bind, footer
from mailtriage.ui.cursor_list import CursorList
from mailtriage.ui.keys import KEYS
from mailtriage.ui.message_pane import NO_VERDICT, MessagePane

T = TypeVar("T")

_ON_THE_LIST = ("mark", "mark_range", "mark_all", "sort", "reverse", "turn")


class SplitScreen(TriageScreen[T]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = "CursorList"
    BINDINGS: ClassVar[list[BindingType]] = [
        *MOVEMENT,
        Binding("escape", "back", "Back"),
        Binding(KEYS["quit"].keys, "back", show=False, id="quit"),
        *bind("source", "targets", "why", "mark_range", "mark_all", "sort", "reverse", show=False),
        Binding("J,shift+down", "other_move('down')", "Page the preview, or show the next", False),
        Binding("K,shift+up", "other_move('up')", "Page it back, or show the one before", False),
    ]
    listing: CursorList

    def __init__(self) -> None:
        super().__init__()
        self.browser = Browser(self.triage.core)
        self.pane = MessagePane(self.browser, self.triage.key_names)
        self.caption = Caption(id="caption")
        self._previewed: object = None
        self._marks_in_caption = 0

    def compose_top(self) -> ComposeResult:
        yield from ()

    def compose(self) -> ComposeResult:
        yield from self.compose_top()
        yield Container(self.listing, self.pane, id="split")
        yield from (self.caption, footer())

    def preview(self) -> None:
        raise NotImplementedError

    def preview_key(self) -> object:
        """Differs whenever the preview should."""
        return self.listing.item, self.triage.snapshot.decisions.rules

    @property
    def is_zoomed(self) -> bool:
        return self.has_class("-zoomed")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (self.is_zoomed and action in _ON_THE_LIST)

    def was_seen(self) -> bool:
        self.follow_cursor()  # news of its last move may still be on the way
        return super().was_seen()

    def after_listing(self) -> None:
        """Say what is listed, and what is marked."""
        raise NotImplementedError

    def on_cursor_list_moved(self) -> None:
        self.follow_cursor()
        if self._marks_in_caption != len(self.listing.marks):
            self._marks_in_caption = len(self.listing.marks)
            self.after_listing()

    def drop_marks(self) -> None:
        """After a key has acted on them, and will say so."""
        self.listing.marks, self._marks_in_caption = set(), 0
        self.listing.refresh()

    def keeping_place(self, take_back: Callable[[], None]) -> Callable[[], None]:
        """For a key that moves the cursor on."""
        place = self.listing.cursor

        def and_go_back() -> None:
            take_back()
            self.listing.go(place)

        return and_go_back

    def follow_cursor(self) -> None:
        if not self.pane.question or self._previewed != self.preview_key():
            self._previewed = self.preview_key()
            self.preview()

    def action_move(self, way: str) -> None:
        (self.pane.reader if self.is_zoomed else self.listing).move(way)

    def action_other_move(self, way: str) -> None:
        if self.is_zoomed:
            self.listing.move(way)
        else:
            self.pane.reader.move(f"page_{way}")

    def action_open(self) -> None:
        self._zoom(not self.is_zoomed)

    def action_back(self) -> None:
        if self.is_zoomed:
            self._zoom(False)
        else:
            self.dismiss()

    def action_turn(self, step: int) -> None:
        tabs = self.query_one(Tabs)
        (tabs.action_next_tab if step > 0 else tabs.action_previous_tab)()

    def action_mark(self) -> None:
        self.listing.mark_one()

    def action_mark_range(self) -> None:
        self.listing.mark_range()

    def action_mark_all(self) -> None:
        self.listing.mark_all()

    def action_source(self) -> None:
        self.pane.toggle("source")

    def action_targets(self) -> None:
        self.pane.toggle("targets")

    def action_why(self) -> None:
        self.pane.toggle("why")
        if self.pane.lacks_reasons:
            self.pane.toggle("why")
            self.caption.put(Content(NO_VERDICT))
        elif self.pane.mode == "why" and not self.is_zoomed and self.has_class("-narrow"):
            self._zoom(True)  # there is no room for all three

    def _zoom(self, zoomed: bool) -> None:
        self.set_class(zoomed, "-zoomed")
        self.pane.reader.border_subtitle = "J next · K previous · esc the list" if zoomed else ""
        if not zoomed:
            if self.pane.mode == "why" and self.has_class("-narrow"):
                self.pane.toggle("why")
            self.call_after_refresh(lambda: self.listing.go(self.listing.cursor))
        self.after_listing()
        self.refresh_bindings()
