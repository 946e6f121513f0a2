"""Whether an element's box is removed, moved off the page, or squeezed to nothing."""

import re

from mailtriage.mail.html.cascade import TABLE_PARTS, Values, built_in
from mailtriage.mail.html.css import WINDOW_WIDTH, pixels

SMALLEST_BOX = 3.0  # pixels
FAR = 900.0  # pixels: a shift that takes any box off the page
ABOVE_THE_PAGE = 100.0  # pixels: mail's positioned boxes start from the top of the page

_CLIPPED_AWAY = re.compile(
    r"rect\((?:\s*[01](?:px)?[\s,]*){4}\)|inset\(\s*(?:50|100)%\s*\)|circle\(\s*0(?:px|%)?\s*\)"
)
_TRANSFORMED_AWAY = re.compile(
    r"scale[xy]?\(\s*(?:0|0?\.0\d*)\s*[,)]|translate[xy]?\([^()]{0,30}-(?:\d{4}|9\d\d)"
)
_OVERFLOWS = ("overflow", "overflow-x", "overflow-y")
_MAY_HIDE = {
    "position",
    "clip-path",
    "transform",
    "margin-left",
    "margin-top",
    "text-indent",
    *_OVERFLOWS,
}


def hides_content(tag: str, values: Values, font_size: float) -> bool:
    if values.get("display") == "none":
        return True
    return not _MAY_HIDE.isdisjoint(values) and _Box(tag, values, font_size).is_out_of_sight()


class _Box:
    def __init__(self, tag: str, values: Values, font_size: float) -> None:
        self.tag, self.values, self.font_size = tag, values, font_size
        self.position = values.get("position", "static")
        self.is_lifted = self.position in ("absolute", "fixed")

    def is_out_of_sight(self) -> bool:
        values = self.values
        clip = values.get("clip-path", "") + (values.get("clip", "") if self.is_lifted else "")
        if self._is_placed_off_the_page() or _CLIPPED_AWAY.search(clip):
            return True
        is_in_the_flow = not self.is_lifted and values.get("float", "none") == "none"
        if is_in_the_flow and values.get("display", "inline") == "inline":
            return False  # sizes and transforms mean nothing to a run of text
        shift = min(self._length(name, 0) for name in ("margin-left", "margin-top", "text-indent"))
        if shift < -FAR or _TRANSFORMED_AWAY.search(values.get("transform", "")):
            return True
        clips = any(values.get(name, "visible") != "visible" for name in _OVERFLOWS)
        usual_display = built_in(self.tag).get("display")
        # A table grows to fit what it holds.
        grows = self.tag in TABLE_PARTS and values.get("display") == usual_display
        return clips and not grows and self._is_squeezed()

    def _is_placed_off_the_page(self) -> bool:
        if self.position == "static":
            return False
        left, top, right = (self._length(side, 0) for side in ("left", "top", "right"))
        if min(left, top) < -FAR or right > FAR:
            return True
        return self.is_lifted and (top < -ABOVE_THE_PAGE or left + self._length("width", FAR) <= 0)

    def _is_squeezed(self) -> bool:
        height, width = (
            max(
                min(self._length(side, FAR), self._length(f"max-{side}", FAR)),
                self._length(f"min-{side}", 0),
            )
            for side in ("height", "width")
        )
        if "height" not in self.values and self._length("line-height", FAR) == 0:
            height = 0
        # What overflows is still seen over the padding.
        sides = self.values.get("padding", "0").split()
        below = self._pixels(self.values.get("padding-bottom", sides[2 if sides[2:] else 0]), 0)
        return min(height + below, width) < SMALLEST_BOX

    def _length(self, name: str, otherwise: float) -> float:
        return self._pixels(self.values.get(name, ""), otherwise)

    def _pixels(self, value: str, otherwise: float) -> float:
        length = pixels(value, WINDOW_WIDTH if value.endswith("%") else self.font_size)
        return otherwise if length is None else length
