"""The one cleaner for text that comes from mail. It runs last, after every kind of decoding."""

import re

# Controls, soft hyphens, fillers, zero-width and bidi marks, surrogates and tag characters.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b-\u200f"
    "\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_ASCII_CONTROLS = bytes([*range(9), *range(11, 32), 127])


def clean(text: str) -> str:
    """Remove whatever a terminal would obey or hide. Line feeds and tabs stay."""
    if text.isascii():  # most mail, and five times as fast
        return text.encode().translate(None, _ASCII_CONTROLS).decode()
    return _HIDDEN.sub("", text)


def one_line(text: str) -> str:
    """`clean`, with every run of white space made one space."""
    return " ".join(clean(text).split())
