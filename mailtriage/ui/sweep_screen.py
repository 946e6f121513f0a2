"""Sweep, from the app: what would move, and a key to move it."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Footer, Static

from mailtriage.actions.journal import carry_out, undo_last
from mailtriage.actions.sweep import Move, SweepPlan, plan_sweep
from mailtriage.session.workspace import Workspace
from mailtriage.store.home import Home
from mailtriage.ui.base import BACK, MOVEMENT, Caption, TriageScreen
from mailtriage.ui.held_key import Stroke
from mailtriage.ui.reader import Reader


class SweepScreen(TriageScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *MOVEMENT,
        Binding("y", "sweep", "Move the spam"),
        Binding("i", "rescue", "Good mail to inbox"),
        Binding("U", "unsweep", "Undo last move"),
        *BACK,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.plan: SweepPlan | None = None  # None while there is work under way
        self.reader, self.caption = Reader(""), Caption(id="caption")

    def compose(self) -> ComposeResult:
        yield Static("Sweep: nothing moves until you say so", classes="bar heading")
        yield from (self.reader, self.caption, Footer(show_command_palette=False, compact=True))

    def on_mount(self) -> None:
        self._do(lambda home: "")

    def action_move(self, way: str) -> None:
        self.reader.move(way)

    def action_sweep(self) -> None:
        self._move(self.plan.to_junk if self.plan else [])

    def action_rescue(self) -> None:
        self._move(self.plan.rescues if self.plan else [])

    def action_unsweep(self) -> None:
        if self.plan and self.triage.held_key.stroke is Stroke.PRESSED:
            self._do(undo_last)

    def show_problem(self, text: str) -> None:
        self.plan = SweepPlan([], [], [])
        self.reader.show([("warning", text)])

    def _move(self, moves: list[Move]) -> None:
        if moves:
            self._do(lambda home: f"Moved {carry_out(home, moves):,} messages.")

    def _do(self, change: Callable[[Home], str]) -> None:
        """Make a change, then show what is left to move."""
        self.plan = None
        self.reader.show([("muted", "Judging every message…")])

        def work(workspace: Workspace) -> None:
            self.tell(self.caption.put, Content(change(workspace.setup.home)))
            with Workspace(workspace.setup.rediscovered()) as fresh:  # Junk may be new
                fresh.update_index(lambda read, found: self.check_wanted())
                self.tell(self._show, plan_sweep(fresh))

        self.in_background(work)

    def _show(self, plan: SweepPlan) -> None:
        self.plan = plan
        self.reader.show(
            [("clipped" if line[:1] == " " else "subject", line) for line in plan.lines()]
        )
