"""A message as paragraphs for the reader: its heading, then its text."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from mailtriage.core.questions import Question
from mailtriage.mail.body import Body
from mailtriage.mail.document import BOLD, IMAGE, ITALIC, STRUCK, Line, Span
from mailtriage.mail.links import TARGET_WIDTH, shortened
from mailtriage.plurals import counted
from mailtriage.store.rules import Rule
from mailtriage.ui.paragraphs import Paragraph, Piece

FILES_NAMED = 12
LONGEST_TARGET = 300  # characters shown of a link's whole target
LINK_MARK = "»"  # so that a link shows without colour or underlining too

_STYLES = {BOLD: "bold", ITALIC: "italic", STRUCK: "struck", IMAGE: "muted"}


class KeyNames(NamedTuple):
    """The keys that a heading speaks of."""

    groups: str
    unsubscribe: str


def local_time(moment: int | None, pattern: str = "%a %d %b %Y, %H:%M") -> str:
    return time.strftime(pattern, time.localtime(moment)) if moment else "No date"


def heading(question: Question, rule: Rule | None, keys: KeyNames) -> Iterator[Paragraph]:
    view, body = question.view, question.view.body
    sender = f"{view.name} <{view.address}>" if view.name and view.address else view.name
    files = ", ".join(item.name or item.kind for item in body.attachments[:FILES_NAMED])
    if len(body.attachments) > FILES_NAMED:
        files += f" and {len(body.attachments) - FILES_NAMED} more"
    fields = {
        "From": sender or view.address or "(no sender)",
        "To": view.recipients,
        "Date": f"{local_time(view.received)}  ·  {question.filed.folder or 'stored copy'}",
        "Files": files,
    }
    yield Paragraph([("subject", view.subject or "(no subject)")])
    for name, value in fields.items():
        if value:
            yield Paragraph([("", value)], f"{name:<8}", " " * 8, is_clipped=name in ("To", "Date"))
    for warning in (*view.warnings, *body.notices):
        yield Paragraph([("warning", f"! {warning}")])
    if question.written_to:
        yield Paragraph([("good", "✓ You have written to this sender")])
    if count := question.lookalikes:
        alike = counted(count, "look-alike")
        yield Paragraph([("note", f"≈ Campaign: {alike}. {keys.groups} labels all")])
    if rule:
        yield Paragraph([("note", f"Your rule for {rule.sender}: {rule.doing}")])
    if view.unsubscribe:
        yield unsubscribe_line(view.unsubscribe, keys)


def unsubscribe_line(link: str, keys: KeyNames) -> Paragraph:
    return Paragraph(
        [("muted", link)], f"Unsubscribe ({keys.unsubscribe} copies): ", is_clipped=True
    )


def paragraphs_of(body: Body, *, with_targets: bool) -> Iterator[Paragraph]:
    if not body.has_text:
        why = "only attachments" if body.attachments else "it is empty"
        yield Paragraph([("muted", "(no text)" if body.notices else f"(no text: {why})")])
    was_gap = True
    for line in body.lines():
        is_gap = not any(span.text.strip() for span in line.spans)
        if not (is_gap and was_gap):
            bars = "│ " * line.quote_depth
            pieces = list(_pieces(line, with_targets))
            yield Paragraph(pieces, bars + line.marker, bars + " " * len(line.marker))
        was_gap = is_gap


def _pieces(line: Line, with_targets: bool) -> Iterator[Piece]:
    for target, spans in line.runs():
        if not target:
            yield from ((_style(span, line), span.text) for span in spans)
        elif "".join(span.text for span in spans) == target:  # the link is its own address
            is_long = len(target) > TARGET_WIDTH and not with_targets
            yield "link", shortened(target) if is_long else target
        else:
            yield from ((f"link {_style(span, line)}", span.text) for span in spans)
            yield "muted", f" <{_whole(target)}>" if with_targets else LINK_MARK


def _whole(target: str) -> str:
    """An address that disguises its host, or wraps another, gives way to where it leads."""
    whole = target if len(target) <= LONGEST_TARGET else f"{target[:LONGEST_TARGET]}…"
    short = shortened(target)
    return (
        whole
        if target.startswith(short.removesuffix("…").rstrip("/")) and "@" not in target
        else short
    )


def _style(span: Span, line: Line) -> str:
    names = [name for bit, name in _STYLES.items() if span.style & bit]
    if line.is_heading:
        names.append("heading")
    return " ".join(["muted", *names] if line.quote_depth and not span.link else names)
