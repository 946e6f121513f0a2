"""Lays a draft's body out as plain text or as HTML.

Each line is a paragraph, except for:

    ~ words        preview text, hidden in HTML and absent from plain text
    # words        a heading
    left :: right  a table row
    [words](url)   a link; alone on its line, a button
    a // b         a line break
"""

import html
import re
import textwrap
from itertools import groupby

from sample_data.dice import Dice
from sample_data.drafts import Draft

LINK = re.compile(r"\[([^\]]+)\]\(([^)]+)\)")
COLOURS = ("#1f5f8b", "#b3402a", "#2e6b45", "#5b3f8c", "#22262b", "#a8631b")
FONTS = ("sans-serif", "serif", "system-ui,sans-serif")


def as_text(draft: Draft) -> str:
    lines = [line for line in draft.body.split("\n") if not line.startswith("~ ")]
    blocks: list[str] = []
    for is_table, group in groupby(lines, key=_is_row):
        if is_table:
            cells = (line.split(" :: ") for line in group)
            blocks.append("\n".join(f"  {left:<30} {right}" for left, right in cells))
        else:
            blocks.extend(_wrapped(line) for line in group)
    if draft.parent:
        quoted = (f"> {line}".rstrip() for line in as_text(draft.parent).splitlines())
        blocks.append("\n".join([_attribution(draft.parent), *quoted]))
    return "\n\n".join(blocks) + "\n"


def as_html(draft: Draft) -> str:
    house_style = Dice(f"style/{draft.sender.domain}")
    colour, font = house_style.pick(COLOURS), house_style.pick(FONTS)
    content = _content(draft, colour)
    if not draft.stream.bulk:
        return f'<div dir="ltr">\n{content}\n</div>\n'
    pixel = f"https://t.{draft.sender.domain}/o/{Dice(f'pixel/{draft.key}').token(16)}.gif"
    return (
        f'<!DOCTYPE html>\n<html><body style="margin:0;font-family:{font}">\n'
        f'<table role="presentation" width="{house_style.pick((560, 600, 640))}" align="center">\n'
        f'<tr><td style="padding:24px;border-top:4px solid {colour}">\n{content}\n'
        f'</td></tr></table>\n<img src="{pixel}" width="1" height="1" alt="">\n</body></html>\n'
    )


def _is_row(line: str) -> bool:
    return " :: " in line


def _wrapped(paragraph: str) -> str:
    text = LINK.sub(r"\1 <\2>", paragraph.removeprefix("# "))
    return "\n".join(
        textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False)
        for line in text.split(" // ")
    )


def _attribution(parent: Draft) -> str:
    weekday, month, day, clock, year = parent.sent.ctime().split()
    return f"On {weekday}, {day} {month} {year} at {clock[:5]}, {parent.sender.name} wrote:"


def _content(draft: Draft, colour: str) -> str:
    blocks: list[str] = []
    for is_table, group in groupby(html.escape(draft.body, quote=False).split("\n"), key=_is_row):
        if is_table:
            rows = (f"<tr><td>{line.replace(' :: ', '</td><td>')}</td></tr>" for line in group)
            blocks.extend(['<table cellpadding="4">', *rows, "</table>"])
        else:
            blocks.extend(_element(line, colour) for line in group)
    if draft.parent:
        blocks.append(f"<div>{html.escape(_attribution(draft.parent))}</div>")
        blocks.append(f'<blockquote type="cite">\n{_content(draft.parent, colour)}\n</blockquote>')
    return "\n".join(blocks)


def _element(line: str, colour: str) -> str:
    if line.startswith("~ "):
        return f'<div style="display:none;max-height:0">{line[2:]}{"&zwnj;&nbsp;" * 3}</div>'
    if line.startswith("# "):
        return f'<h2 style="color:{colour}">{line[2:]}</h2>'
    style = f' style="background:{colour};color:#fff;padding:10px"' if LINK.fullmatch(line) else ""
    linked = LINK.sub(rf'<a href="\2"{style}>\1</a>', line)
    return f"<p>{linked.replace(' // ', '<br>')}</p>"
