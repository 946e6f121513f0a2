"""HTML as a reader sees it, with each link's target beside its text. Nothing is fetched."""

import re

from resiliparse.extract.html2text import extract_plain_text

from mailtriage.mail.clean import clean

SIZE_LIMIT = 2 * 1024 * 1024  # characters; Gmail clips a message at a twentieth of this
TAG_LIMIT = 30_000  # parsing slows with depth; a long newsletter has 3,000 tags
TARGET_WIDTH = 60  # a longer link is a tracker's, and only its host says anything

_UNSEEN = ["title", "[hidden]", '[style*="display:none" i]', '[style*="display: none" i]']
_TAG = re.compile(r"<[^<>]*>")
_HOST = re.compile(r"([a-z]+:)[/\\]{2}(?:[^/\\?#]*@)?([^/\\?#:\s]*)", re.IGNORECASE)
_TARGET = re.compile(r"\(((?i:https?|ftp|mailto|tel|javascript|data):\S*)\)")


def host_of(url: str) -> str:
    """The host that a browser would visit: `https://bank@evil/` is evil."""
    match = _HOST.match(url)
    return match[2].lower() if match else ""


def within_limits(html: str) -> bool:
    return len(html) < TAG_LIMIT or (len(html) <= SIZE_LIMIT and html.count("<") <= TAG_LIMIT)


def render(html: str) -> str:
    """Readable text, in which a link is `its text <its target>`."""
    if not within_limits(html):
        html = _TAG.sub(" ", html[:SIZE_LIMIT]).replace("<", "&lt;")
    text = extract_plain_text(
        html, skip_elements=_UNSEEN, links=True, noscript=True, form_fields=True
    )
    lines = [""]
    for spaced in _TARGET.sub(_shortened, clean(text)).split("\n"):
        line = " ".join(spaced.split())
        if line != lines[-1] or (line and not line.endswith(">")):  # no runs of gaps or of one link
            lines.append(line)
    return "\n".join(lines).strip()


def _shortened(link: re.Match[str]) -> str:
    target = link[1]
    if len(target) > TARGET_WIDTH or "@" in target:
        match = _HOST.match(target)
        if match:
            return f"<{match[1]}//{match[2]}/…>"
    return f"<{target}>" if len(target) <= TARGET_WIDTH else f"<{target[:TARGET_WIDTH]}…>"
