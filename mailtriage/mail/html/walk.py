"""One walk through a parsed page, which lays out all that a reader would see."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from mailtriage.mail.clean import one_line
from mailtriage.mail.document import Line
from mailtriage.mail.html.cascade import STYLED_TAGS, STYLING_ATTRIBUTES, attribute_declarations
from mailtriage.mail.html.colours import as_css
from mailtriage.mail.html.css import Declarations, sheet_declarations
from mailtriage.mail.html.layout import Layout
from mailtriage.mail.html.looks import CELL, Look, look_of
from mailtriage.mail.links import host_of

SMALLEST_PICTURE = 12  # pixels; a narrower or lower one is a spacer, a rule or a tracker
LARGEST_ICON = 50
DESCRIPTION_WIDTH = 120
DEEPEST_INDENT = 6  # levels of quotes or of lists

_NEVER_SHOWN = frozenset(
    "head script style title template -comment iframe noembed datalist".split()
)
_CLOSED_SPECIALLY = frozenset(("blockquote", "ol", "ul", "li"))
_OPENED_SPECIALLY = _CLOSED_SPECIALLY | {"a", "area", "br", "img", "input", "body"}
_FOLDED = ("select", "details")  # these show one child until they are opened
_PAGE = Look()
_FOLLOWED = re.compile(r"(?:https?|ftp|mailto|tel|javascript|data):", re.IGNORECASE)
_SAYS_NOTHING = re.compile(
    r"(?:an? )?(?:image|img|photo|picture|pic|graphic|icon|logo|banner|header|spacer|divider|pixel"
    r"|alt|text|here|placeholder|blank|[\W\d_])*+|\S+\.(?:png|gif|jpe?g|webp|svg)|https?://\S+",
    re.IGNORECASE,
)


class Picture(NamedTuple):
    source: str
    link: str
    width: float | None
    is_described: bool


@dataclass(frozen=True)
class Page:
    lines: list[Line]
    pictures: list[Picture]  # with the links of image maps, which have no source
    hidden_text: str


def walk(page: LexborHTMLParser, markup: str) -> Page:
    return _Walk(page, markup).run()


class _Walk:
    def __init__(self, page: LexborHTMLParser, markup: str) -> None:
        self.page, self.layout = page, Layout()
        self.from_sheets = sheet_declarations(page, markup)
        self.pictures: list[Picture] = []
        self.hidden: list[str] = []
        self.lists: list[int | None] = []  # the last number of each open list; None for bullets
        self.quotes = 0
        self.defaults: dict[str, Declarations] = {}  # by tag; known once <body> is reached
        base = page.css_first("base[href]") if "<base" in markup or "<BASE" in markup else None
        self.base = (base.attributes["href"] or "") if base else "https:"
        self.has_doctype = "<!doctype" in markup[:1000].lower()

    def run(self) -> Page:
        """This loop is most of the time that HTML mail takes, so it calls as little as it can."""
        layout, from_sheets, defaults = self.layout, self.from_sheets, self.defaults
        separate = layout.separate
        node: LexborNode | None = self.page.root
        look, link = _PAGE, ""
        open_elements: list[
            tuple[LexborNode, str, Look, str]
        ] = []  # with the parent's look and link
        while True:
            while node is None:
                if not open_elements:
                    layout.end_line()
                    return Page(layout.lines, self.pictures, "".join(self.hidden))
                closed = look
                node, tag, look, link = open_elements.pop()
                if tag in _CLOSED_SPECIALLY and not closed.is_gone:
                    self._close(tag)
                if closed.gap and closed.gap != CELL:
                    separate(closed.gap)
                node = node.next
            tag = node.tag or ""
            if tag == "-text":
                text = node.text_content or ""
                if not text.isspace() or look.keeps_lines:
                    self._text(text, look, link)
                elif not layout.space and not look.is_gone:
                    layout.space = " "
            elif tag not in _NEVER_SHOWN:
                attributes, declared = node.attributes, defaults.get(tag, ())
                if tag in STYLED_TAGS or not STYLING_ATTRIBUTES.isdisjoint(attributes):
                    declared += attribute_declarations(tag, attributes)
                if from_sheets:
                    declared += from_sheets.get(node.mem_id, ())
                open_elements.append((node, tag, look, link))
                look = look_of(look, tag, declared, attributes.get("style"))
                if look.gap:
                    separate(look.gap)
                if tag in _OPENED_SPECIALLY and not look.is_gone:
                    link = self._open(tag, attributes, look, link)
                node = self._shown_child(node, tag) if tag in _FOLDED else node.first_child
                continue
            node = node.next

    def _shown_child(self, node: LexborNode, tag: str) -> LexborNode | None:
        """The others are removed, so that the walk does not go on to them."""
        if tag == "details" and "open" in node.attributes:
            return node.first_child
        wanted = ("option[selected]", "option") if tag == "select" else ("summary",)
        shown = next(filter(None, map(node.css_first, wanted)), None)
        while shown and (later := shown.next):
            later.remove()
        return shown

    def _text(self, text: str, look: Look, link: str) -> None:
        if look.shows_text:
            self.layout.add_text(text, look, link)
        else:
            self.hidden.append(text)
            # A letter in the colour of the page is the oldest stand-in for a space.
            takes_room = not look.is_gone and look.size > 3
            if takes_room and (text != text.strip() or (len(text) <= 2 and look.is_visible)):
                self.layout.space = self.layout.space or " "

    def _open(self, tag: str, attributes: dict[str, str | None], look: Look, link: str) -> str:
        """Gives the link that holds within the element."""
        layout = self.layout
        if tag == "a":
            return self._target(attributes)
        if tag == "br":
            layout.break_line()
        elif tag == "img":
            self._picture(attributes, look, link)
        elif tag == "area" and (target := self._target(attributes)):
            self.pictures.append(Picture("", target, None, is_described=False))
        elif tag == "input" and (attributes.get("type") or "").lower() in ("submit", "button"):
            self._text(f" {attributes.get('value') or ''} ", look, link)
        elif tag == "body":
            self.defaults["a"] = (("color", as_css(attributes.get("link") or "#0000ee"), False),)
            # With no doctype, a browser does not pass the font's size or colour into a table.
            if not self.has_doctype:
                ink = "rgb({},{},{})".format(*look.colour) if look.colour else "inherit"
                self.defaults["table"] = (("font-size", "medium", False), ("color", ink, False))
        elif tag == "blockquote":
            self.quotes += 1
            layout.quote_depth = min(self.quotes, DEEPEST_INDENT)
        elif tag in ("ol", "ul"):
            start = (attributes.get("start") or "")[:6]
            self.lists.append(None if tag == "ul" else int(start) - 1 if start.isdecimal() else 0)
            layout.indent = "  " * min(len(self.lists), DEEPEST_INDENT)
        elif tag == "li":
            self._item()
        return link

    def _close(self, tag: str) -> None:
        layout = self.layout
        layout.end_line()
        if tag == "blockquote":
            self.quotes -= 1
            layout.quote_depth = min(self.quotes, DEEPEST_INDENT)
        elif tag == "li":
            layout.marker = ""
        else:
            self.lists.pop()
            layout.indent = "  " * min(len(self.lists), DEEPEST_INDENT)

    def _item(self) -> None:
        number = self.lists[-1] if self.lists else None
        if number is not None:
            number = self.lists[-1] = number + 1
        self.layout.marker = self.layout.indent[2:] + ("• " if number is None else f"{number}. ")

    def _picture(self, attributes: dict[str, str | None], look: Look, link: str) -> None:
        sides = [side for side in (look.width, look.height) if side is not None]
        if not look.is_visible or any(side < SMALLEST_PICTURE for side in sides):
            return
        description = one_line(attributes.get("alt") or "")
        is_icon = look.width is not None and look.width <= LARGEST_ICON
        is_described = not _SAYS_NOTHING.fullmatch(description[:DESCRIPTION_WIDTH])
        # An emoji is often a small picture that has itself for its description.
        if is_icon and len(description) <= 2 and not description.isascii():
            self.layout.add_text(description, look, link)
        elif is_described and not is_icon:
            if len(description) > DESCRIPTION_WIDTH:
                description = f"{description[:DESCRIPTION_WIDTH]}…"
            self.layout.add_image(description, link)
        source = one_line(attributes.get("src") or "")
        self.pictures.append(Picture(source, link, look.width, is_described))

    def _target(self, attributes: dict[str, str | None]) -> str:
        """Empty for a link that leads nowhere outside the message."""
        target = one_line(attributes.get("href") or "").replace(" ", "")
        if _FOLLOWED.match(target):
            return target
        with suppress(ValueError):
            whole = one_line(urljoin(self.base, target.replace("\\", "/")))
            if target[:1] not in ("", "#") and host_of(whole):
                return whole
        return ""
