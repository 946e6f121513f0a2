"""CSS and HTML colours, and whether text of one can be seen on another."""

import colorsys
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import webcolors

FAINTEST = 20  # of 255: the least difference, in some channel, that can be read

_FUNCTION = re.compile(r"(rgb|hsl)a?\(([^()]*)\)")
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))(%?)")
_HEX = re.compile(r"#?([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")


class Colour(NamedTuple):
    red: float
    green: float
    blue: float
    alpha: float = 1.0

    def over(self, ground: "Colour") -> "Colour":
        pairs = zip(self[:3], ground[:3], strict=True)
        return Colour(*(own * self.alpha + under * (1 - self.alpha) for own, under in pairs))


BLACK, WHITE = Colour(0, 0, 0), Colour(255, 255, 255)
CLEAR = Colour(0, 0, 0, 0)


@lru_cache(4096)
def is_legible(text: Colour, ground: Colour | None) -> bool:
    """A ground of None is a picture, on which any text that is not transparent may be seen."""
    if ground is None:
        return text.alpha * 255 > FAINTEST
    return any(abs(a - b) > FAINTEST for a, b in zip(text.over(ground), ground, strict=True))


@lru_cache(4096)
def css_colour(value: str) -> Colour | None:
    if value == "transparent":
        return CLEAR
    if function := _FUNCTION.fullmatch(value):
        return _from_numbers(function[1], _NUMBER.findall(function[2]))
    if digits := _HEX.fullmatch(value):
        full = digits[1] if len(digits[1]) > 4 else "".join(2 * digit for digit in digits[1])
        red, green, blue, alpha = bytes.fromhex(full.ljust(8, "f"))
        return Colour(red, green, blue, alpha / 255)
    with suppress(ValueError):
        return Colour(*webcolors.name_to_rgb(value))
    return None


@lru_cache(4096)
def as_css(attribute: str) -> str:
    """The colour in an attribute such as `bgcolor`. A browser makes one of nearly any text."""
    with suppress(ValueError):
        return "#{:02x}{:02x}{:02x}".format(*webcolors.html5_parse_legacy_color(attribute[:128]))
    return ""


def _from_numbers(kind: str, numbers: list[tuple[str, str]]) -> Colour | None:
    if len(numbers) not in (3, 4):
        return None
    wholes = (255, 255, 255, 1) if kind == "rgb" else (360, 100, 100, 1)
    shares = [
        float(number[:12]) / (100 if percent else whole)
        for (number, percent), whole in zip(numbers, wholes, strict=False)
    ]
    first, second, third, alpha = (min(max(share, 0), 1) for share in (*shares, 1)[:4])
    channels = (first, second, third)
    if kind == "hsl":
        channels = colorsys.hls_to_rgb(shares[0] % 1, third, second)
    return Colour(255 * channels[0], 255 * channels[1], 255 * channels[2], alpha)
