"""What all screens share: bindings from the key table, the app, and work in a thread."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Footer, Static
from textual.worker import get_current_worker

from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError, explain
from mailtriage.progress import OnStep
from mailtriage.ui.core_app import CoreApp
from mailtriage.ui.gated_app import GatedScreen
from mailtriage.ui.key_gate import Ignored
from mailtriage.ui.keys import KEYS
from mailtriage.ui.reader import Reader

T = TypeVar("T")

COUNT_EVERY = 0.2  # seconds


def bind(*actions: str, show: bool = True, on: str = "") -> list[BindingType]:
    """With priority, so that an action runs before the next key is looked at.

    `on` is "app." for the app's own actions.
    """
    keys = {action: KEYS[action] for action in actions}
    return [
        Binding(key.keys, on + action, key.name, show, priority=True, tooltip=key.help, id=action)
        for action, key in keys.items()
    ]


MOVEMENT: list[BindingType] = [
    Binding(
        KEYS[way].keys, f"move('{way}')", show=False, priority=True, tooltip=KEYS[way].help, id=way
    )
    for way in ("down", "up", "page_down", "page_up", "top", "bottom")
]
BACK: list[BindingType] = [
    Binding("escape", "dismiss", "Back"),
    Binding(KEYS["quit"].keys, "dismiss", show=False, id="quit"),
]
TURNING: list[BindingType] = [
    Binding("tab,right", "turn(1)", "Next tab", key_display="tab", priority=True),
    Binding("shift+tab,left", "turn(-1)", "Previous tab", show=False, priority=True),
]
LEAVING_OUT = Binding(
    KEYS["mark"].keys, "mark", "Leave out", priority=True, tooltip="Leave this one out", id="mark"
)


def footer() -> Footer:
    return Footer(show_command_palette=False, compact=True)


class Caption(Static):
    """Text that is painted again only when it changes, and never moves its neighbours."""

    _shown: Content | None = None

    def put(self, text: str | Content) -> None:
        """A string is never read as markup."""
        content = Content(text) if isinstance(text, str) else text
        if not self._shown or not content.is_same(self._shown):
            self._shown = content
            self.update(content, layout=False)


class _AbandonedError(Exception):
    pass


class TriageScreen(GatedScreen[T]):
    _watched: Reader | None = None
    _too_small: Static | None = None

    @property
    def triage(self) -> CoreApp:
        return cast(CoreApp, self.app)

    def on_mount(self) -> None:
        self._watched = next(iter(self.query(Reader)), None)

    def after_paint(self) -> object:
        """Gives what can now be read, if anything, and says so if there is no room for it."""
        if not self._watched:
            return None
        readable = self._watched.is_readable
        if not readable and not self._too_small:
            self._too_small = Static("Terminal too small. Enlarge it to go on.", id="too-small")
            self.mount(self._too_small)
        elif readable and self._too_small:
            self._too_small.remove()
            self._too_small = None
        return (self, self._watched.drawn) if readable else None

    def was_seen(self) -> bool:
        """For a key's action: whether the reader's content was painted before the key arrived.

        If not, the person is told.
        """
        app = self.triage
        if self._watched and app.sight.saw((self, self._watched.showing), app.key_time):
            return True
        if not self._too_small:
            app.say_ignored(Ignored.EARLY)
        return False

    def show_snapshot(self) -> None:
        """Called when the core has a new snapshot that no key on this screen caused."""

    def show_problem(self, text: str) -> None:
        self.notify(text, severity="error", markup=False, timeout=15)

    def in_background(self, job: Callable[[Setup], object], kind: str = "default") -> None:
        """Run a job in a thread, where it opens a core of its own, just as a command does.

        A new job of its kind, or leaving the screen, abandons it.
        """
        # Processes cannot be spawned while Textual has taken over standard error.
        setup = replace(self.triage.snapshot.setup, workers=False)

        def run() -> None:
            try:
                job(setup)
            except _AbandonedError:
                pass
            except (TriageError, OSError) as error:
                if not get_current_worker().is_cancelled:
                    self.call_later(self.show_problem, explain(error))

        self.run_worker(run, group=kind, thread=True, exclusive=True)

    def steps(self, show: Callable[[str], object], task: str) -> OnStep:
        """For a job: shows its count, or the task while it has none, and stops it if abandoned."""
        last_doing, due = "", 0.0

        def on_step(doing: str, done: int, total: int) -> None:
            nonlocal last_doing, due
            self.check_wanted()
            doing = doing if done < total else ""
            if doing != last_doing or (doing and time.monotonic() >= due):
                last_doing, due = doing, time.monotonic() + COUNT_EVERY
                self.tell(show, f"{doing} {done:,} of {total:,}…" if doing else f"{task}…")

        return on_step

    def check_wanted(self) -> None:
        """For a job: stops it if it has been abandoned."""
        if get_current_worker().is_cancelled:
            raise _AbandonedError

    def tell(self, callback: Callable[..., object], *values: object) -> None:
        """For a job: hand immutable values to the screen."""
        self.check_wanted()
        worker, deliver = get_current_worker(), partial(callback, *values)
        self.call_later(lambda: worker.is_cancelled or deliver())
