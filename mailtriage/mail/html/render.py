"""From HTML to lines of text, within limits that no markup can raise."""

import re
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from mailtriage.mail.clean import clean
from mailtriage.mail.document import IMAGE, Line, Span
from mailtriage.mail.html.entities import without_tags
from mailtriage.mail.html.walk import Page, Picture, walk
from mailtriage.mail.links import host_of, shortened

TAG_LIMIT = 30_000  # parsing slows with depth; a long newsletter has 3,000 tags
REOPEN_LIMIT = 2_000_000  # each tag can make the parser copy every unclosed <b> or <font>
SHORT_PAGE, FEW_TAGS = 100_000, 1000  # characters and tags; a page under both cannot be costly
FEW_LETTERS = 200  # with no more than these, a large picture may be the real message
LARGE_PICTURE = 300  # pixels
PICTURES_LISTED = 6

_CODE = re.compile(r"<(style|script)\b.*?(?:</\1|\Z)[^<>]*>?", re.IGNORECASE | re.DOTALL)
_FORMATTING = re.compile(
    r"<(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\s[^<>]*", re.IGNORECASE
)
_CROWDED_TAG = re.compile(r"<\w++(?:[\s/]++[^\s/<>]++){2000}")
_FRAMES = re.compile(r"</?(?:frameset|noframes)\b[^<>]*>", re.IGNORECASE)


def render(markup: str) -> Page | None:
    """None past the limits."""
    if not _within_limits(markup):
        return None
    if "<!--" in markup:  # a comment that never ends would hide all the rest
        closed, end, rest = markup.rpartition("-->")
        markup = closed + end + rest.replace("<!--", "<!")
    if "<frameset" in markup or "<FRAMESET" in markup:
        markup = _FRAMES.sub("", markup)
    page = walk(LexborHTMLParser(markup), markup)
    if not (page.lines or page.pictures or page.hidden_text):  # an unclosed tag can leave it blank
        closed, end, rest = _FRAMES.sub("", markup).rpartition(">")
        markup = closed + end + rest.replace("<", "&lt;")
        page = walk(LexborHTMLParser(markup), markup)
    return replace(page, lines=[*page.lines, *map(_picture_line, _telling_pictures(page))])


def render_flat(markup: str) -> str:
    """The text alone, hidden or not."""
    return " ".join(clean(without_tags(_CODE.sub(" ", markup))).split())


def is_all_pictures(page: Page) -> bool:
    return bool(page.pictures) and not _letters_outside_links(page, 1)


def _telling_pictures(page: Page) -> list[Picture]:
    """Those with no description that say more than the text does."""
    pictures = [picture for picture in page.pictures if not picture.is_described]
    letters = _letters_outside_links(page, FEW_LETTERS + 1) if pictures else 0
    if letters > FEW_LETTERS:
        return []
    if letters:
        pictures = [picture for picture in pictures if (picture.width or 0) >= LARGE_PICTURE]
    return list(dict.fromkeys(pictures))[:PICTURES_LISTED]


def _picture_line(picture: Picture) -> Line:
    if not picture.source and picture.link:
        return Line([Span("[link in the image]", IMAGE, picture.link)])
    where = f" <{shortened(picture.source)}>" if host_of(picture.source) else ""
    return Line([Span(f"[image{where}]", IMAGE, picture.link)])


def _letters_outside_links(page: Page, enough: int) -> int:
    letters = 0
    for line in page.lines:
        letters += sum(len(s.text.strip()) for s in line.spans if not s.link and s.style != IMAGE)
        if letters >= enough:
            break
    return letters


def _within_limits(markup: str) -> bool:
    tags = markup.count("<")
    if len(markup) < SHORT_PAGE and tags < FEW_TAGS:
        return True
    if tags > TAG_LIMIT or (len(markup) > SHORT_PAGE and _CROWDED_TAG.search(markup)):
        return False
    return tags * sum(len(tag.split()) for tag in set(_FORMATTING.findall(markup))) <= REOPEN_LIMIT
