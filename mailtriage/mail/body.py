"""What a person reads of a message: its text and attachments."""

from dataclasses import dataclass

from mailtriage.mail import html, mime
from mailtriage.mail.clean import clean, one_line
from mailtriage.mail.headers import Headers

TEXT_LIMIT = 2 * 1024 * 1024  # characters of plain text in a message, and as many of HTML
SAME_TEXT = 0.7  # the share of a plain alternative's words that makes it the HTML's twin
WORDS_COMPARED = 80  # spread evenly over the text
SHORTEST_WORD = 5  # letters; any two texts share the shorter ones
TEXT_COMPARED = 200_000  # characters


@dataclass(frozen=True)
class Body:
    text: str
    attachments: tuple[mime.Attachment, ...]
    notices: tuple[str, ...]


def read_body(headers: Headers, raw: bytes) -> Body:
    texts: list[str] = []
    attachments: list[mime.Attachment] = []
    notices: list[str] = []
    plain_room = html_room = TEXT_LIMIT
    for part in mime.parts(headers, raw):
        if isinstance(part, mime.Notice):
            notices.append(part.text)
        elif isinstance(part, mime.Attachment):
            attachments.append(mime.Attachment(part.name, one_line(part.kind)))
        else:
            if len(part.plain) > plain_room or len(part.html) > html_room:
                notices.append(f"Text past {TEXT_LIMIT:,} characters is not shown.")
            plain, markup = part.plain[:plain_room], part.html[:html_room]
            plain_room, html_room = plain_room - len(plain), html_room - len(markup)
            rendered = html.render(markup) if markup else ""
            if rendered is None:
                notices.append("Its HTML is too large or too deep: shown without layout or links.")
                rendered = html.render_flat(markup)
            texts += _worth_reading(clean(plain).strip("\n").rstrip(), rendered)
    return Body("\n\n".join(texts), tuple(attachments), tuple(dict.fromkeys(notices)))


def _worth_reading(plain: str, rendered: str) -> list[str]:
    """A mail client shows the HTML. The plain form follows only if it says something else."""
    if not plain or not rendered:
        return [text for text in (rendered, plain) if text]
    words = plain[:TEXT_COMPARED].split()
    spread = words[:: len(words) // WORDS_COMPARED + 1]
    sample = [word for word in spread if len(word) >= SHORTEST_WORD and word.isalpha()]
    shown = rendered[: 2 * TEXT_COMPARED]
    if sample and sum(word in shown for word in sample) >= SAME_TEXT * len(sample):
        return [rendered]
    return [rendered] if plain in rendered else [rendered, "[Plain-text version]", plain]
