"""Redacting HTML. The page is written anew, from its words and from what gives it its looks."""

import re
from functools import lru_cache
from html import escape
from html.parser import HTMLParser

from mailtriage.mail.html.entities import with_short_references
from mailtriage.redact.text import TextRedactor

_LOOKS = frozenset(
    """align alink bgcolor border cellpadding cellspacing class clear color colspan dir face height
    hidden id lang link noshade nowrap open rowspan selected size start style target text type
    valign vlink width""".split()
)
_LINKS = frozenset("href src action background".split())
_WORDS = frozenset("alt title value".split())
_INLINE = frozenset(
    "a abbr b big code em font i mark nobr s small span strike strong sub sup tt u wbr".split()
)
_TAG = re.compile(r"[a-z][a-z\d]{0,9}(?::[a-z]{1,15})?")
_QUOTED = r"\"[^\"]*\"|'[^']*'"
_CSS_TARGET = rf"{_QUOTED}|[^;}}]*(?=\))|[^)]*"
_CSS_LINK = re.compile(rf"url\(\s*({_CSS_TARGET})\s*\)?|@import\s*({_QUOTED})", re.IGNORECASE)
_CSS_TEXT = re.compile(r"/\*.*?(?:\*/|\Z)|(?<![\w-])content\s*:[^;}]*", re.DOTALL)
_MAY_HOLD_DETAIL = re.compile(
    r"\w@|/|%[\dA-Fa-f]{2}|\d{7}|\d[ .-]\d+[ .-]\d|[\w+=]{16}|::\w{1,4}\b"
)
_LINK_OR_TEXT = re.compile(r"url\(|@import|content", re.IGNORECASE)


def redacted_page(markup: str, redactor: TextRedactor) -> str:
    """Comments, scripts and attributes that no reader sees are left out."""
    page = _Page(redactor)
    closed, end, rest = with_short_references(markup).rpartition(">")
    try:
        # The parser takes quadratic time over tags that never close.
        page.feed(closed + end + rest.replace("<", "&lt;"))
        page.close()
    except AssertionError:  # how the parser refuses a broken declaration
        return redacted_page(markup.replace("<![", "<!--["), redactor) if "<![" in markup else ""
    words = redactor.pieces([text for _, text in page.words])
    for (place, _), text in zip(page.words, words, strict=True):
        if place is not None:
            page.out[place] = escape(text, quote=False)
    return "".join(page.out)


@lru_cache(10_000)  # a page repeats its styles
def _needs_search(css: str) -> bool:
    return bool(_MAY_HOLD_DETAIL.search(css) or _LINK_OR_TEXT.search(css))


class _Page(HTMLParser):
    def __init__(self, redactor: TextRedactor) -> None:
        super().__init__()
        self._redactor = redactor
        self._within = ""  # the last tag that opened, until any closes
        self._styles: dict[str, str] = {}
        self.out: list[str] = []
        self.words: list[tuple[int | None, str]] = []  # with their place; None for a gap

    def handle_decl(self, decl: str) -> None:
        self.out.append("<!DOCTYPE html>")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._within = tag
        if self._keeps(tag):
            if tag == "input" and (dict(attrs).get("type") or "").lower() == "hidden":
                return
            kept = filter(None, (self._attribute(name, value or "") for name, value in attrs))
            self.out.append(f"<{' '.join([tag, *kept])}>")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag in ("style", "script", "title"):  # or it would swallow the page
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self._within = ""
        if self._keeps(tag):
            self.out.append(f"</{tag}>")

    def handle_data(self, data: str) -> None:
        if self._within == "style":
            self.out.append(self._css(data).replace("<", " "))
        elif self._within != "script":
            self.words.append((len(self.out), data))
            self.out.append("")

    def _keeps(self, tag: str) -> bool:
        """An address in angle brackets reads as a tag."""
        if not _TAG.fullmatch(tag) or tag == "script" or self._redactor.names_owner(tag):
            return False
        if tag not in _INLINE and self.words and self.words[-1][0] is not None:
            self.words.append((None, " \n"))
        return True

    def _attribute(self, name: str, value: str) -> str:
        if name in _LINKS:
            value = self._redactor.link(value)
        elif name in _WORDS:
            value = self._redactor.text(value)
        elif name in _LOOKS and not (name == "id" and re.search(r"\d{3}", value)):
            value = self._css(value)
        else:
            return ""
        return f'{name}="{escape(value)}"'

    def _css(self, css: str) -> str:
        """Only what could be a detail gets the whole search, as styles are most of a page."""
        if not _needs_search(css) and not self._redactor.names_owner(css):
            return css
        if css not in self._styles:
            parts = _CSS_LINK.split(_CSS_TEXT.sub("", css))
            done = [self._declarations(parts[0])]
            for link, imported, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
                target = self._redactor.link((link or imported or "").strip(" '\""))
                done += ["@import " if imported else "", f"url({target})", self._declarations(rest)]
            self._styles[css] = "".join(done)
        return self._styles[css]

    def _declarations(self, css: str) -> str:
        redactor, pieces = self._redactor, re.split("([;{}])", css)
        if not _MAY_HOLD_DETAIL.search(css) and not redactor.names_owner(css):
            return css
        is_suspect = (_MAY_HOLD_DETAIL.search(x) or redactor.names_owner(x) for x in pieces)
        return "".join(
            redactor.text(x) if bad else x for x, bad in zip(pieces, is_suspect, strict=True)
        )
