"""One message, as every screen shows it: its text or source, and the reasons for its verdict."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Vertical

from mailtriage.core.browser import Browser
from mailtriage.core.questions import Question
from mailtriage.core.who_wins import rule_for
from mailtriage.ui.message_text import KeyNames, heading
from mailtriage.ui.paragraphs import Paragraph
from mailtriage.ui.reader import Line, Reader
from mailtriage.ui.why import WhyPanel

NO_VERDICT = "There is no verdict yet: the filter needs one spam and one ham."


class MessagePane(Vertical):
    def __init__(self, browser: Browser, keys: KeyNames) -> None:
        super().__init__()
        self.reader, self.why = Reader(), WhyPanel()
        self.question: Question | None = None
        self.mode = ""  # or "source", "targets" or "why"
        self._browser, self._keys = browser, keys
        self._above: Sequence[Paragraph] = ()

    def compose(self) -> ComposeResult:
        yield from (self.reader, self.why)

    @property
    def lacks_reasons(self) -> bool:
        return self.mode == "why" and self.question is not None and not self.why.display

    def show(self, question: Question, above: Sequence[Paragraph] = ()) -> None:
        self.question, self._above = question, above
        reasons = self._browser.reasons(question) if self.mode == "why" else None
        self._show_why(bool(reasons))
        rule = rule_for(question.sender, self._browser.snapshot.decisions.rules)
        top = [*(() if self.mode else above), *heading(question, rule, self._keys)]
        self.reader.show_message(
            question, top, self.mode, self.why.show(reasons) if reasons else None
        )

    def show_lines(self, lines: Sequence[Line]) -> None:
        self.question = None
        self._show_why(False)
        self.reader.show(lines)

    def toggle(self, mode: str) -> None:
        self.mode = "" if self.mode == mode else mode
        if (question := self.question) and mode == "targets":
            self.reader.keep_place(lambda: self.show(question, self._above))
        elif question:
            self.show(question, self._above)

    def _show_why(self, shown: bool) -> None:
        if self.why.display != shown:
            self.why.display = shown
