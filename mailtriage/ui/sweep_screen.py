"""Sweep, from the app: a list of what would move, and a key to move it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from mailtriage.core import events
from mailtriage.core.pool import no_rows
from mailtriage.core.setup import Setup
from mailtriage.plurals import counted
from mailtriage.sweep.moving import stayed_lines
from mailtriage.sweep.plan import AnyMove, AnyPlan, SweepPlan
from mailtriage.sweep.sweeper import MaildirSweeper, Sweeper
from mailtriage.ui.base import LEAVING_OUT, bind
from mailtriage.ui.gated_app import clock
from mailtriage.ui.key_gate import Ignored
from mailtriage.ui.relabel_screen import RelabelScreen

if TYPE_CHECKING:
    from mailtriage.imap.login import Login

READING_A_PLAN = 0.1  # seconds; a key that comes sooner was meant for the plan before
_JUDGING = "Judging every message"


class SweepScreen(RelabelScreen):
    """A mark leaves a message out."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "sweep", "Move", tooltip="Move the spam, and file the mail that has a rule"),
        Binding("i", "rescue", "Rescue", tooltip="Move the good mail from Junk to the inbox"),
        LEAVING_OUT,
        Binding("U", "unsweep", "Undo move", tooltip="Move the last sweep's mail back"),
        *bind("spam", "ham", "undo", show=False),
    ]

    def __init__(self, login: "Login | None") -> None:
        """With a login, the moves are made on its server."""
        super().__init__()
        self._login = login
        self._sweeper = self._new_sweeper()
        self._doing = f"{_JUDGING}…"
        self.plan: AnyPlan | None = None  # None while there is work under way
        self.summary = Static()
        self.listing.mark_sign, self.listing.targets = "-", {}
        self._left_out: set[int] = set()  # kept while the list is away
        self._outcome = ""
        self._planned_at = ""  # the revision of the labels
        self._shown_at = 0.0
        self._is_moving = False

    def compose_top(self) -> ComposeResult:
        where = f" {self._login.server.key}" if self._login else ""
        yield Static(
            Content(f"Sweep{where}: nothing moves until you say so"), classes="bar heading"
        )
        yield VerticalScroll(self.summary, id="summary", can_focus=False)

    def on_screen_resume(self) -> None:
        self.show_snapshot()

    def show_snapshot(self) -> None:
        """Any label or rule may change any verdict, so the plan is made again."""
        super().show_snapshot()
        revision = self.triage.snapshot.decisions.revision
        if self._planned_at != revision and not self._is_moving:
            self.plan, self._planned_at = None, revision
            self.after_listing()
            self.in_background(lambda _: self.tell(self._show, self._sweeper.plan(), []))

    def say(self, text: str | Content) -> None:
        self._outcome = text if isinstance(text, str) else text.plain
        super().say(text)
        self.show_snapshot()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "rescue" and not (self.plan and self.plan.rescues):
            return False
        return super().check_action(action, parameters)

    def chosen_rows(self) -> list[int]:
        return []

    def after_listing(self) -> None:
        words = [] if self.plan else [self._doing]
        if self.plan and self.plan.outgoing:
            words.append(f"y moves {counted(len(self._kept(self.plan.outgoing)), 'message')}.")
        if self.plan and self.plan.rescues:
            words.append(f"i rescues {len(self._kept(self.plan.rescues)):,}.")
        if self.listing.marks:
            words.append(f"{len(self.listing.marks):,} left out.")
        hint = "The least sure come first." if len(self.listing.items) else ""
        self.caption.put(Content(" ".join([*words, self._outcome or hint])))

    def action_sweep(self) -> None:
        self._move(self._kept(self.plan.outgoing) if self.plan else [])

    def action_rescue(self) -> None:
        self._move(self._kept(self.plan.rescues) if self.plan else [])

    def action_unsweep(self) -> None:
        if self.plan and self.was_seen():
            paths = self.triage.snapshot.setup.sources.paths
            self._do(lambda sweeper: sweeper.undo(paths).lines())

    def show_problem(self, text: str) -> None:
        self.plan, self._is_moving = self.plan or SweepPlan(), False
        self.summary.update(Content.assemble((text, "$text-warning")))
        self.after_listing()

    def _kept(self, moves: Sequence[AnyMove]) -> list[AnyMove]:
        return [move for move in moves if move.judged.row not in self.listing.marks]

    def _move(self, moves: list[AnyMove]) -> None:
        def move(sweeper: Sweeper) -> list[str]:
            moved = sweeper.carry_out(moves)
            return [f"Moved {counted(moved, 'message')}.", *stayed_lines(len(moves), moved)]

        if moves and self._saw_plan():
            self._do(move)

    def _saw_plan(self) -> bool:
        if self.triage.key_time < self._shown_at + READING_A_PLAN:
            self.triage.say_ignored(Ignored.EARLY)
            return False
        return self.was_seen()

    def _new_sweeper(self) -> Sweeper:
        setup = replace(self.triage.snapshot.setup, workers=False)
        on_step = self.steps(self._show_step, _JUDGING)
        if not self._login:
            return MaildirSweeper(setup, partial(on_step, "Reading"))
        from mailtriage.imap.sweeper import ServerSweeper

        return ServerSweeper(setup, self._login, on_step)

    def _show_step(self, text: str) -> None:
        self._doing = text
        self.after_listing()

    def _do(self, change: Callable[[Sweeper], list[str]]) -> None:
        """Make a change, then show what is left to move."""
        self._remember_marks()
        self.plan, self._is_moving, self._outcome, self.when_empty = None, True, "", ""
        self.list_rows(no_rows())

        def work(_: Setup) -> None:
            outcome, *details = change(self._sweeper)
            self.tell(self._show_outcome, outcome)
            self.tell(self._show, self._sweeper.plan(), details)

        self.in_background(work)

    def _remember_marks(self) -> None:
        self._left_out = (self._left_out - set(self.listing.items.tolist())) | self.listing.marks

    def _show_outcome(self, outcome: str) -> None:
        self._outcome = outcome
        if self._login:
            self.triage.apply(events.ServerSwept())
        self.after_listing()

    def _show(self, plan: AnyPlan, details: list[str]) -> None:
        self.plan, self._is_moving, self._shown_at = plan, False, clock()
        self.when_empty, self._doing = "There is nothing to move.", f"{_JUDGING}…"
        self.refresh_bindings()
        lines = [Content.assemble((x, "$text-warning")) for x in (*details, *plan.refusal_lines())]
        lines += map(Content, plan.lines(with_moves=False, with_staying=bool(self._login)))
        self.summary.update(Content("\n").join(lines))
        self._remember_marks()
        self.listing.marks = set(self._left_out)
        self.listing.targets = {m.judged.row: m.target.name for m in plan.least_sure_first()}
        self.listing.judge_again()
        self.list_rows(np.array([*self.listing.targets], np.int64), keep_place=True)
