"""Help, from the keys as they are bound."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from mailtriage.ui.base import BACK, MOVEMENT, TriageScreen, footer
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
        yield footer()

    def on_mount(self) -> None:
        keys = {action: names.replace(",", " ") for action, names in self.triage.keys.items()}
        below = {b.id: b.tooltip or b.description for b in self._bindings_below if b.id in KEYS}
        # The screen's own keys, which are not in the table, by what they do.
        in_footer: dict[str, str] = {}
        hidden: dict[str, str] = {}
        for binding in self._bindings_below:
            words = binding.tooltip or binding.description
            if words and not binding.id and not binding.action.startswith("screen."):
                own = in_footer if binding.show else hidden
                own.setdefault(words, self.app.get_key_display(binding))
        hidden["Open the command palette, and choose a theme"] = "ctrl+p"
        here = [
            *((key, words) for words, key in in_footer.items()),
            *((keys[action], below[action]) for action in KEYS if below.get(action)),
            *((key, words) for words, key in hidden.items()),
        ]
        others = [(keys[action], KEYS[action].help) for action in KEYS if action not in below]
        lines = [*_part("On this screen", here), *_part("On others", others)]
        lines += [*_part("In a search", _SEARCH.items()), ("muted", _ABOUT)]
        self.query_one(Reader).show(lines)

    def action_move(self, way: str) -> None:
        self.query_one(Reader).move(way)


def _part(title: str, rows: Iterable[tuple[str, str]]) -> list[Line]:
    return [("subject", title), *(("", f"{keys:<16} {words}") for keys, words in rows), ("", "")]
