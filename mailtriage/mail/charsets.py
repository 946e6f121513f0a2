"""Bytes to text, by the WHATWG Encoding Standard as browsers follow it."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache

from fast_mail_parser import PyMail, parse_email

DETECTED_BYTES = 8192
META_BYTES = 8192  # browsers look past the standard's 1,024 while they are in the head

# Mail uses these, and the standard leaves them out or reads them as one replacement mark.
MAIL_ONLY = {"cp437", "cp850", "cp852", "hz", "iso2022_jp_2", "iso2022_kr", "utf-32"}
_NOT_LIKE_ASCII = ("utf-7", "utf-16", "utf-32", "unicode", "csunicode", "ucs-2", "hz", "iso2022")
_NO_DECLARATION = {"ascii", "iso-2022-cn", "iso-2022-cn-ext", "replacement", "x-user-defined"}
# Python's names for what the standard has under another.
_WEB_NAMES = {
    "big5hkscs": "big5",
    "cp874": "windows-874",
    "cp932": "shift_jis",
    "cp949": "euc-kr",
    "cp950": "big5",
    "euc_jp": "euc-jp",
    "euc_kr": "euc-kr",
    "iso2022_jp": "iso-2022-jp",
    "mac-cyrillic": "x-mac-cyrillic",
    "mac-roman": "macintosh",
    "utf-16-be": "utf-16be",
    "utf-16-le": "utf-16le",
}
# With no other clue the detector takes these for letters, and reads "£5" as Polish.
_WESTERN_SIGNS = "€…‘’“”•–—™\xa0£©«®°´·»".encode("cp1252")
_LABEL = re.compile(r"[\w.:+-]{1,40}", re.ASCII)
_META = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<meta\s[^<>]*?charset\s*=\s*["']?\s*([\w.:+-]+)""", re.I | re.S
)
# The standard marks two shifts in a row as an error, but joined encoded words always have them.
_IDLE_SHIFT = re.compile(rb"\x1b(?:\([BJI]|\$[@B])(?=\x1b[($])")


def to_text(data: bytes, charset: str = "", *, is_html: bool = False) -> str:
    """Decode by the declared charset, or else by that of the HTML, or else by a guess."""
    name = _encoding(charset)
    if not name and is_html:
        name = _meta_encoding(data)
    if data.isascii() and b"\x1b" not in data and not name.startswith(_NOT_LIKE_ASCII):
        return data.decode()
    if not name or (name == "iso-2022-jp" and not data.isascii()):  # 7 bits by definition
        name = _guess(data)
    if name in MAIL_ONLY:
        return data.decode(name, "replace")
    if name == "iso-2022-jp":
        data = _IDLE_SHIFT.sub(b"", data)
    return "".join(_parsed(data, name).text_plain)


def _parsed(data: bytes, name: str) -> PyMail:
    """The MIME library holds Firefox's decoders, and offers them only for whole messages."""
    return parse_email(b'Content-Type: text/plain; charset="%s"\n\n%s' % (name.encode(), data))


@lru_cache(maxsize=256)
def _encoding(label: str) -> str:
    """The name to decode by. Empty if unknown, or if a mere default such as "us-ascii"."""
    if not _LABEL.fullmatch(label):
        return ""
    name = label.lower()
    with suppress(LookupError):
        name = codecs.lookup(name).name
    name = _WEB_NAMES.get(name, name)
    if name in _NO_DECLARATION:
        return ""
    return name if name in MAIL_ONLY or not _parsed(b"a", name).warnings else ""


def _meta_encoding(markup: bytes) -> str:
    for label in _META.findall(markup[:META_BYTES]):
        if name := _encoding(label.decode()):
            if name in ("iso8859-1", "cp1252") and _is_utf_8(markup):
                return "utf-8"  # an editor's default, left in a page that was converted
            # The tag was just read as ASCII, so it cannot be in UTF-16.
            return "" if name.startswith(("utf-16", "utf-32", "utf-7", "unicode")) else name
    return ""


def _is_utf_8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _guess(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if data.isascii() and b"\x1b$" in data:
        return "iso2022_kr" if b"\x1b$)C" in data else "iso-2022-jp"
    if _is_utf_8(data):
        return "utf-8"
    if data.translate(None, _WESTERN_SIGNS).isascii():
        return "cp1252"
    from chardet import EncodingEra, detect  # few messages need it

    start = max(len(data) - len(data.lstrip(bytes(range(128)))) - 100, 0)
    sample = data[start : start + DETECTED_BYTES]
    found = detect(sample, prefer_superset=True, encoding_era=EncodingEra.MODERN_WEB)
    return _encoding(found["encoding"] or "") or "cp1252"
