"""Export, from the app."""

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Checkbox, Footer, Input, RadioButton, RadioSet, Static

from mailtriage.actions.export import export
from mailtriage.actions.formats import STREAMS
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.mail.clean import clean
from mailtriage.sweep.other_stores import Way
from mailtriage.ui.advice import way_for
from mailtriage.ui.base import TriageScreen

_FORMATS = {
    "mbox": "spam and ham apart, for sa-learn and bogofilter",
    "maildir": "spam and ham apart, one file a message",
    "trec": "a research corpus, in arrival order",
    "jsonl": "one JSON object a message, with its text",
    "csv": "the same, for a spreadsheet",
    "notmuch": "tags, for notmuch tag --batch",
}


class ExportScreen(TriageScreen[None]):
    AUTO_FOCUS = "RadioSet"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "export", "Export"),
        Binding("tab", "app.focus_next", "Next field"),
        Binding("escape", "dismiss", "Back"),
    ]

    def compose(self) -> ComposeResult:
        now = self.triage.snapshot
        # Where no sweep is possible, this is the step that follows done.
        way = way_for(now.setup.sources) if now.is_done else Way.SWEEP
        first = "notmuch" if way is Way.TAG else "mbox"
        yield Static("Export the labelled mail", classes="bar heading")
        with VerticalScroll(id="page", can_focus=False):
            yield Static("Format", classes="label")
            with RadioSet(compact=True):
                for name, about in _FORMATS.items():
                    yield RadioButton(f"{name:<8} {about}", name == first, name=name, compact=True)
            yield Checkbox(
                "Add the other messages, with the filter's verdicts",
                way is not Way.SWEEP,
                compact=True,
            )
            yield Static("A new file or folder (enter exports)", classes="label")
            yield Input(_suggestion(first), compact=True)
            yield Static(id="outcome")
        yield Footer(show_command_palette=False, compact=True)

    def on_mount(self) -> None:
        self.call_after_refresh(self.on_checkbox_changed)

    @property
    def format(self) -> str:
        return list(_FORMATS)[self.query_one(RadioSet).pressed_index]

    def on_radio_set_changed(self) -> None:
        box = self.query_one(Input)
        if box.value in map(_suggestion, _FORMATS):
            box.value = _suggestion(self.format)
        self.on_checkbox_changed()

    def on_checkbox_changed(self) -> None:
        """In words, as the buttons differ only in colour."""
        what = "all mail" if self.query_one(Checkbox).value else "the labelled mail only"
        self._say(f"This will write {what}, as {self.format}.")

    def on_input_submitted(self) -> None:
        self.action_export()

    def action_export(self) -> None:
        format, everything = self.format, self.query_one(Checkbox).value
        path = Path(self.query_one(Input).value.strip() or _suggestion(format))
        self._say("Exporting… Going back cancels it.")

        def on_progress(done: int, total: int) -> None:
            self.tell(self._say, f"Exporting {done:,} of {total:,}… Going back cancels it.")

        def write(setup: Setup) -> None:
            with Core(setup.rediscovered()) as core:
                read_mail(core, lambda read, found: self.check_wanted())
                tally = export(core, format, path, everything=everything, on_progress=on_progress)
            where = f"Written to {path.expanduser().absolute()}"
            self.tell(self._say, "\n".join([tally.sentence(), where, *tally.notes[:10]]))

        self.in_background(write)

    def show_problem(self, text: str) -> None:
        self._say(f"Not exported. {text}")

    def _say(self, words: str) -> None:
        self.query_one("#outcome", Static).update(Content(clean(words)))


def _suggestion(format: str) -> str:
    return f"~/mailtriage-export{'.' if format in STREAMS else '-'}{format}"
