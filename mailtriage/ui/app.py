"""The app: its screens, and what it remembers between runs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from mailtriage.core.core import Core
from mailtriage.index.background import BackgroundIndexer
from mailtriage.mail.clean import one_line
from mailtriage.plurals import counted
from mailtriage.store.settings import recall, remember
from mailtriage.ui.base import TriageScreen
from mailtriage.ui.core_app import CoreApp
from mailtriage.ui.keys import KEYS
from mailtriage.ui.label_screen import LabelScreen


class TriageApp(CoreApp):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(
        self,
        core: Core,
        indexer: BackgroundIndexer,
        keys: Mapping[str, str],
        title: str = "",
        seed: int | None = None,
    ) -> None:
        super().__init__(core, indexer, keys, seed)
        setup = core.snapshot.setup
        self._home, self._mailboxes = setup.home, tuple(map(str, setup.sources.paths))
        self._memory = recall(self._home)
        # Mail is new only against a visit to the same mailboxes.
        is_return = self._memory.mailboxes == self._mailboxes
        self._newest_last_time = self._memory.newest_arrival if is_return else 0
        self._has_read_all = False  # at least once
        self.sub_title = title or one_line(", ".join(map(_short, setup.sources.paths)))
        self.animation_level = "none"

    def get_default_screen(self) -> Screen[Any]:
        self.label_screen = LabelScreen()
        return self.label_screen

    def on_mount(self) -> None:
        self.set_keymap(self.keys)
        if self._memory.theme in self.available_themes:
            self.theme = self._memory.theme
        self.theme_changed_signal.subscribe(self, lambda _: remember(self._home, theme=self.theme))
        remember(self._home, mailboxes=self._mailboxes)

    def on_unmount(self) -> None:
        pool = self.snapshot.pool
        if len(pool.rows) and self._has_read_all:
            remember(self._home, newest_arrival=int(pool.received[pool.rows].max()))

    def on_snapshot_changed(self) -> None:
        now = self.snapshot
        self._has_read_all |= now.reading.done
        if self._newest_last_time and now.reading.done and now.is_settled:
            new = int((now.pool.received[now.pool.rows] > self._newest_last_time).sum())
            self._newest_last_time = 0
            count = counted(new, "new message") if new else "No new messages"
            self.label_screen.greet(f"Welcome back. {count} since last time.")
        if self.screen_stack and isinstance(self.screen, TriageScreen):
            self.screen.show_snapshot()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Change the colours", self.action_change_theme)
        for action in ("why", "source", "targets", "undo", "redo"):
            if callback := getattr(screen, f"action_{action}", None):
                yield SystemCommand(KEYS[action].name, KEYS[action].help, callback)
        for action in ("list", "search", "report", "export", "sweep", "caution", "help", "quit"):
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

    def action_caution(self) -> None:
        from mailtriage.ui.caution_screen import CautionScreen

        self.push_screen(CautionScreen())

    def action_help(self) -> None:
        from mailtriage.ui.help_screen import HelpScreen

        self.push_screen(HelpScreen())


def _short(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)
