"""Outlook's winmail.dat (MS-OXTNEF): its body and the names of its files.

Read here because tnefparse loops as often as a count in the file says, which may be billions.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from mailtriage.mail.charsets import to_text

ITEM_LIMIT = 5000  # attributes in a file, and values in all of them; real files have hundreds
PACKED_RTF_LIMIT = 256 * 1024  # it is unpacked byte by byte, to at most eight times the size

_SIGNATURE = b"\x78\x9f\x3e\x22"
_FILE_LEVEL = 2
_BODY, _FILE_START, _FILE_NAME, _CODE_PAGE = 0x800C, 0x9002, 0x8010, 0x9007
_PROPERTY_LISTS = (0x9003, 0x9005)
_PLAIN, _RTF, _HTML, _LONG_NAME, _HTML_CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3707, 0x3FDE
_UNICODE, _MULTIPLE, _NAMED = 0x1F, 0x1000, 0x8000
_COUNTED_TYPES = (0x0D, 0x1E, _UNICODE, 0x102)
_WIDTHS = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}  # the others take 4 bytes


@dataclass(frozen=True)
class Winmail:
    plain: str
    html: str
    names: list[str]


def read_winmail(data: bytes) -> Winmail:
    if not data.startswith(_SIGNATURE):
        raise ValueError("not TNEF")
    message: dict[int, tuple[int, bytes]] = {}
    files: list[dict[int, tuple[int, bytes]]] = []
    for level, tag, kind, value in islice(_items(data), ITEM_LIMIT):
        if tag == _FILE_START:
            files.append({})
        (files[-1] if level == _FILE_LEVEL and files else message)[tag] = (kind, value)

    def text(fields: dict[int, tuple[int, bytes]], tag: int, page: int = _CODE_PAGE) -> str:
        kind, value = fields.get(tag, (0, b""))
        number = int.from_bytes(message.get(page, (0, b""))[1][:4], "little")
        charset = "utf-16le" if kind == _UNICODE else f"cp{number}"
        return to_text(value, charset, is_html=tag == _HTML).rstrip("\0")

    plain = text(message, _PLAIN) or text(message, _BODY)
    html = text(message, _HTML, _HTML_CODE_PAGE)
    if not plain and not html and _RTF in message:
        plain = _unpacked_rtf(message[_RTF][1])
    names = [text(file, _LONG_NAME) or text(file, _FILE_NAME) for file in files]
    return Winmail(plain, html, names)


def _unpacked_rtf(packed: bytes) -> str:
    from compressed_rtf import decompress

    from mailtriage.mail.rtf import rtf_text

    if len(packed) > PACKED_RTF_LIMIT:
        raise ValueError("too large")
    return rtf_text(decompress(packed))


def _items(data: bytes) -> Iterator[tuple[int, int, int, bytes]]:
    """The level (1 for the message, 2 for a file), tag, type and value of all that it holds."""
    at = 6
    while at + 11 <= len(data):
        level, tag, _, size = struct.unpack_from("<BHHI", data, at)
        value = data[at + 9 : at + 9 + size]
        if len(value) < size:
            raise ValueError("cut short")
        at += size + 11
        yield level, tag, 0, value
        if tag in _PROPERTY_LISTS:
            yield from ((level, *found) for found in _properties(value))


def _properties(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    at = 0

    def take(size: int) -> bytes:
        nonlocal at
        if at + size > len(data):
            raise ValueError("cut short")
        start, at = at, at + size + -size % 4
        return data[start : start + size]

    def number() -> int:
        return int.from_bytes(take(4), "little")

    for _ in range(min(number(), ITEM_LIMIT)):
        kind, tag = struct.unpack("<HH", take(4))
        if tag >= _NAMED:
            take(16)
            take(number() if number() else 4)  # a name, or a number for one
            tag = 0
        single = kind & ~_MULTIPLE
        is_counted = single in _COUNTED_TYPES
        yield 0, 0, b""  # so that a property with no values counts against the limit
        for _ in range(number() if is_counted or kind & _MULTIPLE else 1):
            yield tag, single, take(number() if is_counted else _WIDTHS.get(single, 4))
