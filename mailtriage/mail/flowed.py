"""`format=flowed` (RFC 3676): a line that ends in a space goes on in the next."""

import re

_FLOWED = re.compile(rb"""\bformat\s*=\s*["']?flowed""", re.IGNORECASE)
_DELETES_SPACE = re.compile(rb"""\bdelsp\s*=\s*["']?yes""", re.IGNORECASE)
_SIGNATURE = "-- "


def unflowed(text: str, content_type: bytes) -> str:
    """The text with each paragraph on one line, if its type says that it is flowed."""
    if not _FLOWED.search(content_type):
        return text
    deletes_space = bool(_DELETES_SPACE.search(content_type))
    pieces: list[str] = []
    open_depth = None  # the quote depth of a paragraph that goes on
    for line in text.replace("\r\n", "\n").split("\n"):
        content = line.lstrip(">")
        depth = len(line) - len(content)
        content = content.removeprefix(" ")
        # An empty line stays one: many mailers leave a space at the end of a paragraph.
        if depth != open_depth or content in ("", _SIGNATURE):
            pieces.append("\n" + ">" * depth + (" " if depth and content else ""))
        goes_on = content.endswith(" ") and content != _SIGNATURE
        pieces.append(content[:-1] if goes_on and deletes_space else content)
        open_depth = depth if goes_on else None
    return "".join(pieces)[1:]
