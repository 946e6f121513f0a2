"""The main screen: one message, one key."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.content import Content

from mailtriage.core import events
from mailtriage.core.browser import Browser
from mailtriage.core.questions import Question
from mailtriage.core.setup import Setup
from mailtriage.core.storage import Storage
from mailtriage.store.entries import Label
from mailtriage.store.rules import Rule
from mailtriage.sweep.move_labels import answer_held, answer_sentence, held_lines, held_sentence
from mailtriage.ui import progress
from mailtriage.ui.advice import advice
from mailtriage.ui.base import MOVEMENT, Caption, bind, footer
from mailtriage.ui.label_text import sidebar, why_asked, why_no_message
from mailtriage.ui.message_pane import NO_VERDICT, MessagePane
from mailtriage.ui.message_text import LINK_MARK
from mailtriage.ui.stepping_screen import SteppingScreen


class LabelScreen(SteppingScreen):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (125, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *bind("spam", "ham", "skip", "undo", "why"),
        *bind("source", "targets", "spam_group", "ham_group", "moves", show=False),
        *bind("senders", "list", "report", "help", "quit", on="app."),
        *bind("search", "export", "sweep", "caution", on="app.", show=False),
        *MOVEMENT,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.shown: Question | None = None
        self.browser = Browser(self.triage.core)
        self.pane = MessagePane(self.browser, self.triage.key_names)
        self.reader = self.pane.reader
        self._last = Content("")
        self._subjects: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        names = "title", "counts", "advice", "last", "outlook", "activity", "side"
        self.texts = {name: Caption(id=name) for name in names}
        with Horizontal(classes="bar"):
            yield from (self.texts["title"], self.texts["counts"])
        with Horizontal(id="middle"):
            yield from (self.pane, self.texts["side"])
        yield from (self.texts["advice"], self.texts["last"])
        with Horizontal(classes="status"):
            yield from (self.texts["outlook"], self.texts["activity"])
        yield footer()

    def on_mount(self) -> None:
        self.texts["title"].put(Content.assemble(("mailtriage  ", "bold"), self.triage.sub_title))
        self.texts["side"].border_title = "Progress"
        self.show_snapshot()

    def on_screen_resume(self) -> None:
        self.show_snapshot()

    def on_resize(self) -> None:
        self.call_after_refresh(self.show_snapshot)

    def say(self, text: str | Content) -> None:
        self._last = Content(text) if isinstance(text, str) else text
        self._show_next()
        self._show_progress()

    def greet(self, text: str) -> None:
        self._last = self._last or Content(text)

    def show_snapshot(self) -> None:
        self._show_next()
        self._show_progress()
        if self.has_class("-wide"):  # not with a key: the refiner's results follow at once
            self.texts["side"].put(sidebar(self.triage.snapshot, self._subject_of))

    def _show_next(self) -> None:
        question = self.triage.snapshot.question
        if question is not self.shown or not question:
            self.shown, self.pane.mode = question, ""
            self._show_message()

    def action_spam(self) -> None:
        self._press(Label.SPAM)

    def action_ham(self) -> None:
        self._press(Label.HAM)

    def action_skip(self) -> None:
        self._press(None)

    def action_spam_group(self) -> None:
        self._show_lookalikes(Label.SPAM)

    def action_ham_group(self) -> None:
        self._show_lookalikes(Label.HAM)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "moves" and not self.triage.snapshot.held_moves:
            return False
        return super().check_action(action, parameters)

    def action_moves(self) -> None:
        from mailtriage.ui.asking import ConfirmScreen

        now = self.triage.snapshot

        def answer(setup: Setup, learn: bool) -> None:
            with Storage(setup.home) as storage:
                learned = answer_held(storage, now.pool, learn=learn)
            self.tell(self._show_answer, learned)

        def decide(learn: bool | None) -> None:
            if learn is not None:
                self.in_background(lambda setup: answer(setup, learn))

        def ask(lines: list[str]) -> None:
            question = f"{held_sentence(now.held_moves)} Should those moves count as your labels?"
            self.app.push_screen(
                ConfirmScreen("\n".join([question, "", *lines]), wide=True), decide
            )

        def name_them(setup: Setup) -> None:
            with Storage(setup.home) as storage:
                self.tell(ask, held_lines(storage))

        self.in_background(name_them)

    def _show_answer(self, learned: int) -> None:
        self.triage.apply(events.MovesFollowed({}))
        self.say(answer_sentence(learned))

    def action_move(self, way: str) -> None:
        self.reader.move(way)

    def action_source(self) -> None:
        self._toggle("source")

    def action_targets(self) -> None:
        self._toggle("targets")

    def action_why(self) -> None:
        self._toggle("why")

    def after_rules(self, rules: Sequence[Rule]) -> None:
        shown = self.shown
        super().after_rules(rules)
        if shown and shown is self.shown:
            why = "fails DMARC" if shown.sender.fails_dmarc else "has a label of its own"
            self.say(Content.assemble(f"This one {why}, so it is not covered. ", self._last))

    def _press(self, label: Label | None) -> None:
        if self.was_seen() and self._label(self.shown, label, []):
            self.triage.take_back = self.take_step_back

    def _label(self, question: Question | None, label: Label | None, lookalikes: list[str]) -> bool:
        app = self.triage
        if not question or question is not app.snapshot.question:
            return False
        app.refiner.hold()
        if not self.save(events.Labelled(question, label, lookalikes)):
            return False
        self._subjects[question.id] = question.view.subject
        self.say(progress.step_line(app.snapshot.last_step, question.view.subject))
        self.call_after_refresh(app.refiner.release)
        return True

    def _show_lookalikes(self, label: Label) -> None:
        from mailtriage.ui.group_screen import GroupScreen

        question = self.shown
        if not self.was_seen() or not question:
            return
        rows = self.browser.lookalikes(question.id).tolist()
        if not rows:
            self.say(f"It has no look-alikes left. {self.triage.key_for(label)} labels it alone.")
            return

        def decide(kept: list[int] | None) -> None:
            if kept is not None:
                self._label(question, label, self.browser.ids_of(kept))

        (lead,) = self.browser.rows_of([question.id]).tolist()
        self.app.push_screen(GroupScreen(lead, rows, label), decide)

    def _toggle(self, mode: str) -> None:
        self.pane.toggle(mode)
        self._show_border()
        if self.pane.lacks_reasons:
            self.say(NO_VERDICT)

    def _show_message(self) -> None:
        if self.shown:
            self.pane.show(self.shown)
        else:
            self.pane.show_lines(why_no_message(self.triage.snapshot, self.triage.key_for))
        self._show_border()

    def _show_border(self) -> None:
        question = self.shown
        title = why_asked(question, self.triage.snapshot) if question else ""
        if (self.reader.border_title or "") != title:
            self.reader.border_title = title
        hint = ""
        if question and not self.pane.mode and any(question.view.body.links()):
            hint = f"{self.triage.key_for('targets')} shows where {LINK_MARK} leads"
        if (self.reader.border_subtitle or "") != hint:
            self.reader.border_subtitle = Content(hint)

    def _show_progress(self) -> None:
        now, texts = self.triage.snapshot, self.texts
        texts["advice"].put(advice(now, self.triage.key_for))
        texts["counts"].put(Content(progress.counts(now)))
        texts["last"].put(self._last)
        texts["activity"].put(Content(progress.activity(now)))
        curve = "" if self.has_class("-wide") else progress.plot(progress.history(now), 16)
        outlook = Content.assemble(progress.outlook(now), "  ", (curve, "$text-primary"))
        texts["outlook"].put(outlook)

    def _subject_of(self, id: str) -> str:
        if id not in self._subjects:
            self._subjects[id] = self.browser.subject_of(id)
        return self._subjects[id]
