"""What the command line and the app call to plan, make and undo a sweep."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.judging import in_arrival_order
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.index.indexer import OnProgress
from mailtriage.mail.files import Kind
from mailtriage.store.backups import back_up
from mailtriage.store.locks import exclusive
from mailtriage.sweep import moving, undo
from mailtriage.sweep.arrivals import pass_over_known
from mailtriage.sweep.move_labels import held_advice, held_moves, label_moves
from mailtriage.sweep.noticing import notice_moves
from mailtriage.sweep.other_stores import why_not_sweepable
from mailtriage.sweep.plan import Move, SweepPlan, plan_sweep
from mailtriage.sweep.scene import Scene


def check_sweepable(setup: Setup) -> None:
    folders = [folder.path for folder in setup.sources.folders if folder.kind is Kind.MAILDIR]
    if not folders:
        raise TriageError(
            "Only a Maildir can be swept: an mbox is never rewritten. To get its spam and ham "
            "apart, use `mailtriage export --all --format mbox --output DEST`."
        )
    if all(map(why_not_sweepable, folders)):
        raise TriageError(f"{folders[0]} cannot be swept. {why_not_sweepable(folders[0])}")


class Sweeper:
    """Each call looks at the mail and the labels afresh, and no two run at once."""

    def __init__(self, setup: Setup, on_progress: OnProgress, to: str | None = None) -> None:
        self._setup, self._on_progress, self._to = setup, on_progress, to

    def plan(self) -> SweepPlan:
        with self._scene() as scene:
            return self._plan(scene)

    def carry_out(self, approved: Sequence[Move]) -> int:
        """Make those of the moves that are still right. Gives how many moved."""
        routes = {move.route for move in approved}
        with self._scene() as scene:
            plan = self._plan(scene)
            moves = [move for move in (*plan.outgoing, *plan.rescues) if move.route in routes]
            return moving.carry_out(scene, moves)

    def undo(self, within: Sequence[Path] = ()) -> undo.Undone:
        with self._scene() as scene:
            pass_over_known(scene.core)
            return undo.undo_last(scene, within)

    def _plan(self, scene: Scene) -> SweepPlan:
        check_sweepable(self._setup)
        scene.read_accounts_of(scene.accounts.open_folders)
        core = scene.core
        notice_moves(core.storage, core.snapshot)
        label_moves(core.storage, core.snapshot.pool)
        held = core.apply(events.MovesFollowed(held_moves(core.storage))).held_moves
        plan = plan_sweep(scene, in_arrival_order(core, core.snapshot.pool.rows), self._to)
        plan.notes.extend([held_advice(held)] if held else [])
        return plan

    @contextmanager
    def _scene(self) -> Iterator[Scene]:
        setup = self._setup.rediscovered()
        lock = exclusive(setup.home.sweep_lock, lambda: self._on_progress(0, 0))
        with Core(setup) as core, lock:
            scene = Scene(core, self._on_progress)
            moving.settle(scene)
            yield scene
            back_up(core.storage.store)
