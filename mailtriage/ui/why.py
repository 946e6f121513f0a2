"""The panel that gives the filter's verdict, and its reasons in words."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Grid
from textual.content import Content
from textual.widgets import Static

from mailtriage.core.browser import Reasons
from mailtriage.learn.clues import WORDING, Clue
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.clean import one_line
from mailtriage.ui.progress import mark

TOPICS, PHRASES, SIMILAR = 3, 4, 2  # named each way, at most
NEGLIGIBLE = 0.15  # of the strongest topic or phrase


class WhyPanel(Grid):
    def compose(self) -> ComposeResult:
        for id, title in (("spam", "Toward spam"), ("ham", "Toward ham"), ("alike", "Most alike")):
            yield from (Static(title, id=f"title-{id}"), Static(id=f"why-{id}"))

    def show(self, reasons: Reasons) -> dict[str, str]:
        """Gives the words to highlight in the message."""
        judged, (topics, phrases) = reasons.judged, reasons.clues
        leaning = f", leaning to {judged.likelier}" if reasons.verdict is Verdict.UNSURE else ""
        self.border_title = f"The filter says {reasons.verdict}{leaning}: score {judged.score:.2f}"
        note = "it needs more to be sure" if leaning else "the strongest reason comes first"
        self.border_subtitle = f"0 is ham, 1 is spam · {note}"
        highlighted: dict[str, str] = {}
        for side, sign in (("spam", 1), ("ham", -1)):
            quoted, named = _strongest(phrases, sign)[:PHRASES], _strongest(topics, sign)[:TOPICS]
            self._fill(side, Content(one_line(_sentence(named, quoted))))
            words = " ".join(quoted).split()
            highlighted |= {word: side for word in words if len(word) > 3 and not word.isdigit()}
        similar = [
            Content.assemble(f"{cosine:.0%} ", mark(label), " ", summary.subject)
            for cosine, label, summary in reasons.similar[:SIMILAR]
        ]
        self._fill("alike", Content("\n").join(similar))
        return highlighted

    def _fill(self, id: str, text: Content) -> None:
        self.query_one(f"#why-{id}", Static).update(text)


def _strongest(clues: Sequence[Clue], sign: int) -> list[str]:
    return [clue.text for clue in clues if sign * clue.push > NEGLIGIBLE * abs(clues[0].push)]


def _sentence(topics: Sequence[str], phrases: Sequence[str]) -> str:
    quoted = ", ".join(f"“{phrase}”" for phrase in phrases)
    parts = [
        f"{topic}, as in {quoted}" if topic == WORDING and quoted else topic for topic in topics
    ]
    if quoted and WORDING not in topics:
        parts.append(f"the words {quoted}")
    text = "; ".join(parts) or "next to nothing"
    return f"{text[0].upper()}{text[1:]}."
