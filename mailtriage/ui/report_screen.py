"""The report. It is built in the background, and can be left at any moment."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.evaluate import report_text as text
from mailtriage.evaluate.report import Lack, Report, build_report
from mailtriage.ui.base import bind
from mailtriage.ui.experiments_screen import ExperimentsScreen
from mailtriage.ui.keys import lines_moved
from mailtriage.ui.page_screen import PageScreen
from mailtriage.ui.relabel_screen import RelabelScreen

MARGINS = 4  # columns
_WAY_ON = {
    Lack.CHECKS: "Enter starts the checks.",
    Lack.SORTING: "Enter goes back to labelling.",
    Lack.MAIL: "a reports on your labels alone.",
}


class ReportScreen(PageScreen):
    HEADING = "How the filter will do on future mail"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "mistakes", "Row's mistakes", priority=True),
        Binding("enter", "label", "Label", priority=True),
        *bind("caution", on="app."),
        Binding("d", "details", "Details"),
        Binding("a", "labels_only", "Other answers"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.report: Report | None = None
        self._fold = 0
        self._labels_only = False
        self._built_from: object = None

    def on_screen_resume(self) -> None:
        self.show_snapshot()

    def on_resize(self) -> None:
        if self.report:
            self._show(self.report)

    def show_snapshot(self) -> None:
        """It waits for the whole mailbox, and then follows the labels, but not new mail."""
        now = self.triage.snapshot
        facts = now.decisions.revision, now.setup.caution
        if not self._built_from and not now.has_all_mail:
            self.say("Reading the mailbox…")
        elif self._built_from != facts:
            self._built_from = facts
            self._build()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        has_forecast = bool(self.report and self.report.forecast)
        if action == "label":
            return bool(self.report) and not has_forecast
        return has_forecast if action == "mistakes" else True

    def action_move(self, way: str) -> None:
        if self.report and self.report.forecast:
            self._fold += lines_moved(way, len(self.report.forecast.folds))
            self._show(self.report)
        if self.page.max_scroll_y:
            super().action_move(way)

    def action_mistakes(self) -> None:
        assert self.report
        assert self.report.forecast
        rows = self.report.forecast.folds[self._fold].mistakes(self.report.cutoffs).rows
        if len(rows):
            title = "Good mail lost, then spam not caught"
            self.app.push_screen(RelabelScreen(title, rows))
        else:
            self.say("That row caught all its spam, and lost nothing.")

    def action_label(self) -> None:
        if self.report and self.report.lack is Lack.CHECKS and not self.report.other_mailboxes:
            self.triage.apply(events.ChecksWanted())
        self.dismiss()

    def action_details(self) -> None:
        if self.report:
            self.app.push_screen(ExperimentsScreen(self.report.answers))

    def action_labels_only(self) -> None:
        self._labels_only, self.report = not self._labels_only, None
        self._build()

    def _build(self) -> None:
        now, labels_only, on_step = (
            self.triage.snapshot,
            self._labels_only,
            self.steps(self.say, "Working"),
        )
        outlook = now.scores.outlook if now.estimate or now.is_settled else None

        def build(setup: Setup) -> None:
            with Core(setup) as core:
                core.apply(events.PoolLoaded(now.pool, 0))
                for report in build_report(core, on_step, labels_only=labels_only, outlook=outlook):
                    self.tell(self._show, report)
            self.tell(self.say, "")

        self.say("Working…")
        self.in_background(build)

    def _show(self, report: Report) -> None:
        self.report, self.saved_text = report, text.as_text(report)
        self._fold = (
            max(min(self._fold, len(report.forecast.folds) - 1), 0) if report.forecast else 0
        )
        lines = [
            Content.assemble((left, "reverse" if at == self._fold + 1 else ""), "  ", right)
            for at, (left, right) in enumerate(text.pictures(report, self.size.width - MARGINS))
        ]
        way_on = [_WAY_ON[report.lack]] if report.lack in _WAY_ON else []
        if way_on and report.other_mailboxes:
            way_on = ["Open that mailbox to go on."]
        notes = [*text.advice(report), *text.basis(report), *way_on]
        self.show_page(text.headline(report), Content("\n").join(lines), " ".join(notes))
        self.refresh_bindings()
