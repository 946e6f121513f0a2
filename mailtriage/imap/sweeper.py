"""What the command line and the app call to plan, make and undo a sweep on a server."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from mailtriage.core.catching_up import read_mail
from mailtriage.core.judging import Judged
from mailtriage.core.setup import Setup
from mailtriage.imap import moving
from mailtriage.imap.finding import Finder
from mailtriage.imap.login import Login, connected
from mailtriage.imap.planning import ServerPlanner
from mailtriage.imap.scene import ServerCopy, ServerScene
from mailtriage.imap.undo import undo_last
from mailtriage.progress import OnStep
from mailtriage.sweep.plan import Move, SweepPlan
from mailtriage.sweep.sweeper import SceneSweeper, judged_mail, learn_from_moves, sweeping
from mailtriage.sweep.undo import Undone


class ServerSweeper(SceneSweeper[ServerScene, ServerCopy]):
    """Each call has a connection of its own, as the person may take long over a plan."""

    def __init__(self, setup: Setup, login: Login, on_step: OnStep, to: str | None = None) -> None:
        self._setup, self._login, self._on_step, self._to = setup, login, on_step, to
        self._finder = Finder(on_step)

    def undo(self, within: Sequence[Path] = ()) -> Undone:
        """The account's last sweep, whichever mailboxes it was planned from."""
        with self._scene() as scene:
            return undo_last(scene)

    def _plan(self, scene: ServerScene, only: Collection[str] | None) -> SweepPlan[ServerCopy]:
        finished = moving.settle(scene, was_cut_off=True)
        core, planner = scene.core, ServerPlanner(scene, self._to)
        mail: Iterable[Judged] = planner.look_for(judged_mail(core, only))
        revision = core.snapshot.decisions.revision
        notes = learn_from_moves(core)  # those that were just found on the server
        if core.snapshot.decisions.revision != revision:  # a new label can change any verdict
            mail = judged_mail(core, only)
        plan = planner.make(mail)
        planner.note("Moved by a run that was cut off", len(finished))
        plan.notes.extend(notes)
        return plan

    def _move(self, scene: ServerScene, moves: Sequence[Move[ServerCopy]]) -> int:
        return moving.carry_out(scene, moves)

    @contextmanager
    def _scene(self) -> Iterator[ServerScene]:
        with sweeping(self._setup, lambda: self._on_step("Waiting", 0, 0)) as core:
            read_mail(core, partial(self._on_step, "Reading"))
            learn_from_moves(core)
            with connected(self._login) as client:
                yield ServerScene(core, client, self._login.server, self._finder)
