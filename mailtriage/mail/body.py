"""What a person reads of a message: its text and attachments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mailtriage.mail import mime
from mailtriage.mail.clean import clean, one_line
from mailtriage.mail.document import Line, Link, Span, as_text, links_in, plain_lines
from mailtriage.mail.headers import Headers
from mailtriage.mail.parts import Attachment, Notice

TEXT_LIMIT = 2 * 1024 * 1024  # characters of plain text in a message, and as many of HTML
SAME_TEXT = 0.6  # the share of a plain alternative that the HTML must hold to be its twin
PIECES_COMPARED = 60  # spread evenly over the text
PIECE = 8  # letters; any two texts share shorter pieces
TEXT_COMPARED = 200_000  # characters
STUB = 40  # characters of HTML text that are too few to be the message

_LINK = re.compile(r"(?:https?://|mailto:)\S+")
_NOT_LETTERS = re.compile(r"\W+")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


@dataclass(frozen=True)
class Section:
    """One part of a message. With both forms, they are the sender's alternatives."""

    plain: str = ""
    lines: list[Line] | None = None  # from HTML
    hidden_text: str = ""

    @cached_property
    def text(self) -> str:
        """What a mail client shows: the HTML, unless that says next to nothing."""
        if not self.lines:
            return self.plain
        return self._with_plain_version if len(self._rendered) < STUB else self._rendered

    @property
    def full_text(self) -> str:
        return self._with_plain_version if self.lines else self.plain

    def all_lines(self) -> Iterator[Line]:
        yield from self.lines or ()
        if self.lines and self._plain_differs:
            yield from (Line(), Line([Span("[Plain-text version]")]), Line())
        if not self.lines or self._plain_differs:
            yield from plain_lines(self.plain)

    @cached_property
    def _rendered(self) -> str:
        return as_text(self.lines or ())

    @property
    def _with_plain_version(self) -> str:
        if not self._plain_differs:
            return self._rendered
        return f"{self._rendered}\n\n[Plain-text version]\n\n{self.plain}"

    @cached_property
    def _plain_differs(self) -> bool:
        """By pieces of letters, and not by words, which some scripts do not mark."""
        plain = _letters(self.plain)
        if not plain:
            return False
        shown = "".join(span.text for line in self.lines or () for span in line.spans)
        page = _letters(f"{self.hidden_text} {shown}")
        last = max(len(plain) - PIECE, 0)
        starts = range(0, last + 1, last // PIECES_COMPARED + 1)
        return sum(plain[at : at + PIECE] in page for at in starts) < SAME_TEXT * len(starts)


@dataclass(frozen=True)
class Body:
    sections: tuple[Section, ...]
    attachments: tuple[Attachment, ...]
    notices: tuple[str, ...]

    @cached_property
    def _with_text(self) -> list[Section]:
        return [section for section in self.sections if section.lines or section.plain]

    @property
    def has_text(self) -> bool:
        return bool(self._with_text)

    @property
    def seen_text(self) -> str:
        """What a mail client shows. The filter learns from this."""
        return "\n\n".join(section.text for section in self._with_text)

    @cached_property
    def text(self) -> str:
        """With any plain alternative that says something else. With no text, why there is none."""
        if not self.has_text:
            return "\n".join(f"[{notice}]" for notice in self.notices)
        return "\n\n".join(section.full_text for section in self._with_text)

    @property
    def line_count(self) -> int:
        return sum(len(s.lines) if s.lines else s.plain.count("\n") + 1 for s in self._with_text)

    def lines(self) -> Iterator[Line]:
        """The text, with its layout."""
        for number, section in enumerate(self._with_text):
            if number:
                yield Line()
            yield from section.all_lines()

    def links(self) -> Iterator[Link]:
        """Those of its HTML, whose text can differ from their target."""
        for section in self.sections:
            yield from links_in(section.lines or ())

    @property
    def hidden_letters(self) -> int:
        return sum(len(_letters(section.hidden_text)) for section in self.sections)


def read_body(headers: Headers, raw: bytes) -> Body:
    sections: list[Section] = []
    attachments: list[Attachment] = []
    notices: list[str] = []
    plain_room = html_room = TEXT_LIMIT
    for part in mime.parts(headers, raw):
        if isinstance(part, Notice):
            notices.append(part.text)
        elif isinstance(part, Attachment):
            attachments.append(Attachment(part.name, one_line(part.kind)))
        else:
            if len(part.plain) > plain_room or len(part.html) > html_room:
                notices.append(f"Text past {TEXT_LIMIT:,} characters is not shown.")
            plain, markup = part.plain[:plain_room], part.html[:html_room]
            plain_room, html_room = plain_room - len(plain), html_room - len(markup)
            sections.append(_section(clean(plain).strip("\n").rstrip(), markup, notices))
    return Body(tuple(sections), tuple(attachments), tuple(dict.fromkeys(notices)))


def _section(plain: str, markup: str, notices: list[str]) -> Section:
    if not markup:
        return Section(plain)
    from mailtriage.mail.html import render  # plain mail need not load it

    page = render.render(markup)
    if page is None:
        notices.append("Its HTML is too large or too deep: shown without layout or links.")
        return Section(plain, [Line([Span(render.render_flat(markup))])])
    if not page.lines and _letters(page.hidden_text):
        notices.append("All the text in its HTML is hidden from a reader.")
    elif render.is_all_pictures(page):
        notices.append("It is made of images, which are not fetched.")
    return Section(plain, page.lines, page.hidden_text)


def _letters(text: str) -> str:
    text = _LINK.sub("", text[:TEXT_COMPARED])
    # Spaces and ASCII's marks are most of what goes, and this way is ten times as fast.
    text = text.encode(errors="replace").translate(None, _ASCII_MARKS).decode()
    return (text if text.isascii() else _NOT_LETTERS.sub("", text)).casefold()
