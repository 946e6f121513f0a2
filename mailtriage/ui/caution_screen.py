"""Choosing how sure a spam verdict must be, beside what each level would catch and lose."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import DataTable, Static

from mailtriage.core import events
from mailtriage.errors import TriageError, explain
from mailtriage.learn.verdict import Caution
from mailtriage.ui.base import BACK, MOVEMENT, Caption, TriageScreen, footer
from mailtriage.ui.keys import lines_moved

_COLUMNS = "Caution", "Spam caught", "Likely spam left", "Good mail lost"
_ABOUT = (
    "The figures are for the mail outside Junk that has no label. Caught mail is what a sweep "
    "would move, and good mail lost is an estimate of how much of that you would want back.\n\n"
    "New mail is harder to judge, so the levels differ more there: low catches more of it, and "
    "high loses less. The level holds for every list, command and delivery."
)


class CautionScreen(TriageScreen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        *MOVEMENT,
        Binding("enter", "choose", "Use this level", priority=True),
        *BACK,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.table, self.caption = DataTable[str](cursor_type="row"), Caption(id="caption")
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield Static("How sure must a spam verdict be?", classes="bar heading")
        with VerticalScroll(id="page", can_focus=False):
            yield from (self.table, Static(_ABOUT, id="basis"))
        yield from (self.caption, footer())

    def on_mount(self) -> None:
        self.table.add_columns(*_COLUMNS)
        self.show_snapshot()
        self.table.move_cursor(row=list(Caution).index(self.triage.snapshot.setup.caution))

    def action_move(self, way: str) -> None:
        self.table.move_cursor(row=max(self.table.cursor_row + lines_moved(way, len(Caution)), 0))

    def action_choose(self) -> None:
        caution = list(Caution)[self.table.cursor_row]
        try:
            self.triage.apply(events.CautionSet(caution))
        except (TriageError, OSError) as error:
            self.show_problem(f"Not saved. {explain(error)}")
            return
        self.caption.put(Content(f"Caution is now {caution}."))
        self.show_snapshot()

    def show_snapshot(self) -> None:
        now = self.triage.snapshot
        facts = now.verdicts, now.setup.caution, now.estimate
        if facts == self._shown:
            return
        self._shown, cursor = facts, self.table.cursor_row
        self.table.clear()
        for caution in Caution:
            name = f"{caution:<6} {'(in use)' if caution is now.setup.caution else '':<8}"
            figures = ["no filter yet", "", ""]
            if now.tally:
                tally = now.tally_at(caution)
                lost = now.mistakes_among(tally.sure_spam)
                figures = [f"{len(tally.sure_spam):,}", f"{len(tally.left_behind):,}"]
                figures.append(f"{lost.low:,} to {lost.high:,}" if lost else "too early to say")
            self.table.add_row(name, *figures)
        self.table.move_cursor(row=cursor)
