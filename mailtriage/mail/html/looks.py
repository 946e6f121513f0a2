"""How an element looks, given its parent: above all, whether a reader can see its text."""

from dataclasses import dataclass
from functools import lru_cache

from mailtriage.mail.document import BOLD, ITALIC, STRUCK
from mailtriage.mail.html.boxes import hides_content
from mailtriage.mail.html.cascade import UNKNOWN, Values, colours_in, values_of
from mailtriage.mail.html.colours import BLACK, WHITE, Colour, css_colour, is_legible
from mailtriage.mail.html.css import Declarations, declarations_in, pixels

SMALLEST_TEXT = 3.0  # pixels
FAINTEST = 0.08  # of opacity
HEADING_SIZE = 22.0  # pixels; newsletters make headings by size, and not with <h1>
USUAL_SIZE = 16.0

# What stands between an element and its neighbours. Plain numbers, as an enum is slow to look up.
NO_GAP, SPACE, CELL, LINE, ROW, PARAGRAPH = range(6)

_HEADINGS = ("h1", "h2", "h3", "h4")
_PARAGRAPHS = ("p", "dl", "ol", "ul", "pre", *_HEADINGS, "h5", "h6")
_VISIBILITY = {"visible": True, "hidden": False, "collapse": False}


@dataclass(frozen=True, eq=False, slots=True)
class Look:
    """Equal looks are usually one object, so that the cache of `look_of` is quick."""

    size: float = USUAL_SIZE
    colour: Colour | None = BLACK  # None if it is not known
    ground: Colour | None = WHITE  # likewise, or for a picture
    opacity: float = 1.0
    is_visible: bool = True  # by `visibility`, which a child can turn on again
    is_gone: bool = False  # with all that it holds
    shows_text: bool = True
    gap: int = NO_GAP
    style: int = 0
    is_heading: bool = False
    keeps_lines: bool = False
    width: float | None = None  # of a picture
    height: float | None = None


_shared = lru_cache(8192)(Look)


@lru_cache(8192)
def look_of(parent: Look, tag: str, declarations: Declarations, inline_style: str | None) -> Look:
    values = values_of(tag, declarations + declarations_in(inline_style or ""))
    size = _font_size(values.get("font-size", "inherit"), parent.size)
    colour = _colour(values, parent.colour)
    ground = _ground(values, colour, parent.ground)
    own_opacity = pixels(values.get("opacity", ""), 1)
    opacity = parent.opacity if own_opacity is None else parent.opacity * min(own_opacity, 1)
    is_visible = _VISIBILITY.get(values.get("visibility", ""), parent.is_visible)
    is_gone = parent.is_gone or opacity < FAINTEST or hides_content(tag, values, size)
    is_readable = size >= SMALLEST_TEXT and (colour is None or is_legible(colour, ground))
    continues_heading = parent.is_heading and size == parent.size
    spaces = values.get("white-space")
    return _shared(
        size=size,
        colour=colour,
        ground=ground,
        opacity=opacity,
        is_visible=is_visible,
        is_gone=is_gone,
        shows_text=is_visible and is_readable and not is_gone,
        gap=NO_GAP if is_gone else _gap(tag, values.get("display", "inline")),
        style=_style(values, parent.style),
        is_heading=tag in _HEADINGS or size >= HEADING_SIZE or continues_heading,
        keeps_lines=spaces.startswith("pre") if spaces else parent.keeps_lines,
        width=_picture_side(values, "width") if tag == "img" else None,
        height=_picture_side(values, "height") if tag == "img" else None,
    )


def _font_size(value: str, parents: float) -> float:
    if value in ("inherit", "unset", "smaller", "larger"):
        return parents
    size = pixels(value, parents)
    return USUAL_SIZE if size is None or size < 0 else size


def _colour(values: Values, parents: Colour | None) -> Colour | None:
    ink = values.get("text-fill-color") or values.get("color", "")
    if ink == UNKNOWN or values.get("background-clip") == "text":  # the background is the ink
        return None
    return css_colour(ink) or parents


def _ground(values: Values, ink: Colour | None, parents: Colour | None) -> Colour | None:
    value = values.get("background-color", "")
    if values.get("background-image") or value == UNKNOWN:
        return None
    ground = parents
    if colour := ink if value == "currentcolor" else css_colour(value):
        ground = colour if colour.alpha == 1 else parents and colour.over(parents)
    if "text-shadow" not in values:
        return ground
    shadows = filter(None, map(css_colour, colours_in(values["text-shadow"])))
    return None if any(is_legible(shadow, ground) for shadow in shadows) else ground


def _gap(tag: str, display: str) -> int:
    if display in ("block", "list-item", "table", "table-row", "flex", "grid"):
        if tag in _PARAGRAPHS:
            return PARAGRAPH
        return ROW if tag == "tr" else LINE
    if display == "table-cell":
        return CELL
    # A word's letters may each be in a box of their own.
    return NO_GAP if display == "inline" or tag in ("span", "img") else SPACE


def _style(values: Values, parents: int) -> int:
    style = parents
    if weight := values.get("font-weight", "").removeprefix("inherit"):
        is_bold = weight in ("bold", "bolder", "600", "700", "800", "900")
        style = style | BOLD if is_bold else style & ~BOLD
    if slant := values.get("font-style", "").removeprefix("inherit"):
        style = style & ~ITALIC if slant == "normal" else style | ITALIC
    return style | STRUCK if "line-through" in values.get("text-decoration", "") else style


def _picture_side(values: Values, side: str) -> float | None:
    stated = (values.get(name, "").replace("%", "vw") for name in (side, f"max-{side}"))
    lengths = (pixels(value, USUAL_SIZE) for value in stated)
    return min((length for length in lengths if length is not None), default=None)
