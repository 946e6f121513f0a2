"""What the command line and the app call to plan, make and undo a sweep on a server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from mailtriage.core.catching_up import read_mail
from mailtriage.core.judging import in_arrival_order
from mailtriage.core.setup import Setup
from mailtriage.imap import moving
from mailtriage.imap.finding import Finder, OnStep
from mailtriage.imap.login import Login, connected
from mailtriage.imap.planning import ServerPlanner
from mailtriage.imap.scene import ServerCopy, ServerScene
from mailtriage.imap.undo import undo_last
from mailtriage.sweep.plan import AnyMove, SweepPlan
from mailtriage.sweep.sweeper import learn_from_moves, sweeping
from mailtriage.sweep.undo import Undone


class ServerSweeper:
    """Each call has a connection of its own, as the person may take long over a plan."""

    def __init__(self, setup: Setup, login: Login, on_step: OnStep, to: str | None = None) -> None:
        self._setup, self._login, self._on_step, self._to = setup, login, on_step, to
        self._finder = Finder(on_step)

    def plan(self) -> SweepPlan[ServerCopy]:
        with self._scene() as scene:
            return self._plan(scene)

    def carry_out(self, approved: Sequence[AnyMove]) -> int:
        with self._scene() as scene:
            return moving.carry_out(scene, self._plan(scene).among(approved))

    def undo(self, within: Sequence[Path] = ()) -> Undone:
        """The account's last sweep, whichever mailboxes it was planned from."""
        with self._scene() as scene:
            return undo_last(scene)

    def _plan(self, scene: ServerScene) -> SweepPlan[ServerCopy]:
        finished = moving.settle(scene, was_cut_off=True)
        core, rows = scene.core, scene.core.snapshot.pool.rows
        planner = ServerPlanner(scene, self._to)
        planner.look_for(in_arrival_order(core, rows))
        notes = learn_from_moves(core)  # those on the server
        plan = planner.make(in_arrival_order(core, rows))
        planner.note("Moved by a run that was cut off", len(finished))
        plan.notes.extend(notes)
        return plan

    @contextmanager
    def _scene(self) -> Iterator[ServerScene]:
        with sweeping(self._setup, lambda: self._on_step("Waiting", 0, 0)) as core:
            read_mail(core, partial(self._on_step, "Reading"))
            learn_from_moves(core)
            with connected(self._login) as client:
                yield ServerScene(core, client, self._login.server, self._finder)
