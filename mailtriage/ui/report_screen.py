"""The report. It is built in the background, and can be left at any moment."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import DataTable, Footer, Static

from mailtriage.actions.destination import appearing_whole
from mailtriage.core.browser import Browser
from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError, explain
from mailtriage.evaluate import report_text as text
from mailtriage.evaluate.report import Options, Report, build_report
from mailtriage.ui.base import BACK, MOVEMENT, Caption, TriageScreen
from mailtriage.ui.keys import lines_moved
from mailtriage.ui.list_screen import RelabelScreen


class ReportScreen(TriageScreen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        *MOVEMENT,
        Binding("enter", "mistakes", "Fold's mistakes", priority=True),
        Binding("right", "choose(1)", "Fold", key_display="←→", priority=True),
        Binding("left", "choose(-1)", show=False, priority=True),
        Binding("plus,equals_sign", "change(1, 0)", "k", key_display="-+"),
        Binding("minus", "change(-1, 0)", show=False),
        Binding("greater_than_sign", "change(0, 1)", "v", key_display="<>"),
        Binding("less_than_sign", "change(0, -1)", show=False),
        Binding("f", "save", "Save"),
        *BACK,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.options = Options()
        self.report: Report | None = None
        self._revision = ""

    def compose(self) -> ComposeResult:
        yield Static("How the filter will do on future mail", classes="bar heading")
        with VerticalScroll(id="page"):
            yield from (Static(id=name) for name in ("headline", "basis", "figures", "plot"))
            yield DataTable[str](cursor_type="row")
        yield Caption(id="caption")
        yield Footer(show_command_palette=False, compact=True)

    def on_screen_resume(self) -> None:
        if self._revision != self.triage.snapshot.decisions.revision:
            self._build()

    def action_move(self, way: str) -> None:
        page = self.query_one(VerticalScroll)
        page.scroll_relative(y=lines_moved(way, page.size.height), animate=False)

    def action_choose(self, step: int) -> None:
        table = self.query_one(DataTable)
        table.move_cursor(row=max(table.cursor_row + step, 0))
        table.scroll_visible(animate=False)

    def action_change(self, k: int, v: int) -> None:
        shown = self.report.used if self.report else self.options
        try:
            self.options = replace(shown, k=shown.k + k, v=shown.v + v)
        except TriageError as error:
            self._say(str(error))
        else:
            self._build()

    def action_mistakes(self) -> None:
        if not self.report or not self.report.ccv:
            return
        number = self.query_one(DataTable).cursor_row
        ids = [mistake.id for mistake in self.report.ccv.folds[number].mistakes]
        if ids:
            rows = Browser(self.triage.core).rows_of(ids)
            self.app.push_screen(RelabelScreen(f"Mistakes in fold {number + 1}", rows))
        else:
            self._say(f"Fold {number + 1} made no mistakes. ← and → choose another.")

    def on_data_table_row_selected(self) -> None:
        self.action_mistakes()

    def action_save(self) -> None:
        if not self.report:
            return
        path = Path.cwd() / f"mailtriage-report-{datetime.now():%Y%m%d-%H%M%S}.txt"
        try:
            with appearing_whole(path, self.triage.snapshot.setup.sources) as partial:
                partial.write_text(text.full_text(self.report), encoding="utf-8")
        except (TriageError, OSError) as error:
            self.show_problem(explain(error))
        else:
            self._say(f"Saved {path.name} in the current folder.")

    def _build(self) -> None:
        self._revision, self.report = self.triage.snapshot.decisions.revision, None
        options = self.options
        self._say("Reading the labels…")

        def on_fold(done: int, total: int) -> None:
            self.tell(self._say, f"Working: fold {done} of {total}…")

        def build(setup: Setup) -> None:
            with Core(setup) as core:
                for report in build_report(core, options, on_fold, self.check_wanted):
                    figures = text.comparison_text(report) if report.ccv else ""
                    self.tell(self._show, report, figures)
            self.tell(self._say, f"k = {report.used.k}, v = {report.used.v}" if report.ccv else "")

        self.in_background(build)

    def _show(self, report: Report, figures: str) -> None:
        self.report = report
        width = min(self.size.width - 16, 100)
        pieces = {
            "headline": "\n".join(text.headline(report)),
            "basis": " ".join(text.basis(report)),
            "figures": figures.rstrip(),
            "plot": text.plot(report.ccv, width).rstrip() if report.ccv else "",
        }
        for name, piece in pieces.items():
            self.query_one(f"#{name}", Static).update(Content(piece))
        table = self.query_one(DataTable)
        table.display = bool(report.ccv)
        if report.ccv and not report.shuffled:
            table.clear(columns=True).add_columns(*text.FOLD_COLUMNS)
            table.add_rows(text.fold_rows(report.ccv))

    def _say(self, words: str) -> None:
        self.query_one(Caption).put(Content(words))
