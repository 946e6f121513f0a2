"""The value of each property on one element, from its tag, attributes and declarations."""

import re
from collections.abc import Mapping
from functools import lru_cache
from operator import itemgetter

from mailtriage.mail.html.colours import as_css, css_colour
from mailtriage.mail.html.css import Declarations

Values = Mapping[str, str]  # by property

TABLE_PARTS = ("table", "tbody", "thead", "tfoot", "tr", "td", "th")
# `attribute_declarations` has nothing to say of an element with none of these tags or attributes.
STYLED_TAGS = frozenset(("font", "img", "dialog", "body"))
STYLING_ATTRIBUTES = frozenset(("hidden", "bgcolor", "background"))
UNKNOWN = "unknown"  # a colour that is valid, but is not worked out here

# A browser's own style sheet.
_BUILT_IN = (
    (
        """address article aside body caption center dd details dialog div dt fieldset figcaption
        figure footer form header hr html legend li main marquee menu nav section summary table tr p
        blockquote dl ol ul pre h1 h2 h3 h4 h5 h6""",
        {"display": "block"},
    ),
    ("td th", {"display": "table-cell"}),
    ("b strong th h1 h2 h3 h4 h5 h6", {"font-weight": "bold"}),
    ("i em cite", {"font-style": "italic"}),
    ("s strike del", {"text-decoration": "line-through"}),
    ("pre textarea xmp", {"white-space": "pre"}),
    ("button input select textarea", {"font-size": "13px", "color": "#000"}),
    ("button input select textarea", {"background-color": "#efefef"}),
)
_IS_IMPORTANT = itemgetter(2)
_SHORTHAND_SIZE = re.compile(r"(?:^|\s)(0|[\d.]+(?:%|[a-z]+))(?=[\s/]|$)")
_PARTS = re.compile(r"[a-z-]+\([^()]*\)|[^\s,]+")
_PICTURE = re.compile(r"(?:url|gradient|image-set|var)\(")
_NEWER_COLOUR = re.compile(r"(?:var|oklch|oklab|lch|lab|hwb|color|color-mix|light-dark)\(")
_SYSTEM_COLOURS = {"windowtext": "#000", "canvastext": "#000", "window": "#fff", "canvas": "#fff"}


@lru_cache(256)
def built_in(tag: str) -> Values:
    found = (values.items() for tags, values in _BUILT_IN if tag in tags.split())
    return {name: value for items in found for name, value in items}


def attribute_declarations(tag: str, attributes: Mapping[str, str | None]) -> Declarations:
    """What old attributes such as `bgcolor` say, in CSS."""
    found = []
    if tag == "font":
        if colour := attributes.get("color"):
            found.append(("color", as_css(colour), False))
        if attributes.get("size"):
            found.append(("font-size", "medium", False))  # even the smallest can be read
    elif tag == "img":
        for side in ("width", "height"):
            found.append((side, (attributes.get(side) or "").strip(), False))
    elif tag in TABLE_PARTS or tag in ("body", "marquee"):
        if ground := attributes.get("bgcolor"):
            found.append(("background-color", as_css(ground), False))
        if attributes.get("background"):
            found.append(("background-image", "url()", False))
        if tag == "body" and (colour := attributes.get("text")):
            found.append(("color", as_css(colour), False))
    if "hidden" in attributes or (tag == "dialog" and "open" not in attributes):
        found.append(("display", "none", False))
    return tuple(found)


def values_of(tag: str, declarations: Declarations) -> Values:
    """The declarations come in rising order of weight. `!important` ones outweigh all others."""
    values = dict(built_in(tag))
    for name, value, _ in sorted(declarations, key=_IS_IMPORTANT):
        if name == "font":
            if size := _SHORTHAND_SIZE.search(value):
                values["font-size"] = size[1]
        elif name == "background":
            values |= _background(value)
        elif name in ("color", "background-color"):
            if colour := _colour(value, initial="#000" if name == "color" else "transparent"):
                values[name] = colour
        elif name == "background-image":
            values[name] = "url()" if _PICTURE.search(value) else ""
        elif value:
            values[name.removeprefix("-webkit-")] = value
    return values


def colours_in(value: str) -> list[str]:
    return [part for part in _PARTS.findall(value) if css_colour(part)]


def _colour(value: str, initial: str) -> str:
    """Empty for a value that a browser cannot read, and so ignores."""
    if css_colour(value) or value in ("inherit", "unset", "currentcolor"):
        return value
    if _NEWER_COLOUR.match(value):
        return UNKNOWN
    return initial if value == "initial" else _SYSTEM_COLOURS.get(value, "")


def _background(value: str) -> dict[str, str]:
    if _PICTURE.search(value):
        return {"background-image": "url()"}
    colours = colours_in(value) or [_colour(value.replace("none", "initial"), "transparent")]
    return {"background-color": colours[-1], "background-image": ""} if colours[-1] else {}
