"""Text as the search index and its queries spell it: words in any script, with no case or accents.

SQLite's `ascii` tokenizer then finds the words. It takes all that is not ASCII for letters.
"""

import re
import unicodedata

from mailtriage.learn.folding import composed

# Accents, and the vowel marks that Hebrew and Arabic mostly leave out.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]")
# Thai, Lao, Tibetan, Burmese, Khmer, Chinese, Japanese and Korean: a space does not end each word.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]"
)
_TRADE_MARK = re.compile("[™℠]")  # or it would become letters of the word before it
_FIRST_PICTURE = "\u2300"  # the symbols before it, such as ® and °, are punctuation
_STROKED = str.maketrans("łøđı", "lodi")
_WORD = re.compile(r"[^\x00-/:-@\[-`{-\x7f]+")


class _Spellings(dict[int, str]):
    """A table for `str.translate` that works out each character when it is first met."""

    def __missing__(self, code: int) -> str:
        self[code] = spelling = _spelling(chr(code))
        return spelling


_SPELLINGS = _Spellings()


def searchable(text: str) -> str:
    return text if text.isascii() else composed(_TRADE_MARK.sub(" ", text)).translate(_SPELLINGS)


def words_in(text: str) -> list[str]:
    return _WORD.findall(searchable(text).lower())


def _spelling(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf":  # a joiner
        return ""
    is_picture = category == "So" and character >= _FIRST_PICTURE
    if category[0] in "PSZC" and not is_picture:
        return " "
    if is_picture or _UNSPACED.match(character):
        return f" {character} "
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", character.casefold()))
    return plain.translate(_STROKED)
