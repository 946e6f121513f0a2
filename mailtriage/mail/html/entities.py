"""HTML read as a string, with no parser: its character references, and its text between tags."""

import html
import re

_LONG_NUMBER = re.compile(r"&#([0-9]{100,})")
_TAG = re.compile(r"<[^<>]*>")


def with_short_references(markup: str) -> str:
    """Python refuses a number of thousands of digits. Any of eight is already no character."""
    return _LONG_NUMBER.sub(lambda number: f"&#0{number[1].lstrip('0')[:8]}", markup)


def unescaped(markup: str) -> str:
    return html.unescape(with_short_references(markup))


def without_tags(markup: str) -> str:
    return unescaped(_TAG.sub(" ", markup))
