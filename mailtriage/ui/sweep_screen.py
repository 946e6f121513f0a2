"""Sweep, from the app: what would move, and a key to move it."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Footer, Static

from mailtriage.core.setup import Setup
from mailtriage.plurals import counted
from mailtriage.sweep.moving import stayed_lines
from mailtriage.sweep.plan import Move, SweepPlan
from mailtriage.sweep.sweeper import Sweeper
from mailtriage.ui.base import BACK, MOVEMENT, Caption, TriageScreen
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

    def on_screen_resume(self) -> None:
        """Also after another screen, where a listed message may have been relabelled."""
        self._do(lambda sweeper: [])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "rescue" or bool(self.plan and self.plan.rescues)

    def action_move(self, way: str) -> None:
        self.reader.move(way)

    def action_sweep(self) -> None:
        self._move(self.plan.to_junk if self.plan else [])

    def action_rescue(self) -> None:
        self._move(self.plan.rescues if self.plan else [])

    def action_unsweep(self) -> None:
        if self.plan and self.was_seen():
            paths = self.triage.snapshot.setup.sources.paths
            self._do(lambda sweeper: sweeper.undo(paths).lines())

    def show_problem(self, text: str) -> None:
        self.plan = SweepPlan()
        self.reader.show([("warning", text)])

    def _move(self, moves: list[Move]) -> None:
        def move(sweeper: Sweeper) -> list[str]:
            moved = sweeper.carry_out(moves)
            return [f"Moved {counted(moved, 'message')}.", *stayed_lines(len(moves), moved)]

        if moves and self.was_seen():
            self._do(move)

    def _do(self, change: Callable[[Sweeper], list[str]]) -> None:
        """Make a change, then show what is left to move."""
        self.plan = None
        self.reader.show([("muted", "Judging every message…")])

        def work(setup: Setup) -> None:
            sweeper = Sweeper(setup, lambda read, found: self.check_wanted())
            outcome, *details = change(sweeper) or [""]
            self.tell(self.caption.put, Content(outcome))
            self.tell(self._show, sweeper.plan(), details)

        self.in_background(work)

    def _show(self, plan: SweepPlan, details: list[str]) -> None:
        self.plan = plan
        self.refresh_bindings()
        warnings = [("warning", line) for line in (*details, *plan.refusal_lines())]
        listed = [("clipped" if line[:1] == " " else "subject", line) for line in plan.lines()]
        self.reader.show([*warnings, *listed])
