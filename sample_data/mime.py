"""Encodes headers and bodies.

The `email` package is not used for this: its folding changes between Python releases.
"""

import base64
import quopri
import re

from sample_data.attachments import attachment
from sample_data.dice import Dice
from sample_data.drafts import Draft, Mailbox
from sample_data.layout import as_html, as_text

ENCODED_WORD_WIDTH = 67  # with "Subject: ", the 76 columns that RFC 2047 allows


def encoded_words(text: str, charset: str) -> str:
    if text.isascii():
        return text
    readable = _mostly_ascii(text)
    pieces = [""]
    for character in text:
        if len(_word(pieces[-1] + character, charset, readable)) > ENCODED_WORD_WIDTH:
            pieces.append("")
        pieces[-1] += character
    return "\n ".join(_word(piece, charset, readable) for piece in pieces)


def encoded_mailbox(mailbox: Mailbox, charset: str) -> str:
    if not mailbox.name:
        return mailbox.address
    name = encoded_words(mailbox.name, charset)
    if mailbox.name.isascii() and re.search(r"[^\w ]", name):
        name = f'"{name}"'
    return f"{name} <{mailbox.address}>"


def content(draft: Draft) -> str:
    """The content headers, a blank line and the body."""
    dice = Dice(f"mime/{draft.key}")
    form, charset = draft.stream.form, draft.stream.charset
    if form == "any":
        habit = Dice(f"form/{draft.sender.address}")
        form = habit.pick(("html", "both") if draft.stream.bulk else ("plain", "plain", "both"))
    parts = []
    if form != "html":
        parts.append(_text_part("plain", as_text(draft), charset, dice))
    if form != "plain":
        parts.append(_text_part("html", as_html(draft), charset, dice))
    body = _multipart("alternative", parts, dice) if form == "both" else parts[0]
    if not draft.attachment:
        return body
    content_type, data = attachment(draft)
    file_part = (
        f"Content-Type: {content_type}\n"
        f'Content-Disposition: attachment; filename="{draft.attachment}"\n'
        f"Content-Transfer-Encoding: base64\n\n{base64.encodebytes(data).decode()}"
    )
    return _multipart("mixed", [body, file_part], dice)


def _mostly_ascii(text: str) -> bool:
    return sum(character.isascii() for character in text) > 0.7 * len(text)


def _word(text: str, charset: str, readable: bool) -> str:
    data = text.encode(charset)
    if not readable:
        return f"=?{charset}?B?{base64.b64encode(data).decode()}?="
    escaped = re.sub(rb"[^A-Za-z0-9 ]", lambda match: b"=%02X" % match[0][0], data)
    return f"=?{charset}?Q?{escaped.decode().replace(' ', '_')}?="


def _text_part(subtype: str, text: str, charset: str, dice: Dice) -> str:
    data = text.encode(charset)
    short_lines = all(len(line) < 200 for line in data.splitlines())
    if data.isascii() and short_lines:
        encoding = "7bit"
    elif charset == "utf-8" and short_lines and dice.chance(0.25):
        encoding = "8bit"
    elif _mostly_ascii(text) and dice.chance(0.85):
        encoding, data = "quoted-printable", quopri.encodestring(data)
    else:
        encoding, data = "base64", base64.encodebytes(data)
    return (
        f"Content-Type: text/{subtype}; charset={charset}\n"
        f"Content-Transfer-Encoding: {encoding}\n\n{data.decode()}"
    )


def _multipart(subtype: str, parts: list[str], dice: Dice) -> str:
    boundary = dice.pick(("=_", "b1_", "_Part_", "0000")) + dice.token(12)
    body = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f'Content-Type: multipart/{subtype}; boundary="{boundary}"\n\n{body}--{boundary}--\n'
