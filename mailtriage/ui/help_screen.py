"""Help, from the keys as they are bound."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, Static

from mailtriage.ui.base import BACK, MOVEMENT, TriageScreen
from mailtriage.ui.keys import KEYS
from mailtriage.ui.reader import Reader

_ABOUT = (
    "Each message is one that the filter is unsure of, so a few labels sort the rest. About one in "
    "ten is a random check. Every label is saved as you press its key, and the mailbox changes "
    "only if you sweep it."
)


class HelpScreen(TriageScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *MOVEMENT,
        *BACK,
        Binding(KEYS["help"].keys, "dismiss", show=False, id="help"),
    ]

    def compose(self) -> ComposeResult:
        yield Static("Keys", classes="bar heading")
        yield Reader("")
        yield Footer(show_command_palette=False, compact=True)

    def on_mount(self) -> None:
        keys = {
            KEYS[action].help: keys.replace(",", " ") for action, keys in self.triage.keys.items()
        }
        keys["Open the command palette, and choose a theme"] = "ctrl+p"
        lines = [("", f"{names:<16}{help}") for help, names in keys.items()]
        self.query_one(Reader).show([*lines, ("", ""), ("muted", _ABOUT)])

    def action_move(self, way: str) -> None:
        self.query_one(Reader).move(way)
