"""Help, from the keys as they are bound."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, Static

from mailtriage.ui.base import BACK, MOVEMENT, TriageScreen
from mailtriage.ui.keys import KEYS
from mailtriage.ui.reader import Line, Reader

_ABOUT = (
    "Each message is one that the filter is unsure of, so a few labels sort the rest. About one in "
    "ten is a random check. Every label and rule is saved as you press its key, and the mailbox "
    "changes only if you sweep it."
)
_SEARCH = {
    'word "a phrase"': "Whole words, anywhere. word* matches their start",
    "from: to:": "Also subject: and list:",
    "folder: label:": "A folder, or one of Gmail's labels",
    "is:": "spam, ham, unsure, unread, flagged, new, labelled, ruled",
    "before: after:": "A date: 2026-03-31, 2026-03 or 2026",
    "-a  a OR b  ( )": "Without, either, and groups",
}


class HelpScreen(TriageScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *MOVEMENT,
        *BACK,
        Binding(KEYS["help"].keys, "dismiss", show=False, id="help"),
    ]

    def __init__(self, bindings: Iterable[Binding]) -> None:
        """With those of the screen that it was opened from."""
        super().__init__()
        self._bindings_below = list(bindings)

    def compose(self) -> ComposeResult:
        yield Static("Keys", classes="bar heading")
        yield Reader()
        yield Footer(show_command_palette=False, compact=True)

    def on_mount(self) -> None:
        here: dict[str, list[str]] = {}
        for binding in self._bindings_below:
            if words := binding.tooltip or binding.description:
                here.setdefault(words, []).append(self.app.get_key_display(binding))
        bound = {binding.id for binding in self._bindings_below}
        keys = {
            KEYS[action].help: keys.replace(",", " ") for action, keys in self.triage.keys.items()
        }
        others = {KEYS[a].help: keys[KEYS[a].help] for a in KEYS if a not in bound}
        order = {words: place for place, words in enumerate(keys)}
        lines = [
            *_part(
                "On this screen",
                [
                    (keys.get(w) or " ".join(here[w]), w)
                    for w in sorted(here, key=lambda w: order.get(w, -1))
                ],
            ),
            *_part("On others", [(names, words) for words, names in others.items()]),
            *_part("In a search", _SEARCH.items()),
        ]
        self.query_one(Reader).show([*lines, ("muted", _ABOUT)])

    def action_move(self, way: str) -> None:
        self.query_one(Reader).move(way)


def _part(title: str, rows: Iterable[tuple[str, str]]) -> list[Line]:
    return [("subject", title), *(("", f"{keys:<16} {words}") for keys, words in rows), ("", "")]
