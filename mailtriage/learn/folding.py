"""Styled and look-alike letters made plain, so that a disguised word scores as the word."""

import re
import unicodedata
from functools import cache

from mailtriage.mail.clean import unusual_characters

PIECE = 2000  # characters normalised at once: a run of accents takes quadratic time

# Joiners, variation selectors, lines through or under a letter, and frames around it.
_DECORATION = re.compile(
    "[\u200c\u200d\ufe00-\ufe0f\u0305\u0332-\u0338\u033f\u0347\u035e\u035f\u20d0-\u20f0]"
)
# Where the letters are that NFKC leaves styled: small capitals, and enclosed ones.
_STYLED_RANGES = (
    *((0x262, 0x29F), (0x1D00, 0x1D22), (0x249C, 0x24B5), (0xA730, 0xA731), (0xA7AF, 0xA7AF)),
    (0x1F110, 0x1F189),
)
_STYLED = re.compile("[{}]".format("".join(f"{chr(a)}-{chr(b)}" for a, b in _STYLED_RANGES)))
_STYLED_NAME = re.compile(r"LATIN (?:LETTER SMALL CAPITAL|CAPITAL LETTER|SMALL LETTER) ([A-Z])$")
_OTHER_SCRIPTS = "\u0370-\u058f\u13a0-\u13f5"  # Greek, Cyrillic, Armenian and Cherokee
_OTHER = re.compile(f"[{_OTHER_SCRIPTS}]")
_LATIN = re.compile("[A-Za-z]")
_WORD = re.compile(r"[^\W\d_]+")
_PHRASE = re.compile(rf"[{_OTHER_SCRIPTS}](?:[\W\d]{{0,10}}+[{_OTHER_SCRIPTS}])*+")


def folded(text: str) -> str:
    """Call it before lower-casing: many letters look Latin in only one case."""
    if text.isascii():
        return text
    unusual = unusual_characters(text)
    if _DECORATION.search(unusual) or _STYLED.search(unusual):
        text = _STYLED.sub(lambda letter: _unstyled(letter[0]), _DECORATION.sub("", text))
    text = composed(text)
    if not _OTHER.search(unusual_characters(text)):
        return text
    text = _WORD.sub(_mixed_word, text)
    if len(_LATIN.findall(text)) > len(_OTHER.findall(text)):
        text = _PHRASE.sub(_whole_phrase, text)
    return text


def composed(text: str) -> str:
    """In Unicode's form NFKC."""
    # Normalising is quick if it changes nothing, and no-break spaces are mostly all that it would.
    text = text.replace("\xa0", " ")
    pieces = (text[at : at + PIECE] for at in range(0, len(text), PIECE))
    return "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)


@cache
def _unstyled(letter: str) -> str:
    name = _STYLED_NAME.search(unicodedata.name(letter, ""))
    if not name:
        return letter
    return name[1].lower() if "SMALL" in name[0] else name[1]


def _mixed_word(match: re.Match[str]) -> str:
    word = match[0]
    if word.isascii() or not _LATIN.search(word) or not _OTHER.search(word):
        return word
    return _as_latin(word)


def _whole_phrase(match: re.Match[str]) -> str:
    """Neighbours are judged together: a short Russian word in a Russian phrase is no disguise."""
    phrase = match[0]
    # Look-alikes of small capitals would make half of all Russian words Latin.
    is_disguise = all(_twin(letter).isascii() for letter in _OTHER.findall(phrase))
    return _as_latin(phrase) if is_disguise else phrase


def _as_latin(text: str) -> str:
    """Unchanged if one of its letters looks like no Latin one."""
    latin = _OTHER.sub(lambda letter: _unstyled(_twin(letter[0])), text)
    return text if _OTHER.search(latin) else latin


@cache
def _twin(letter: str) -> str:
    """The Latin letter that Unicode's confusables data gives for it, or else itself."""
    from confusable_homoglyphs.confusables import confusables_data  # a megabyte of JSON

    for twin in (str(entry["c"]) for entry in confusables_data.get(letter, ())):
        if twin == "l" and letter.isupper():
            return "I"  # the data has one entry for both
        if len(twin) == 1 and unicodedata.name(twin, "").startswith("LATIN"):
            return {"ĸ": "ᴋ", "ʍ": "ᴍ"}.get(twin, twin)
    return letter
