"""Export, from the app."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Footer, Input, RadioSet, Static

from mailtriage.actions.destination import appearing_whole
from mailtriage.actions.export import Form, export, what_will_be_replaced
from mailtriage.actions.formats import STREAMS
from mailtriage.actions.rule_formats import RULE_FORMATS
from mailtriage.actions.selection import Wanted, owner_of, select
from mailtriage.actions.typed import typed_path
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.query import parse_query
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.mail.clean import clean
from mailtriage.plurals import counted
from mailtriage.redact.owner import Owner
from mailtriage.sweep.other_stores import Way
from mailtriage.ui.advice import way_for
from mailtriage.ui.asking import ConfirmScreen
from mailtriage.ui.base import TriageScreen
from mailtriage.ui.choices import Choice, Choices, TickBox

_FORMATS = {
    "mbox": "spam and ham apart, for sa-learn and bogofilter",
    "maildir": "spam and ham apart, one file a message",
    "trec": "a research corpus, in arrival order",
    "jsonl": "one JSON object a message, with its text",
    "csv": "the same, for a spreadsheet",
    "notmuch": "tags, for notmuch tag --batch",
    "sieve": "your rules, as a script for a mail server",
    "gmail": "your rules, as filters for Gmail",
}
_ASKING = "To add a name, use `mailtriage export --redact --me NAME`. Export now?"
_HOW_TO_USE = {
    "sieve": "Add it to the Sieve script on your mail server.",
    "gmail": "In Gmail's settings, open Filters and Blocked Addresses, then Import filters.",
}


class ExportScreen(TriageScreen[None]):
    AUTO_FOCUS = "RadioSet"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "export", "Export"),
        Binding("tab", "app.focus_next", "Next field"),
        Binding("escape", "dismiss", "Back"),
    ]

    def __init__(self, *, of_rules: bool) -> None:
        super().__init__()
        now = self.triage.snapshot
        # Where no sweep is possible, this is the step that follows done.
        way = way_for(now.setup) if now.is_done or of_rules else Way.SWEEP
        self._first = "notmuch" if way is Way.TAG else "mbox"
        if way is not Way.TAG and (of_rules or (now.decisions.rules.in_force and not now.filter)):
            self._first = "gmail" if any(g.gmail_labels for g in now.pool.groups) else "sieve"
        self.everything = TickBox(
            "Add the other messages, with the filter's verdicts", way is not Way.SWEEP, compact=True
        )
        self.redacting = TickBox("Replace personal details, to share it", id="redact", compact=True)
        self.query_box = Input(placeholder="Only what matches a search (optional)", compact=True)
        self.path_box = Input(_suggestion(self._first), compact=True)

    def compose(self) -> ComposeResult:
        yield Static("Export the labelled mail, or the rules", classes="bar heading")
        with VerticalScroll(id="page", can_focus=False):
            yield Static("Format", classes="label")
            with Choices(compact=True):
                for name, about in _FORMATS.items():
                    yield Choice(f"{name:<8} {about}", name == self._first, compact=True)
            yield from (self.everything, self.redacting, self.query_box)
            yield Static("A new file or folder (enter exports)", classes="label")
            yield from (self.path_box, Static(id="outcome"))
        yield Footer(show_command_palette=False, compact=True)

    def on_mount(self) -> None:
        self.call_after_refresh(self.on_radio_set_changed)

    @property
    def format(self) -> str:
        return list(_FORMATS)[self.query_one(RadioSet).pressed_index]

    def on_radio_set_changed(self) -> None:
        if self.path_box.value in map(_suggestion, _FORMATS):
            self.path_box.value = _suggestion(self.format)
        self.everything.display = self.query_box.display = self.format not in RULE_FORMATS
        self.redacting.display = self.format not in (*RULE_FORMATS, "notmuch")
        self.on_checkbox_changed()

    def on_checkbox_changed(self) -> None:
        what = "all mail" if self.everything.value else "the mail that has a label or a rule"
        if self.format in RULE_FORMATS:
            what = counted(len(self.triage.snapshot.decisions.rules.in_force), "rule")
        self._say(f"This will write {what}, as {self.format}.")

    def on_input_submitted(self) -> None:
        self.action_export()

    def action_export(self) -> None:
        self._export(None)

    def _confirm(self, owner: Owner) -> None:
        self.on_checkbox_changed()
        question = ConfirmScreen(
            clean("\n".join([*what_will_be_replaced(owner), _ASKING])), wide=True
        )
        self.app.push_screen(question, lambda yes: self._export(owner) if yes else None)

    def _export(self, owner: Owner | None) -> None:
        """A redacted export stops to ask, and then comes here again with its owner."""
        is_to_ask = self.redacting.display and self.redacting.value and not owner
        format, everything, text = self.format, self.everything.value, self.query_box.value.strip()
        try:
            path = typed_path(self.path_box.value.strip() or _suggestion(format))
        except TriageError as error:
            self.show_problem(str(error))
            return
        on_step = self.steps(self._show_step, "Exporting")
        self._show_step("Exporting…")

        def write_mail(core: Core) -> list[str]:
            query = parse_query(text) if text else None
            read_mail(core, partial(on_step, "Reading"))
            selection = select(core, Wanted(everything, True, query), on_step)
            if is_to_ask:
                self.tell(self._confirm, owner_of(core, selection, ()))
                return []
            tally = export(core, selection, Form(format, owner), path, on_step)
            return [tally.sentence(), *tally.notes[:10]]

        def write_rules(core: Core) -> list[str]:
            now = core.snapshot
            exported = RULE_FORMATS[format](now.decisions.rules, "Junk", core.storage.index)
            with appearing_whole(path, now.setup.sources) as unfinished:
                unfinished.write_bytes(exported.text.encode())
            return [_HOW_TO_USE[format], *exported.notes[:10]]

        def write(setup: Setup) -> None:
            with Core(setup.rediscovered()) as core:
                lines = (write_rules if format in RULE_FORMATS else write_mail)(core)
            if lines:
                written = f"Written to {path.absolute()}"
                self.tell(self._say, "\n".join([lines[0], written, *lines[1:]]))

        self.in_background(write)

    def _show_step(self, words: str) -> None:
        self._say(f"{words} Going back cancels it.")

    def show_problem(self, text: str) -> None:
        self._say(f"Not exported. {text}")

    def _say(self, words: str) -> None:
        self.query_one("#outcome", Static).update(Content(clean(words)))


def _suggestion(format: str) -> str:
    if format in RULE_FORMATS:
        return f"~/mailtriage-rules.{'xml' if format == 'gmail' else format}"
    return f"~/mailtriage-export{'.' if format in STREAMS else '-'}{format}"
