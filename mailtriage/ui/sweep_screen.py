"""Sweep, from the app: a list of what would move, and a key to move it."""

from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from mailtriage.core.pool import no_rows
from mailtriage.core.setup import Setup
from mailtriage.plurals import counted
from mailtriage.store.entries import Label
from mailtriage.store.rules import Rule
from mailtriage.sweep.moving import stayed_lines
from mailtriage.sweep.plan import Move, MoveKind, SweepPlan
from mailtriage.sweep.sweeper import Sweeper
from mailtriage.ui.base import LEAVING_OUT, bind
from mailtriage.ui.relabel_screen import RelabelScreen


class SweepScreen(RelabelScreen):
    """A mark leaves a message out."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "sweep", "Move", tooltip="Move the spam, and file the mail that has a rule"),
        Binding("i", "rescue", "Rescue", tooltip="Move the good mail from Junk to the inbox"),
        LEAVING_OUT,
        Binding("U", "unsweep", "Undo move", tooltip="Move the last sweep's mail back"),
        *bind("spam", "ham", "undo", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.plan: SweepPlan | None = None  # None while there is work under way
        self.summary = Static()
        self.listing.mark_sign, self.listing.targets = "-", {}
        self._left_out: set[int] = set()  # kept while the list is away
        self._outcome = ""
        self._planned_at = ""  # the revision of the labels

    def compose_top(self) -> ComposeResult:
        yield Static("Sweep: nothing moves until you say so", classes="bar heading")
        yield VerticalScroll(self.summary, id="summary", can_focus=False)

    def on_screen_resume(self) -> None:
        """Also after another screen, where a listed message may have been relabelled."""
        if self._planned_at != self.triage.snapshot.decisions.revision:
            self._do(lambda sweeper: [])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "rescue" and not (self.plan and self.plan.rescues):
            return False
        return super().check_action(action, parameters)

    def chosen_rows(self) -> list[int]:
        return []

    def after_label(self, label: Label) -> None:
        row, plan = self.listing.item, self.plan or SweepPlan()
        for move in (*plan.outgoing, *plan.rescues):
            if move.judged.row == row and (move.kind is MoveKind.JUNK) != (label is Label.SPAM):
                self.listing.marks.add(row)
                self._marks_told = len(self.listing.marks)

    def after_rules(self, rules: Sequence[Rule]) -> None:
        super().after_rules(rules)
        self.on_screen_resume()

    def after_listing(self) -> None:
        self._marks_told = left_out = len(self.listing.marks)
        words = [self._outcome]
        if self.plan and self.plan.outgoing:
            words.append(f"y moves {counted(len(self._kept(self.plan.outgoing)), 'message')}.")
        if self.plan and self.plan.rescues:
            words.append(f"i rescues {len(self._kept(self.plan.rescues)):,}.")
        if len(self.listing.items):
            words.append(f"{left_out:,} left out." if left_out else "The least sure come first.")
        self.caption.put(Content(" ".join(filter(None, words))))

    def action_sweep(self) -> None:
        self._move(self._kept(self.plan.outgoing) if self.plan else [])

    def action_rescue(self) -> None:
        self._move(self._kept(self.plan.rescues) if self.plan else [])

    def action_unsweep(self) -> None:
        if self.plan and self.was_seen():
            paths = self.triage.snapshot.setup.sources.paths
            self._do(lambda sweeper: sweeper.undo(paths).lines())

    def show_problem(self, text: str) -> None:
        self.plan, self.when_empty = self.plan or SweepPlan(), "Nothing more was moved."
        self.summary.update(Content.assemble((text, "$text-warning")))
        self.follow_cursor()

    def _kept(self, moves: Sequence[Move]) -> list[Move]:
        return [move for move in moves if move.judged.row not in self.listing.marks]

    def _move(self, moves: list[Move]) -> None:
        def move(sweeper: Sweeper) -> list[str]:
            moved = sweeper.carry_out(moves)
            return [f"Moved {counted(moved, 'message')}.", *stayed_lines(len(moves), moved)]

        if moves and self.was_seen():
            self._do(move)

    def _do(self, change: Callable[[Sweeper], list[str]]) -> None:
        """Make a change, then show what is left to move."""
        self._left_out = (self._left_out - set(self.listing.items.tolist())) | self.listing.marks
        self.plan, self._planned_at = None, self.triage.snapshot.decisions.revision
        self.when_empty, self._outcome = "Judging every message…", ""
        self.list_rows(no_rows())

        def work(setup: Setup) -> None:
            sweeper = Sweeper(setup, lambda read, found: self.check_wanted())
            outcome, *details = change(sweeper) or [""]
            self.tell(self._show_outcome, outcome)
            self.tell(self._show, sweeper.plan(), details)

        self.in_background(work)

    def _show_outcome(self, outcome: str) -> None:
        self._outcome = outcome
        self.after_listing()

    def _show(self, plan: SweepPlan, details: list[str]) -> None:
        self.plan, self.when_empty = plan, "There is nothing to move."
        self.refresh_bindings()
        lines = [Content.assemble((x, "$text-warning")) for x in (*details, *plan.refusal_lines())]
        lines += map(Content, plan.lines(with_messages=False))
        self.summary.update(Content("\n").join(lines))
        moves = plan.least_sure_first()
        self.listing.targets = {move.judged.row: move.target_name for move in moves}
        self.listing.marks = set(self._left_out)
        self.listing.judge_again()
        self.list_rows(np.array([*self.listing.targets], np.int64))
