"""Apple Mail's message files: a byte count, the message, then a property list."""

import re

_COUNT = re.compile(rb"(\d{1,10}) *\r?\n(?=[!-9;-~]+:|From )")
_NUMBER = re.compile(rb"<key>(flags|date-received)</key>\s*<(?:integer|real)>(\d{1,20})")


def unpack(data: bytes) -> tuple[bytes, dict[bytes, int]]:
    """The message and its numeric properties. Any other file comes back as it is."""
    match = _COUNT.match(data)
    if not match:
        return data, {}
    # The count is wrong once line ends have been converted, so the list's own start comes first.
    end = data.rfind(b"<?xml")
    if end < 0 or b"<plist" not in data[end : end + 300]:
        end = match.end() + int(match[1])
    properties = {key: int(value) for key, value in _NUMBER.findall(data, end)}
    return data[match.end() : end], properties
