"""Bodies that come in another format: invitations, RTF, winmail.dat and S/MIME.

Their readers are imported on first use, as most mail needs none.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from mailtriage.mail.charsets import to_text
from mailtriage.mail.clean import one_line
from mailtriage.mail.headers import charset_of
from mailtriage.mail.html.entities import without_tags
from mailtriage.mail.parts import Attachment, Notice, Part, Text

OPENED_LIMIT = 5  # in one message, as each may cost a good part of a second
SAME_WORDS = 0.8  # the share of a text's words that the rest must hold for it to be a repeat
TEXT_COMPARED = 200_000  # characters

PGP_NOTICE = Notice("It is encrypted with PGP: only a mail client with the key can read it.")
SMIME_NOTICE = Notice("It is encrypted with S/MIME: only a mail client with the key can read it.")
RPMSG_NOTICE = Notice("It is encrypted by Microsoft: only Outlook, signed in, can read it.")

_WORD = re.compile(r"\w+")


class Format(Enum):
    CALENDAR = "calendar invitation"
    RTF = "RTF body"
    WINMAIL = "winmail.dat"
    SMIME = "S/MIME wrapper"


@dataclass(frozen=True)
class Container:
    format: Format
    file: Attachment
    data: bytes
    content_type: str
    is_attached: bool


Reader = Callable[[bytes], list[Part | Container]]  # gives the parts of a message


def format_of(kind: str, name: str, *, is_whole_body: bool) -> Format | None:
    """The format of a part that may hold the body. Documents that are attached stay closed."""
    name = name.lower()
    if kind in ("text/calendar", "text/x-vcalendar", "application/ics"):
        return Format.CALENDAR
    if kind in ("application/ms-tnef", "application/vnd.ms-tnef") or name == "winmail.dat":
        return Format.WINMAIL
    if kind in ("text/rtf", "application/rtf") and name in ("", "rtf-body.rtf"):  # from readpst
        return Format.RTF
    if name == "smime.p7m" or (kind.endswith("pkcs7-mime") and (is_whole_body or not name)):
        return Format.SMIME
    return None


def opened(found: list[Part | Container], read: Reader) -> list[Part]:
    """The parts, with what each container holds in its place."""
    texts = [part for part in found if isinstance(part, Text)]
    result: list[Part] = []
    room = OPENED_LIMIT
    waiting = found[::-1]
    while waiting:
        part = waiting.pop()
        if not isinstance(part, Container):
            result.append(part)
        elif room == 0:
            result += [part.file, Notice(f"Not every {part.format.value} in it is read.")]
        else:
            room -= 1
            inside = _open(part, _words(texts), read)
            texts += [text for text in inside if isinstance(text, Text)]
            waiting += inside[::-1]
    return result


def _open(container: Container, shown_words: set[str], read: Reader) -> Sequence[Part | Container]:
    """`shown_words` are those of the message's other texts, which need not be shown twice."""
    if shown_words and container.is_attached and container.format in (Format.CALENDAR, Format.RTF):
        return [container.file]
    try:
        match container.format:
            case Format.CALENDAR:
                return [*_invitation(container, shown_words), container.file]
            case Format.RTF:
                return _rtf(container)
            case Format.WINMAIL:
                return list(_winmail(container, shown_words))
            case Format.SMIME:
                return _smime(container, read)
    except Exception:  # on damaged input the libraries raise every kind, even this bare one
        return [container.file, Notice(f"Its {container.format.value} cannot be read.")]


def _invitation(container: Container, shown_words: set[str]) -> Iterator[Part]:
    from mailtriage.mail.invitation import events

    found = events(to_text(container.data, charset_of(container.content_type.encode())))
    if not any(event.heading or event.description for event in found):
        raise ValueError("no event")
    for event in dict.fromkeys(found):
        description = (
            "" if _is_repeat(Text(html=event.description), shown_words) else event.description
        )
        yield Text(f"{event.heading}\n\n{description}".strip())
        shown_words = shown_words | _words([Text(description)])


def _rtf(container: Container) -> list[Part]:
    from mailtriage.mail.rtf import RTF_LIMIT, rtf_text

    text = Text(rtf_text(container.data))
    if len(container.data) > RTF_LIMIT:
        return [text, Notice(f"Only the first {RTF_LIMIT >> 10} KB of its RTF body are read.")]
    return [text]


def _winmail(container: Container, shown_words: set[str]) -> Iterator[Part]:
    from mailtriage.mail.winmail import read_winmail

    winmail = read_winmail(container.data)
    text = Text(winmail.plain, winmail.html)
    if not _is_repeat(text, shown_words):
        yield from (Notice("Its text was inside winmail.dat."), text)
    elif not shown_words:
        yield Notice("Its winmail.dat holds no text.")
    yield container.file
    yield from (Attachment(name, "") for name in map(one_line, winmail.names) if name)


def _smime(container: Container, read: Reader) -> list[Part | Container]:
    from mailtriage.mail.smime import signed_content

    is_enveloped = "enveloped-data" in container.content_type.lower()
    content = None if is_enveloped else signed_content(container.data)
    if content is None:
        return [container.file, SMIME_NOTICE]
    notice = Notice("Its text was inside an S/MIME signature, which is not checked.")
    return [notice, *read(content)]


def _is_repeat(text: Text, shown_words: set[str]) -> bool:
    words = _words([text])
    return len(words & shown_words) >= SAME_WORDS * len(words)


def _words(texts: list[Text]) -> set[str]:
    plain = " ".join(text.plain for text in texts)[:TEXT_COMPARED]
    markup = " ".join(text.html for text in texts)[:TEXT_COMPARED]
    return set(_WORD.findall(f"{plain} {without_tags(markup)}".casefold()))
