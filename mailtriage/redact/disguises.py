"""Undoing what could hide a detail from the patterns, but not from a reader or a program."""

import re
import unicodedata
from urllib.parse import unquote

from mailtriage.mail.clean import clean
from mailtriage.mail.headers import header_text
from mailtriage.mail.html import entities

MOST_LAYERS = 10  # of escapes that are undone; a word with more is replaced whole

ESCAPE = re.compile(r"%[\dA-Fa-f]{2}|&#|&\w+;|=[2-7C-F][\dA-F]|\\u00|\\x[2-7]")
_BYTE_ESCAPE = re.compile(r"(?:=(?=[2-9A-F][\dA-F])|\\u00(?=[2-7])|\\x)([\dA-Fa-f]{2})")
_BRACKETED_LINK = re.compile(r"<(?:https?|mailto):[^<>]{1,4000}>")
_ENCODED_WORDS = re.compile(r"(?:=\?[\w-]+\?[bBqQ]\?[!->@-~]*\?= ?)+")
_SOFT_BREAK = re.compile(r"=(?<=[^\n]{60}[^=\n]=)\n")


def undisguised(text: str) -> str:
    """Cleaned, with wrapped links joined and encoded words decoded."""
    text = clean(text)
    if "<" in text:  # a link that was wrapped or folded
        text = _BRACKETED_LINK.sub(lambda link: "".join(link[0].split()), text)
    if "=?" in text:  # in the headers that a bounce or a forward quotes
        text = _ENCODED_WORDS.sub(lambda words: header_text(words[0].encode()) + " ", text)
    if "=\n" in text:  # of quoted-printable that was not declared
        text = _SOFT_BREAK.sub("", text)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def unescaped(word: str) -> str:
    """Less one layer of each kind of escape."""
    return clean(entities.unescaped(unquote(_BYTE_ESCAPE.sub(r"%\1", word))))


def has_too_many_layers(word: str) -> bool:
    for _ in range(MOST_LAYERS):
        if (plain := unescaped(word)) == word:
            return False
        word = plain
    return True
