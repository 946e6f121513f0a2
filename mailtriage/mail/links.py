"""Where a link leads, and how that is written."""

import re

TARGET_WIDTH = 60  # a longer link is a tracker's, and only its host says anything

_HOST = re.compile(r"([a-z]+:)[/\\]{2}(?:[^/\\?#]*@)?([^/\\?#:\s]*)", re.IGNORECASE)


def host_of(url: str) -> str:
    """The host that a browser would visit: `https://bank@evil/` is evil."""
    match = _HOST.match(url)
    return match[2].lower() if match else ""


def shortened(url: str) -> str:
    if (len(url) > TARGET_WIDTH or "@" in url) and (match := _HOST.match(url)):
        return f"{match[1]}//{match[2]}/…"
    return url if len(url) <= TARGET_WIDTH else f"{url[:TARGET_WIDTH]}…"
