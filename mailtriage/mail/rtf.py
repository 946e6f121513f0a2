"""The text of a body in Rich Text Format."""

import re

from striprtf.striprtf import font_table_group, rtf_to_text

RTF_LIMIT = 512 * 1024  # the library reads it one character at a time

_FONT = re.compile(r"\\f(\d{1,6})[^;]{0,80}?\\fcharset(\d{1,3})")
_FIELD = re.compile(r"(\\field)(?=\{)", re.IGNORECASE)


def rtf_text(data: bytes) -> str:
    if not data.lstrip().startswith(b"{\\rtf"):
        raise ValueError("not RTF")
    source = data[:RTF_LIMIT].decode("cp1252", "replace")
    # The library's patterns for fonts and links can backtrack for hours. So it gets a tidy font
    # table, and fields that it does not take for links.
    if table := font_table_group(source):  # type: ignore[no-untyped-call]
        fonts = "".join(rf"{{\f{n}\fcharset{charset} x;}}" for n, charset in _FONT.findall(table))
        source = source.replace(table, rf"{{\fonttbl{fonts}}}", 1)
    text: str = rtf_to_text(_FIELD.sub(r"\1 ", source), errors="replace")  # type: ignore[no-untyped-call]
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins emoji halves
