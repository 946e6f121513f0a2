"""The first run: choose a mailbox, or the demo."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.suggester import Suggester
from textual.widgets import DirectoryTree, Footer, Input, OptionList, Static

from mailtriage.errors import TriageError, explain
from mailtriage.mail.clean import one_line
from mailtriage.mail.sources import discover
from mailtriage.mail.usual_places import usual_mailboxes
from mailtriage.typed_path import typed_path
from mailtriage.ui.terminal_app import TerminalApp

DEMO = Path()


class _Files(DirectoryTree):
    ICON_NODE, ICON_NODE_EXPANDED, ICON_FILE = "▸ ", "▾ ", "  "

    def process_label(self, label: str | Text) -> Text:
        return Text(one_line(str(label)), Style())

    def filter_paths(self, paths: Iterable[Path]) -> Iterable[Path]:
        return [path for path in paths if not path.name.startswith(".")]


class _Paths(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        """As far as the names that go on from what was typed agree."""
        folder, slash, start = value.rpartition("/")
        with suppress(OSError, TriageError, ValueError):
            names = [
                f"{path.name}/" if path.is_dir() else path.name
                for path in typed_path(folder + slash).iterdir()
                if path.name.startswith(start) and (start or not path.name.startswith("."))
            ]
            shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
            if (agreed := "".join(letters[0] for letters in shared)).isprintable():
                return folder + slash + (agreed or start)
        return None


class _PathBox(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", "Complete")]

    def action_complete(self) -> None:
        if self.cursor_at_end and len(self._suggestion) > len(self.value):
            self.action_cursor_right()
        elif not self.value:
            self.screen.focus_next()


class WelcomeApp(TerminalApp[Path]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "focus_next", "Next box"),
        Binding("o", "open", "Open the highlighted file or folder"),
        Binding("q,ctrl+c", "quit", "Quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.places = [DEMO]

    def compose(self) -> ComposeResult:
        yield Static("Welcome to mailtriage. Which mail shall we sort?", classes="bar heading")
        found = OptionList("Try the demo: an invented mailbox, and nothing is kept", id="found")
        files, typed = _Files(Path.home()), _PathBox(placeholder="~/Maildir", suggester=_Paths())
        found.border_title, files.border_title = (
            "Found here (enter opens)",
            "Or pick a file or folder",
        )
        typed.border_title = "Or type a path (tab completes)"
        yield from (found, files, typed)
        yield Static("Mail is only read, and never leaves this machine.", id="caption")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._search()

    @work(thread=True)
    def _search(self) -> None:
        self.call_later(self._offer, usual_mailboxes())

    def _offer(self, found: dict[Path, str]) -> None:
        self.places += found
        options = (Content(one_line(f"{kind}: {path}")) for path, kind in found.items())
        self.query_one(OptionList).add_options(options).highlighted = 1 if found else 0

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.exit(self.places[event.option_index])

    def on_directory_tree_file_selected(self, event: DirectoryTree.FileSelected) -> None:
        self._open(event.path)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self._open(event.value.strip())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or isinstance(self.focused, _Files)

    def action_open(self) -> None:
        if (node := self.query_one(_Files).cursor_node) and node.data:
            self._open(node.data.path)

    def _open(self, path: Path | str) -> None:
        try:
            self.exit(discover([typed_path(path)]).paths[0])
        except TriageError as error:
            self.query_one("#caption", Static).update(Content(explain(error)))
