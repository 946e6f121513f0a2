"""Putting a page's words into lines, as they come."""

from mailtriage.mail.clean import clean
from mailtriage.mail.document import IMAGE, Line, Span
from mailtriage.mail.html.looks import LINE, PARAGRAPH, ROW, SPACE, Look

CELLS_WIDTH = 40  # characters of a row after which its next cell starts a new line
PICTURES_IN_A_LINE = 8
_STOPS = (".", "!", "?", "”", "。", ">")


class Layout:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.quote_depth = 0
        self.indent = ""
        self.marker = ""  # of the list item that the next line starts
        self.space = ""  # owed before the next word on this line
        self._spans: list[Span] = []
        self._is_heading = True  # all of this line so far
        self._gap_owed = False

    def add_text(self, text: str, look: Look, link: str) -> None:
        text = clean(text)
        if not look.keeps_lines:
            words = text.split()
            if not self.space and text[:1].isspace():
                self.space = " "
            if words:
                self._add(Span(" ".join(words), look.style, link))
                self._is_heading &= look.is_heading
                if text[-1].isspace():
                    self.space = " "
            return
        for number, row in enumerate(text.split("\n")):
            if number:
                self.break_line()
            if row.strip() or (row and self._spans):
                self._add(Span(row.expandtabs(4), look.style, link))
                self._is_heading = False

    def add_image(self, description: str, link: str) -> None:
        """Pictures that follow one another share a line."""
        last = self.lines[-1] if self.lines and not self._spans and not self.marker else None
        has_room = last and 0 < len(last.spans) < 2 * PICTURES_IN_A_LINE
        if last and has_room and all(s.style & IMAGE or s.text.isspace() for s in last.spans):
            self._spans, self._gap_owed = list(self.lines.pop().spans), False
        self.space = " "
        self._add(Span(f"[{description}]", IMAGE, link))
        self.space, self._is_heading = " ", False

    def separate(self, gap: int) -> None:
        if gap >= LINE:
            if self._spans:
                self.end_line()
            if gap == PARAGRAPH and not self.indent:  # a list's items stay together
                self._gap_owed = True
            elif gap == ROW and self.lines and self.lines[-1].spans[-1].text.endswith(_STOPS):
                self._gap_owed = True  # newsletters give each paragraph a row of a table
        elif gap == SPACE:
            self.space = self.space or " "
        elif self._spans:
            self.space = "  "
            if sum(len(span.text) for span in self._spans) > CELLS_WIDTH:
                self.end_line()

    def break_line(self) -> None:
        if self._spans:
            self.end_line()
        else:
            self._gap_owed = True

    def end_line(self) -> None:
        if self._spans:
            line = Line(self._spans, self.quote_depth, self.marker or self.indent, self._is_heading)
            self.lines.append(line)
            self._spans, self._is_heading, self.marker = [], True, ""

    def _add(self, span: Span) -> None:
        if self._spans:
            if self.space:
                last = self._spans[-1]
                self._spans.append(Span(self.space, 0, span.link if span.link == last.link else ""))
        elif self._gap_owed and self.lines:
            self.lines.append(Line((), min(self.quote_depth, self.lines[-1].quote_depth)))
        self._spans.append(span)
        self.space, self._gap_owed = "", False
