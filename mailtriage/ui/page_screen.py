"""A page of figures that is worked out in the background, and can be saved as text."""

from datetime import datetime
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from mailtriage.actions.destination import appearing_whole
from mailtriage.errors import TriageError, explain
from mailtriage.ui.base import BACK, MOVEMENT, Caption, TriageScreen, footer
from mailtriage.ui.keys import lines_moved

_PARTS = "headline", "figures", "basis"


class PageScreen(TriageScreen[None]):
    HEADING: ClassVar[str]
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [*MOVEMENT, Binding("f", "save", "Save"), *BACK]

    def __init__(self) -> None:
        super().__init__()
        self.saved_text = ""  # what `f` writes
        self.page = VerticalScroll(*(Static(id=name) for name in _PARTS), id="page")

    def compose(self) -> ComposeResult:
        yield Static(self.HEADING, classes="bar heading")
        yield from (self.page, Caption(id="caption"))
        yield footer()

    def show_page(self, headline: str, figures: Content, notes: str) -> None:
        for name, part in zip(_PARTS, (Content(headline), figures, Content(notes)), strict=True):
            widget = self.query_one(f"#{name}", Static)
            widget.update(part)
            widget.display = bool(part)

    def say(self, words: str) -> None:
        self.query_one(Caption).put(Content(words))

    def action_move(self, way: str) -> None:
        self.page.scroll_relative(y=lines_moved(way, self.page.size.height), animate=False)

    def action_save(self) -> None:
        if not self.saved_text:
            return
        path = Path.cwd() / f"mailtriage-report-{datetime.now():%Y%m%d-%H%M%S}.txt"
        try:
            with appearing_whole(path, self.triage.snapshot.setup.sources) as partial:
                partial.write_text(self.saved_text + "\n", encoding="utf-8")
        except (TriageError, OSError) as error:
            self.show_problem(explain(error))
        else:
            self.say(f"Saved {path.name} in the current folder.")
