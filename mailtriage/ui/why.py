"""The panel that gives the verdict and its reasons."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from mailtriage.core.browser import Reasons
from mailtriage.learn.clues import Clue
from mailtriage.learn.features import BODY, HEAD
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.clean import one_line
from mailtriage.ui.progress import mark

LISTED = 6
HIGHLIGHTED = 8  # words each way


class WhyPanel(Horizontal):
    def compose(self) -> ComposeResult:
        yield from (Static(id=name) for name in ("for-spam", "for-ham", "similar"))

    def show(self, reasons: Reasons) -> dict[str, str]:
        """Gives the words to highlight in the message."""
        judged = reasons.judged
        leaning = f", leaning to {judged.likelier}" if reasons.verdict is Verdict.UNSURE else ""
        self.border_title = f"The filter says {reasons.verdict}{leaning}: score {judged.score:.2f}"
        self.border_subtitle = "0 is ham, 1 is spam · @ marks a header"
        named = [clue for clue in reasons.clues if clue.text]
        sides = {
            "spam": [clue for clue in reversed(named) if clue.push > 0],
            "ham": [clue for clue in named if clue.push < 0],
        }
        self._fill(
            "for-spam", ("Toward spam", "bold underline $text-error"), [*map(_line, sides["spam"])]
        )
        self._fill(
            "for-ham", ("Toward ham", "bold italic $text-success"), [*map(_line, sides["ham"])]
        )
        similar = [
            Content.assemble(f"{cosine:.0%} ", mark(label), " ", summary.subject)
            for cosine, label, summary in reasons.similar
        ]
        self._fill("similar", ("Most alike, of your labels", "bold"), similar)
        return {
            clue.text: side
            for side, clues in sides.items()
            for clue in [clue for clue in clues if clue.block == BODY][:HIGHLIGHTED]
        }

    def _fill(self, id: str, title: tuple[str, str], lines: list[Content]) -> None:
        text = Content("\n").join([Content.assemble(title), *lines[:LISTED]])
        self.query_one(f"#{id}", Static).update(text)


def _line(clue: Clue) -> Content:
    where = "@ " if clue.block == HEAD else "  "
    return Content.assemble((f"{clue.push:+.3f} {where}", "$text-muted"), one_line(clue.text))
