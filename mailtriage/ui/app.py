"""The app: its screens, and what it remembers between runs."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.errors import TriageError
from mailtriage.index.background import BackgroundIndexer
from mailtriage.mail.clean import one_line
from mailtriage.plurals import counted
from mailtriage.store.journal import Journal
from mailtriage.store.settings import load_config, recall, remember
from mailtriage.sweep.other_stores import Way
from mailtriage.ui.advice import way_for
from mailtriage.ui.base import TriageScreen
from mailtriage.ui.core_app import CoreApp
from mailtriage.ui.greeting import greeting, moves_learned
from mailtriage.ui.keys import KEYS
from mailtriage.ui.label_screen import LabelScreen

if TYPE_CHECKING:
    from mailtriage.imap.login import Login


class TriageApp(CoreApp):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", show=False, priority=True),
        # Without priority, as a text box needs the key.
        Binding(KEYS["help"].keys, "help", "Help", tooltip=KEYS["help"].help, id="help"),
    ]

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
        self._is_to_greet = bool(core.snapshot.new_since)
        self._last_entry = core.snapshot.decisions.seq  # that the person has been told of
        self._login: Login | None = None  # so that the password is asked for once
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
        if self.snapshot.new_since and any(Journal(self.core.storage.store).swept_accounts()):
            self.apply(events.ServerSwept())

    def on_unmount(self) -> None:
        pool = self.snapshot.pool
        if len(pool.rows) and self._has_read_all:
            # One date in the future must not keep all later mail from being new.
            newest = min(int(pool.received[pool.rows].max()), int(time.time()))
            remember(self._home, newest_arrival=newest, last_entry=self.snapshot.decisions.seq)

    def on_snapshot_changed(self) -> None:
        now = self.snapshot
        self._has_read_all |= now.reading.done
        if self._is_to_greet and now.reading.done and now.is_settled:
            self._is_to_greet = False
            self.label_screen.greet(greeting(now, self._memory.last_entry))
        elif not self._is_to_greet and (moved := moves_learned(now, self._last_entry)):
            self.label_screen.say(f"Learned from {counted(moved, 'move')} in your mail program.")
        self._last_entry = now.decisions.seq
        if self.screen_stack and isinstance(self.screen, TriageScreen):
            self.screen.show_snapshot()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Change the colours", self.action_change_theme)
        for action in ("why", "source", "targets", "undo", "redo"):
            if callback := getattr(screen, f"action_{action}", None):
                yield SystemCommand(KEYS[action].name, KEYS[action].help, callback)
        for action in "senders list search report export sweep caution help quit".split():
            yield SystemCommand(
                KEYS[action].name, KEYS[action].help, getattr(self, f"action_{action}")
            )

    # Screens are imported when first opened, to keep them off the way to the first message.

    def action_list(self, searching: bool = False) -> None:
        from mailtriage.ui.list_screen import ListScreen

        self.push_screen(ListScreen(searching=searching))

    def action_senders(self) -> None:
        from mailtriage.ui.senders_screen import SendersScreen

        self.push_screen(SendersScreen())

    def action_search(self) -> None:
        self.action_list(searching=True)

    def action_report(self) -> None:
        from mailtriage.ui.report_screen import ReportScreen

        self.push_screen(ReportScreen())

    def action_export(self, of_rules: bool = False) -> None:
        from mailtriage.ui.export_screen import ExportScreen

        self.push_screen(ExportScreen(of_rules=of_rules))

    def action_sweep(self) -> None:
        from mailtriage.ui.sweep_screen import SweepScreen

        if self._login or way_for(self.snapshot.setup) is not Way.SERVER:
            self.push_screen(SweepScreen(self._login))
            return
        from mailtriage.ui.account_screen import AccountScreen

        def go_on(login: "Login | None") -> None:
            if login:
                # Not kept if there are accounts to choose from, or its token may expire.
                self._login = login if len(known) < 2 and not login.server.command else None
                self.push_screen(SweepScreen(login))

        try:
            known = [*load_config(self._home).accounts.values()]
        except TriageError as error:
            self.notify(str(error), severity="error", markup=False, timeout=15)
        else:
            self.push_screen(AccountScreen(known), go_on)

    def action_caution(self) -> None:
        from mailtriage.ui.caution_screen import CautionScreen

        self.push_screen(CautionScreen())

    def action_help(self) -> None:
        from mailtriage.ui.help_screen import HelpScreen

        active = self.screen.active_bindings.values()
        self.push_screen(HelpScreen(b for node, b, *_ in active if b.id or node is self.screen))


def _short(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)
