"""The one cleaner for text that comes from mail. It runs last, after every kind of decoding."""

import re

# Controls, soft hyphens, fillers, zero-width and bidi marks, and surrogates.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b\u200e\u200f"
    "\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb]"
)
_INDIC = "\u0900-\u0dff\u0f00-\u109f\u1780-\u17ff"  # with Tibetan, Burmese and Khmer
_JOINING = f"\u0600-\u08ff\u1800-\u18af\ufb50-\ufdff\ufe70-\ufefc{_INDIC}"  # Arabic and its kin
_EMOJI = "\u2190-\u2bff\U0001f300-\U0001faff"
_JOINERS_AND_TAGS = "\u200c\u200d\U000e0000-\U000e007f"
_JOINER_OR_TAG = re.compile(f"[{_JOINERS_AND_TAGS}]")
# A run of them, with the start that spelling needs as its group.
_JOINER_RUN = re.compile(
    f"(?=[{_JOINERS_AND_TAGS}])("
    f"(?<=[{_JOINING}])[\u200c\u200d](?=[{_JOINERS_AND_TAGS}]*+[{_JOINING}])"
    f"|(?<=[{_JOINING}])\u200d|(?<=[{_INDIC}])\u200c"  # these shape the last letter of a word
    f"|(?<=[{_EMOJI}\ufe0f])\u200d(?=[{_EMOJI}])"
    "|(?<=\U0001f3f4)[\U000e0061-\U000e007a]{5}\U000e007f"  # the flag of Wales, for one
    f")?[{_JOINERS_AND_TAGS}]*"
)
_LINE_BREAK = re.compile("[\r\v\f\x85\u2028\u2029]")
_NEEDS_CLEANING = re.compile(f"{_HIDDEN.pattern}|{_JOINER_OR_TAG.pattern}")
_USUAL = bytes([9, 10, *range(32, 127)])
_ASCII_LINE_BREAKS = bytes.maketrans(b"\r\v\f", b"\n\n\n")
_ASCII_CONTROLS = bytes([*range(9), *range(14, 32), 127])


def clean(text: str) -> str:
    """Remove whatever a terminal would obey or hide. Tabs and needed joiners stay.

    Every kind of line break becomes a line feed, as dropping one would join two words.
    """
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if text.isascii():  # most mail, and five times as fast
        return text.encode().translate(_ASCII_LINE_BREAKS, _ASCII_CONTROLS).decode()
    if not _NEEDS_CLEANING.search(unusual_characters(text)):
        return text
    text = _HIDDEN.sub("", _LINE_BREAK.sub("\n", text))
    return _JOINER_RUN.sub(r"\1", text) if _JOINER_OR_TAG.search(text) else text


def unusual_characters(text: str) -> str:
    """The text less its printable ASCII, tabs and line feeds: much less for a pattern to search."""
    data = text.encode(errors="surrogatepass")
    return data.translate(None, _USUAL).decode(errors="surrogatepass")


def one_line(text: str) -> str:
    """`clean`, with every run of white space made one space."""
    if not (text.isascii() and text.isprintable()):
        text = clean(text)
    return " ".join(text.split())
