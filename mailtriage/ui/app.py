"""The app: it joins the session, the engine and the indexer to the screens."""

import gc
import sqlite3
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from mailtriage.mail.clean import one_line
from mailtriage.session.loop import Session
from mailtriage.store.settings import recall, remember
from mailtriage.store.watcher import Reading, Watcher
from mailtriage.ui.base import TriageScreen
from mailtriage.ui.engine_thread import EngineThread
from mailtriage.ui.gated_app import GatedApp
from mailtriage.ui.keys import KEYS
from mailtriage.ui.label_screen import LabelScreen


class TriageApp(GatedApp):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(
        self, session: Session, watcher: Watcher, keys: Mapping[str, str], title: str = ""
    ) -> None:
        super().__init__(keys)
        self.session, self.watcher = session, watcher
        self.failure: Exception | None = None
        self.reading = Reading()
        self._has_read_all = False  # at least once
        self.engine = EngineThread(
            session,
            lambda: self.call_later(self._show_plan),
            lambda error: self.call_later(self._handle_exception, error),
        )
        setup = session.workspace.setup
        self._home, self._mailboxes = setup.home, tuple(map(str, setup.sources.paths))
        self._memory = recall(self._home)
        # Mail is new only against a visit to the same mailboxes.
        self._newest = self._memory.newest_arrival * (self._memory.mailboxes == self._mailboxes)
        self.sub_title = title or one_line(", ".join(map(_short, setup.sources.paths)))
        self.animation_level = "none"

    def get_default_screen(self) -> Screen[Any]:
        self.label_screen = LabelScreen()
        return self.label_screen

    def key_for(self, action: str) -> str:
        return self.keys[action].split(",")[0]

    @property
    def group_keys(self) -> str:
        return f"{self.key_for('spam_group')} or {self.key_for('ham_group')}"

    def on_mount(self) -> None:
        self.set_keymap(self.keys)
        if self._memory.theme in self.available_themes:
            self.theme = self._memory.theme
        self.theme_changed_signal.subscribe(self, lambda _: remember(self._home, theme=self.theme))
        remember(self._home, mailboxes=self._mailboxes)
        gc.freeze()  # a full collection of all that is loaded would stall a key
        self.engine.start()
        threading.Thread(target=self._follow_indexer, daemon=True).start()

    def on_unmount(self) -> None:
        if self.engine.is_alive():
            self.engine.stop()
        pool = self.session.plan.pool
        if len(pool.rows) and self._has_read_all:
            remember(self._home, newest_arrival=int(pool.received[pool.rows].max()))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Change the colours", self.action_change_theme)
        for action in ("why", "source", "undo", "redo"):
            if callback := getattr(screen, f"action_{action}", None):
                yield SystemCommand(KEYS[action].name, KEYS[action].help, callback)
        for action in ("list", "search", "report", "export", "sweep", "help", "quit"):
            yield SystemCommand(
                KEYS[action].name, KEYS[action].help, getattr(self, f"action_{action}")
            )

    # Screens are imported when first opened, to keep them off the way to the first message.

    def action_list(self, searching: bool = False) -> None:
        from mailtriage.ui.list_screen import ListScreen

        self.push_screen(ListScreen(searching=searching))

    def action_search(self) -> None:
        self.action_list(searching=True)

    def action_report(self) -> None:
        from mailtriage.ui.report_screen import ReportScreen

        self.push_screen(ReportScreen())

    def action_export(self) -> None:
        from mailtriage.ui.export_screen import ExportScreen

        self.push_screen(ExportScreen())

    def action_sweep(self) -> None:
        from mailtriage.ui.sweep_screen import SweepScreen

        self.push_screen(SweepScreen())

    def action_help(self) -> None:
        from mailtriage.ui.help_screen import HelpScreen

        self.push_screen(HelpScreen())

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own crash page prints local variables, and those hold mail."""
        self.failure = self.failure or getattr(error, "error", error)
        self.exit(return_code=1)

    def _follow_indexer(self) -> None:
        for reading in self.watcher.reports():
            self.session.engine.mail_arrived()
            self.reading = reading
            self.engine.wake()
            self.call_later(self._show_reading, reading)

    def _show_reading(self, reading: Reading) -> None:
        self._has_read_all |= reading.done
        if reading.damaged:
            damage = sqlite3.DatabaseError(reading.failure)
            damage.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            self._handle_exception(damage)
        elif reading.failure:
            self.notify(
                reading.failure,
                title="Reading stopped",
                severity="error",
                markup=False,
                timeout=600,
            )
        self._show_plan()

    def _show_plan(self) -> None:
        plan = self.session.plan
        if self._newest and self.reading.done and plan.settled and self.session.engine.is_current:
            new = int((plan.pool.received[plan.pool.rows] > self._newest).sum())
            self._newest = 0
            plural = "s" * (new != 1)
            self.label_screen.greet(
                f"Welcome back. {new or 'No'} new message{plural} since last time."
            )
        if self.screen_stack and isinstance(self.screen, TriageScreen):
            self.screen.show_plan()


def _short(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)
