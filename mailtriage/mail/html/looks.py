"""How an element looks, given its parent: above all, whether a reader can see its text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from mailtriage.mail.document import BOLD, ITALIC, STRUCK
from mailtriage.mail.html.colours import BLACK, WHITE, Colour, as_css, css_colour, is_legible
from mailtriage.mail.html.css import Declarations, declarations_in, pixels

SMALLEST_TEXT = 3.0  # pixels
SMALLEST_BOX = 3.0  # pixels, for one that clips its content
FAINTEST_BOX = 0.08  # of opacity
OFF_THE_PAGE = -900.0  # pixels
HEADING_SIZE = 22.0  # pixels; newsletters make headings by size, and not with <h1>
USUAL_SIZE = 16.0

_BLOCKS = [
    "address",
    "article",
    "aside",
    "body",
    "caption",
    "center",
    "dd",
    "details",
    "div",
    "dt",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "hr",
    "html",
    "legend",
    "li",
    "main",
    "marquee",
    "menu",
    "nav",
    "option",
    "section",
    "summary",
    "table",
    "tr",
    "p",
    "blockquote",
    "dl",
    "ol",
    "ul",
    "pre",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
]
_TABLE_PARTS = ("table", "tbody", "thead", "tfoot", "tr", "td", "th")
_PARAGRAPHS = ("p", "dl", "ol", "ul", "pre", "h1", "h2", "h3", "h4", "h5", "h6")
HAS_STYLING_ATTRIBUTES = frozenset((*_TABLE_PARTS, "body", "marquee", "font", "img"))
# A browser's own style sheet.
_DEFAULTS: dict[str, dict[str, str]] = {tag: {"display": "block"} for tag in _BLOCKS}
_DEFAULTS |= {tag: {"display": "table-cell"} for tag in ("td", "th")}
for _tags, _property, _value in (
    ("b strong th h1 h2 h3 h4 h5 h6", "font-weight", "bold"),
    ("i em cite", "font-style", "italic"),
    ("s strike del", "text-decoration", "line-through"),
    ("pre textarea xmp", "white-space", "pre"),
):
    for _tag in _tags.split():
        _DEFAULTS[_tag] = _DEFAULTS.get(_tag, {}) | {_property: _value}

_SHORTHAND_SIZE = re.compile(r"(?:^|\s)(0|[\d.]+(?:%|[a-z]+))(?=[\s/]|$)")
_VALUES = re.compile(r"[a-z-]+\([^()]*\)|[^\s,]+")
_CLIPPED_AWAY = re.compile(
    r"rect\((?:\s*[01](?:px)?[\s,]*){4}\)|inset\(\s*(?:50|100)%\s*\)|circle\(\s*0(?:px|%)?\s*\)"
)
_SCALED_AWAY = re.compile(r"scale[xy]?\(\s*0(?:\.0+)?\s*[,)]")
_HIDING = frozenset(
    """display opacity position clip-path transform margin-left margin-top text-indent overflow
    overflow-x overflow-y""".split()  # noqa: SIM905
)
_KEEPS_PARENTS = ("inherit", "unset", "smaller", "larger", "currentcolor")


class Gap(IntEnum):
    """What stands between an element and its neighbours."""

    NONE = 0
    SPACE = 1
    CELL = 2
    LINE = 3
    ROW = 4
    PARAGRAPH = 5


@dataclass(frozen=True, eq=False, slots=True)
class Look:
    """Equal looks are usually one object, so that the cache of `look_of` is quick."""

    size: float = USUAL_SIZE
    colour: Colour = BLACK
    ground: Colour | None = WHITE  # None for a picture
    is_visible: bool = True  # by `visibility`, which a child can turn on again
    is_gone: bool = False  # with all that it holds
    shows_text: bool = True
    gap: Gap = Gap.NONE
    style: int = 0
    is_heading: bool = False
    keeps_lines: bool = False
    width: float | None = None
    height: float | None = None


def attribute_declarations(tag: str, attributes: Mapping[str, str | None]) -> Declarations:
    """What old attributes such as `bgcolor` say, in CSS."""
    said = []
    if tag == "font":
        if colour := attributes.get("color"):
            said.append(("color", as_css(colour), False))
        if attributes.get("size"):
            said.append(("font-size", "medium", False))  # even the smallest can be read
    elif tag in _TABLE_PARTS or tag in ("body", "marquee"):
        if ground := attributes.get("bgcolor"):
            said.append(("background-color", as_css(ground), False))
        if attributes.get("background"):
            said.append(("background-image", "url()", False))
        if tag == "body" and (colour := attributes.get("text")):
            said.append(("color", as_css(colour), False))
    elif tag == "img":
        said += [
            (side, (attributes.get(side) or "").strip(), False) for side in ("width", "height")
        ]
    if "hidden" in attributes:
        said.append(("display", "none", False))
    return tuple(said)


@lru_cache(8192)
def look_of(parent: Look, tag: str, declarations: Declarations, inline_style: str | None) -> Look:
    """The declarations come in rising order of weight."""
    said = dict(_DEFAULTS.get(tag, {}))
    everything = declarations + declarations_in(inline_style or "")
    for name, value, _ in sorted(everything, key=lambda declaration: declaration[2]):
        _declare(said, name, value)
    size = _font_size(said.get("font-size", "inherit"), parent.size)
    ink = said.get("-webkit-text-fill-color") or said.get("color", "")
    colour = css_colour(ink) or (parent.colour if "var(" not in ink else _UNKNOWN_INK)
    ground = _ground(said, parent.ground)
    is_visible = {"visible": True, "hidden": False, "collapse": False}.get(
        said.get("visibility", ""), parent.is_visible
    )
    is_gone = parent.is_gone or (not _HIDING.isdisjoint(said) and _is_gone(tag, said, size))
    is_readable = size >= SMALLEST_TEXT and is_legible(colour, ground)
    spaces = said.get("white-space")
    return _shared(
        size,
        colour,
        ground,
        is_visible,
        is_gone,
        is_visible and is_readable and not is_gone,
        Gap.NONE if is_gone else _gap(tag, said.get("display", "inline")),
        _style(said, parent.style),
        tag in ("h1", "h2", "h3", "h4")
        or size >= HEADING_SIZE
        or (parent.is_heading and size == parent.size),
        spaces.startswith("pre") if spaces else parent.keeps_lines,
        _picture_side(tag, said, "width"),
        _picture_side(tag, said, "height"),
    )


_shared = lru_cache(8192)(Look)
_UNKNOWN_INK = Colour(127, 0, 127)  # for a colour that is not worked out: legible on nearly all


def _declare(said: dict[str, str], name: str, value: str) -> None:
    """A shorthand sets its parts. A browser ignores a value that it cannot read."""
    if name == "font":
        if size := _SHORTHAND_SIZE.search(value):
            said["font-size"] = size[1]
    elif name == "background":
        colours = [part for part in _VALUES.findall(value) if css_colour(part)]
        is_picture = "url(" in value or "gradient(" in value or "var(" in value
        if colours or is_picture or value == "none":
            said["background-color"] = colours[-1] if colours else "transparent"
            said["background-image"] = "url()" if is_picture else "none"
    elif name in ("color", "background-color"):
        if css_colour(value) or value in _KEEPS_PARENTS or "var(" in value:
            said[name] = value
    elif value:
        said[name] = value


def _font_size(value: str, parents: float) -> float:
    if value in _KEEPS_PARENTS:
        return parents
    size = pixels(value, parents)
    return USUAL_SIZE if size is None or size < 0 else size


def _gap(tag: str, display: str) -> Gap:
    if display in ("block", "list-item", "table", "table-row", "flex", "grid"):
        return Gap.PARAGRAPH if tag in _PARAGRAPHS else Gap.ROW if tag == "tr" else Gap.LINE
    if display == "table-cell":
        return Gap.CELL
    # A word's letters may each be in a box of their own.
    return Gap.NONE if display == "inline" or tag in ("span", "img") else Gap.SPACE


def _ground(said: Mapping[str, str], parents: Colour | None) -> Colour | None:
    value = said.get("background-color", "")
    if said.get("background-image", "none") != "none" or "var(" in value:
        return None
    colour = css_colour(value)
    if said.get("text-shadow", "none") != "none":
        return None  # its outline shows on any ground
    if colour and colour.alpha == 1:
        return colour
    if said.get("position") in ("absolute", "fixed"):
        return None  # it may lie on a picture
    return colour.over(parents) if colour and parents else parents


def _is_gone(tag: str, said: Mapping[str, str], size: float) -> bool:
    def length(name: str) -> float | None:
        value = said.get(name, "")
        return pixels(value, 1000 if value.endswith("%") else size)

    def is_below(limit: float, *names: str) -> bool:
        return any((value := length(name)) is not None and value < limit for name in names)

    display, position = said.get("display", "inline"), said.get("position", "static")
    opacity = pixels(said.get("opacity", ""), 1)
    if display == "none" or (opacity is not None and opacity < FAINTEST_BOX):
        return True
    if position != "static" and is_below(OFF_THE_PAGE, "left", "top"):
        return True
    is_lifted = position in ("absolute", "fixed")
    if _CLIPPED_AWAY.search(
        said.get("clip-path", "") + (said.get("clip", "") if is_lifted else "")
    ):
        return True
    # Sizes mean nothing to a run of text, and a table grows to fit what it holds.
    is_run_of_text = display == "inline" and not is_lifted and said.get("float", "none") == "none"
    is_table = tag in _TABLE_PARTS and said.get("display") == _DEFAULTS.get(tag, {}).get("display")
    if is_run_of_text:
        return False
    if _SCALED_AWAY.search(said.get("transform", "")) or is_below(
        OFF_THE_PAGE, "margin-left", "margin-top", "text-indent"
    ):
        return True
    clips = any(
        said.get(name, "visible") != "visible" for name in ("overflow", "overflow-x", "overflow-y")
    )
    sides = ("height", "max-height", "width", "max-width")
    return clips and not is_table and is_below(SMALLEST_BOX, *sides)


def _style(said: Mapping[str, str], parents: int) -> int:
    style = parents
    if weight := said.get("font-weight", "").removeprefix("inherit"):
        is_bold = weight in ("bold", "bolder", "600", "700", "800", "900")
        style = style | BOLD if is_bold else style & ~BOLD
    if slant := said.get("font-style", "").removeprefix("inherit"):
        style = style & ~ITALIC if slant == "normal" else style | ITALIC
    return style | STRUCK if "line-through" in said.get("text-decoration", "") else style


def _picture_side(tag: str, said: Mapping[str, str], side: str) -> float | None:
    if tag != "img":
        return None
    lengths = (
        pixels(said.get(name, "").replace("%", "vw"), USUAL_SIZE) for name in (side, f"max-{side}")
    )
    return min((length for length in lengths if length is not None), default=None)
