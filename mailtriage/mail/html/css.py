"""The part of a style sheet that decides whether text shows, and how it is stressed.

A full CSS parser takes twenty times as long as all the rest of a newsletter.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from mailtriage.mail.html.selectors import Matcher

WINDOW_WIDTH = 800  # pixels: a reading pane on a desktop, so rules for phones do not apply
SHEET_LIMIT = 200_000  # characters
QUERY_LIMIT = 1000  # characters
SELECTOR_LIMIT = 500  # characters

PROPERTIES = frozenset(
    """background background-clip background-color background-image clip clip-path color display
    float font font-size font-style font-weight height left line-height margin-left margin-top
    max-height max-width min-height min-width opacity overflow overflow-x overflow-y padding
    padding-bottom position right text-decoration text-indent text-shadow top transform visibility
    white-space width -webkit-background-clip -webkit-text-fill-color""".split()
)

Declarations = tuple[tuple[str, str, bool], ...]  # property, value, and whether it is !important

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_DECLARATION = re.compile(r"(?:^|;)\s*([-a-z]+)\s*:((?:[^;(]|\([^()]*\)|\()*+)")
_IMPORTANT = re.compile(r"!\s*important")
_ESCAPE = re.compile(r"\\([0-9a-f]{1,2})\s?|\\")
_BRACES = re.compile(r"([^{}]*)([{}])")
_MEDIA_FEATURE = re.compile(r"\(\s*([-a-z]+)\s*:\s*([^()]*?)\s*\)")
_UNMATCHED = re.compile(r"::|:hover|:has\b", re.IGNORECASE)
_AT_RULE = re.compile(r"@([-a-z]*)(.*)", re.DOTALL)
_WIDTH_RANGE = re.compile(r"\(\s*width\s*([<>])=?")
_NAME = re.compile(r"[.#]([\w-]+)")
_LENGTH = re.compile(r"([-+]?(?:\d{1,9}\.?\d*|\.\d+))(%|[a-z]*)")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_PIXELS |= {"vw": WINDOW_WIDTH / 100, "vh": WINDOW_WIDTH / 100}
_OF_FONT_SIZE = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5}


class _Rule(NamedTuple):
    specificity: tuple[int, int, int]
    selector: str
    names: tuple[str, ...]  # the classes and ids that a page must have for it to match
    declarations: Declarations


@lru_cache(8192)
def declarations_in(style: str) -> Declarations:
    style = style.lower()
    if "/*" in style or "\\" in style:
        style = _ESCAPE.sub(_unescaped, _COMMENT.sub("", style))
    return tuple(
        (name, _IMPORTANT.sub("", value).strip(), "!" in value)
        for name, value in _DECLARATION.findall(style)
        if name in PROPERTIES
    )


@lru_cache(4096)
def pixels(length: str, font_size: float) -> float | None:
    """None for what is no plain length."""
    match = _LENGTH.fullmatch(length.removeprefix("calc(").removesuffix(")"))
    if not match:
        return None
    unit = _PIXELS.get(match[2]) or font_size * _OF_FONT_SIZE.get(match[2], 0)
    return float(match[1]) * unit if match[2] in _PIXELS or match[2] in _OF_FONT_SIZE else None


def sheet_declarations(page: LexborHTMLParser, markup: str) -> dict[int, Declarations]:
    """What the page's style sheets say of each element, by its `mem_id`, the weightiest last."""
    sheets = [
        s.text() for s in page.css("style") if _media_applies(s.attributes.get("media") or "")
    ]
    if not sheets:
        return {}
    elements = page.css("[class], [id]")
    names = {
        name.lower()
        for attributes in (element.attributes for element in elements)
        for name in f"{attributes.get('class') or ''} {attributes.get('id') or ''}".split()
    }
    rules = [
        rule for rule in _rules("\n".join(sheets)[:SHEET_LIMIT]) if names.issuperset(rule.names)
    ]
    found: dict[int, Declarations] = defaultdict(tuple)
    matcher = Matcher(page, markup.count("<"))
    for rule in rules:
        for element in matcher.matches(rule.selector):
            found[element] += rule.declarations
    return dict(found)


@lru_cache(64)
def _rules(sheet: str) -> list[_Rule]:
    rules = [
        _Rule(_specificity(selector), selector, _needed_names(selector), declarations)
        for selectors, body in _blocks(_COMMENT.sub("", sheet))
        if (declarations := declarations_in(body))
        for selector in map(str.strip, selectors.split(","))
        if len(selector) <= SELECTOR_LIMIT and not _UNMATCHED.search(selector)
    ]
    return sorted(rules, key=lambda rule: rule.specificity)


def _blocks(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors and the body of each rule that holds on a desktop."""
    open_blocks: list[str] = []
    ignored_from: int | None = None  # the depth of the outermost block that does not apply
    for text, brace in _BRACES.findall(sheet[: sheet.rfind("}") + 1]):
        if brace == "{":
            head = text.rpartition(";")[2].strip()
            if ignored_from is None and head.startswith("@") and not _at_rule_applies(head):
                ignored_from = len(open_blocks)
            open_blocks.append(head)
        elif open_blocks:
            head = open_blocks.pop()
            if ignored_from is None and not head.startswith("@"):
                yield head, text
            elif ignored_from == len(open_blocks):
                ignored_from = None


def _at_rule_applies(head: str) -> bool:
    name, condition = _AT_RULE.findall(head.lower())[0]
    if name == "supports":  # nearly all that is asked about is supported by now
        return not condition.strip().startswith("not")
    return name == "layer" or (name == "media" and _media_applies(condition))


def _media_applies(queries: str) -> bool:
    return any(map(_query_applies, queries[:QUERY_LIMIT].lower().split(",")))


def _query_applies(query: str) -> bool:
    """One that asks about anything that is not known here is taken not to."""
    query = _WIDTH_RANGE.sub(lambda sign: "(min-width:" if sign[1] == ">" else "(max-width:", query)
    words = set(_MEDIA_FEATURE.sub(" ", query).split())
    if not words <= {"only", "all", "screen", "and"}:
        return False
    for feature, value in _MEDIA_FEATURE.findall(query):
        width = pixels(value, 16)
        if feature == "-webkit-min-device-pixel-ratio" and width is not None and width <= 1:
            continue  # true of every screen, and a common way to ask for a modern mail client
        if (feature, value) == ("prefers-color-scheme", "light"):
            continue
        if width is None or not feature.endswith("width"):
            return False
        if width < WINDOW_WIDTH if feature.startswith("max") else width > WINDOW_WIDTH:
            return False
    return True


@lru_cache(4096)
def _specificity(selector: str) -> tuple[int, int, int]:
    classes = sum(map(selector.count, ".[:"))
    return selector.count("#"), classes, len(re.findall(r"(?:^|[\s>+~])[a-z]", selector))


@lru_cache(4096)
def _needed_names(selector: str) -> tuple[str, ...]:
    return () if "(" in selector or "[" in selector else tuple(_NAME.findall(selector.lower()))


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else ""
