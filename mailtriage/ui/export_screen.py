"""Export, from the app."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Input, RadioSet, Static

from mailtriage.actions.destination import appearing_whole
from mailtriage.actions.export import Form, export, what_will_be_replaced
from mailtriage.actions.formats import STREAMS
from mailtriage.actions.rule_formats import RULE_FORMATS
from mailtriage.actions.selection import Selection, Wanted, owner_of, select
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.query import parse_query
from mailtriage.core.setup import Setup
from mailtriage.core.snapshot import Snapshot
from mailtriage.errors import TriageError
from mailtriage.mail.clean import clean
from mailtriage.plurals import counted
from mailtriage.progress import OnStep
from mailtriage.redact.owner import Owner
from mailtriage.sweep.other_stores import Way
from mailtriage.typed_path import typed_path
from mailtriage.ui.advice import way_for
from mailtriage.ui.asking import ConfirmScreen
from mailtriage.ui.base import TriageScreen, footer
from mailtriage.ui.choices import Choice, Choices, TickBox

NOTES_SHOWN = 10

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
        self._first = _first_format(now, way, of_rules=of_rules)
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
        yield footer()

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
        try:
            path = typed_path(self.path_box.value.strip() or _suggestion(self.format))
            if self.format in RULE_FORMATS:
                self._export_rules(path)
                return
            text = self.query_box.value.strip()
            query = parse_query(text) if text else None
        except TriageError as error:
            self.show_problem(str(error))
            return
        wanted = Wanted(self.everything.value, only_open=True, query=query)
        if self.redacting.display and self.redacting.value:
            self._find_owner(wanted, path)
        else:
            self._export_mail(wanted, Form(self.format), path)

    def _find_owner(self, wanted: Wanted, path: Path) -> None:
        def find(core: Core, on_step: OnStep) -> None:
            owner = owner_of(core, _read_and_select(core, wanted, on_step), ())
            self.tell(self._confirm, owner, wanted, path)

        self._start(find)

    def _confirm(self, owner: Owner, wanted: Wanted, path: Path) -> None:
        def go_on(yes: bool | None) -> None:
            if yes:
                self._export_mail(wanted, Form(self.format, owner), path)

        self.on_checkbox_changed()
        question = clean("\n".join([*what_will_be_replaced(owner), _ASKING]))
        self.app.push_screen(ConfirmScreen(question, wide=True), go_on)

    def _export_mail(self, wanted: Wanted, form: Form, path: Path) -> None:
        def write(core: Core, on_step: OnStep) -> None:
            contents = export(core, _read_and_select(core, wanted, on_step), form, path, on_step)
            self.tell(self._show_written, contents.sentence(), path, contents.notes)

        self._start(write)

    def _export_rules(self, path: Path) -> None:
        format = self.format

        def write(core: Core, _: OnStep) -> None:
            now = core.snapshot
            exported = RULE_FORMATS[format](now.decisions.rules, "Junk", core.storage.index)
            with appearing_whole(path, now.setup.sources) as unfinished:
                unfinished.write_bytes(exported.text.encode())
            self.tell(self._show_written, _HOW_TO_USE[format], path, exported.notes)

        self._start(write)

    def _start(self, job: Callable[[Core, OnStep], None]) -> None:
        def run(setup: Setup) -> None:
            with Core(setup.rediscovered()) as core:
                job(core, self.steps(self._show_step, "Exporting"))

        self._show_step("Exporting…")
        self.in_background(run)

    def _show_written(self, first_line: str, path: Path, notes: Sequence[str]) -> None:
        self._say("\n".join([first_line, f"Written to {path.absolute()}", *notes[:NOTES_SHOWN]]))

    def _show_step(self, words: str) -> None:
        self._say(f"{words} Going back cancels it.")

    def show_problem(self, text: str) -> None:
        self._say(f"Not exported. {text}")

    def _say(self, words: str) -> None:
        self.query_one("#outcome", Static).update(Content(clean(words)))


def _first_format(now: Snapshot, way: Way, *, of_rules: bool) -> str:
    if way is Way.TAG:
        return "notmuch"
    if of_rules or (now.decisions.rules.in_force and not now.filter):
        return "gmail" if any(group.gmail_labels for group in now.pool.groups) else "sieve"
    return "mbox"


def _read_and_select(core: Core, wanted: Wanted, on_step: OnStep) -> Selection:
    read_mail(core, partial(on_step, "Reading"))
    return select(core, wanted, on_step)


def _suggestion(format: str) -> str:
    if format in RULE_FORMATS:
        return f"~/mailtriage-rules.{'xml' if format == 'gmail' else format}"
    return f"~/mailtriage-export{'.' if format in STREAMS else '-'}{format}"
