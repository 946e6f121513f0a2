"""What the command line and the app call to plan, make and undo a sweep."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.judging import Judged, in_arrival_order
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.mail.files import Kind
from mailtriage.progress import OnProgress
from mailtriage.store.backups import back_up
from mailtriage.store.locks import exclusive
from mailtriage.sweep import moving
from mailtriage.sweep.maildir_planner import MaildirPlanner
from mailtriage.sweep.move_labels import held_advice, held_moves, label_moves
from mailtriage.sweep.noticing import notice_moves
from mailtriage.sweep.other_stores import OtherStores
from mailtriage.sweep.places import AnyCopy
from mailtriage.sweep.plan import AnyMove, AnyPlan, Move, SweepPlan
from mailtriage.sweep.scene import MailFile, Scene
from mailtriage.sweep.undo import Undone, undo_last

S = TypeVar("S")
C = TypeVar("C", bound=AnyCopy)


def check_sweepable(setup: Setup) -> None:
    folders = [folder.path for folder in setup.sources.folders if folder.kind is Kind.MAILDIR]
    if not folders:
        raise TriageError(
            "Only a Maildir can be swept on this machine. To make the moves on your mail server, "
            "run `mailtriage sweep --account NAME`, or press m in the app. To get the spam and ham "
            "apart, use `mailtriage export --all --format mbox --output DEST`."
        )
    why_not = OtherStores().why_not_sweepable
    if all(map(why_not, folders)):
        raise TriageError(f"{folders[0]} cannot be swept. {why_not(folders[0])}")


class SceneSweeper(ABC, Generic[S, C]):
    """Each call looks at the mail and the labels afresh, in a scene, and no two run at once."""

    def plan(self) -> AnyPlan:
        with self._scene() as scene:
            return self._plan(scene, only=None)

    def carry_out(self, approved: Sequence[AnyMove]) -> int:
        """Make those of the moves that are still right. Gives how many moved."""
        with self._scene() as scene:
            plan = self._plan(scene, only={move.judged.summary.id for move in approved})
            return self._move(scene, plan.among(approved))

    @abstractmethod
    def undo(self, within: Sequence[Path] = ()) -> Undone: ...

    @abstractmethod
    def _scene(self) -> AbstractContextManager[S]: ...

    @abstractmethod
    def _plan(self, scene: S, only: Collection[str] | None) -> SweepPlan[C]:
        """For the messages with these ids, or for all."""

    @abstractmethod
    def _move(self, scene: S, moves: Sequence[Move[C]]) -> int: ...


Sweeper = SceneSweeper[Any, Any]


def judged_mail(core: Core, only: Collection[str] | None) -> Iterator[Judged]:
    pool = core.snapshot.pool
    return in_arrival_order(core, pool.rows if only is None else pool.rows_of(only))


def learn_from_moves(core: Core) -> list[str]:
    """For a sweep that has read the mail. Gives a note for its plan, if one is needed."""
    notice_moves(core.storage, core.snapshot)
    label_moves(core.storage, core.snapshot)
    held = core.apply(events.MovesFollowed(held_moves(core.storage))).held_moves
    return [held_advice(held)] if held else []


@contextmanager
def sweeping(setup: Setup, while_waiting: Callable[[], None]) -> Iterator[Core]:
    setup = setup.rediscovered()
    with Core(setup) as core, exclusive(setup.home.sweep_lock, while_waiting):
        yield core
        back_up(core.storage.store)


class MaildirSweeper(SceneSweeper[Scene, MailFile]):
    def __init__(self, setup: Setup, on_progress: OnProgress, to: str | None = None) -> None:
        self._setup, self._on_progress, self._to = setup, on_progress, to

    def undo(self, within: Sequence[Path] = ()) -> Undone:
        with self._scene() as scene:
            return undo_last(scene, within)

    def _plan(self, scene: Scene, only: Collection[str] | None) -> SweepPlan[MailFile]:
        check_sweepable(self._setup)
        scene.read_accounts_of(scene.accounts.open_folders)
        notes = learn_from_moves(scene.core)
        plan = MaildirPlanner(scene, self._to).make(judged_mail(scene.core, only))
        plan.notes.extend(notes)
        return plan

    def _move(self, scene: Scene, moves: Sequence[Move[MailFile]]) -> int:
        return moving.carry_out(scene, moves)

    @contextmanager
    def _scene(self) -> Iterator[Scene]:
        with sweeping(self._setup, lambda: self._on_progress(0, 0)) as core:
            scene = Scene(core, self._on_progress)
            moving.settle(scene)
            yield scene
