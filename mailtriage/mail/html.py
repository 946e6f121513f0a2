"""HTML as a reader sees it, with each link's target beside its text. Nothing is fetched."""

import re

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLParserException

from mailtriage.mail.clean import clean

TAG_LIMIT = 30_000  # parsing slows with depth; a long newsletter has 3,000 tags
REOPEN_LIMIT = 2_000_000  # each tag can make the parser copy every unclosed <b> or <font>
SMALL = 100_000  # characters: with under 1,000 tags, too few to be costly
TARGET_WIDTH = 60  # a longer link is a tracker's, and only its host says anything

# Each selector costs a walk of the page, so it is used only where its word occurs.
_UNSEEN = {
    "title": "<title",
    "[hidden]": "hidden",
    '[style*="display:none" i]': "display:none",
    '[style*="display: none" i]': "display: none",
}
_NOWHERE = "(#)"  # the target of a link that is only there for its looks
_TAG = re.compile(r"<[^<>]*>")
_FORMATTING = re.compile(
    r"<(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\s[^<>]*", re.IGNORECASE
)
_CROWDED_TAG = re.compile(r"<\w++(?:[\s/]++[^\s/<>]++){2000}")
_FRAMES = re.compile(r"</?(?:frameset|noframes)\b[^<>]*>", re.IGNORECASE)
_HOST = re.compile(r"([a-z]+:)[/\\]{2}(?:[^/\\?#]*@)?([^/\\?#:\s]*)", re.IGNORECASE)
_TARGET = re.compile(r"\(((?i:https?|ftp|mailto|tel|javascript|data):\S*)")


def host_of(url: str) -> str:
    """The host that a browser would visit: `https://bank@evil/` is evil."""
    match = _HOST.match(url)
    return match[2].lower() if match else ""


def render(html: str) -> str | None:
    """Readable text, in which a link is `its text <its target>`. None past the limits."""
    if not _within_limits(html):
        return None
    if "<!--" in html:  # a comment that never ends would hide all the rest
        closed, end, rest = html.rpartition("-->")
        html = closed + end + rest.replace("<!--", "<!")
    try:
        return _text(html) or _text(_exposed(html))
    except HTMLParserException:
        return None


def render_flat(html: str) -> str:
    """The text alone, at a cost that no markup can raise."""
    return _text(_TAG.sub(" ", html).replace("<", "&lt;"))


def _exposed(html: str) -> str:
    """Without the frames or the unclosed tag that can leave a page blank."""
    closed, end, rest = _FRAMES.sub("", html).rpartition(">")
    return closed + end + rest.replace("<", "&lt;")


def _within_limits(html: str) -> bool:
    tags = html.count("<")
    if len(html) < SMALL and tags < 1000:
        return True
    if tags > TAG_LIMIT or (len(html) > SMALL and _CROWDED_TAG.search(html)):
        return False
    return tags * sum(len(tag.split()) for tag in set(_FORMATTING.findall(html))) <= REOPEN_LIMIT


def _text(html: str) -> str:
    lowered = html.lower()
    unseen = [selector for selector, word in _UNSEEN.items() if word in lowered]
    text = extract_plain_text(
        html, skip_elements=unseen, links=True, noscript=True, form_fields=True
    )
    spaced = _TARGET.sub(_shortened, clean(text).replace(_NOWHERE, "")).split("\n")
    lines = [""]
    for line in map(" ".join, map(str.split, spaced)):
        if line != lines[-1] or (line and not line.endswith(">")):  # no runs of gaps or of one link
            lines.append(line)
    return "\n".join(lines).strip()


def _shortened(link: re.Match[str]) -> str:
    target, bracket, after = link[1].rpartition(")")  # in the pattern, this would be quadratic
    return _target(target) + after if bracket else link[0]


def _target(target: str) -> str:
    if len(target) > TARGET_WIDTH or "@" in target:
        match = _HOST.match(target)
        if match:
            return f"<{match[1]}//{match[2]}/…>"
    return f"<{target}>" if len(target) <= TARGET_WIDTH else f"<{target[:TARGET_WIDTH]}…>"
