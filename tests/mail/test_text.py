import base64
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailtriage.mail.clean import clean, one_line
from mailtriage.mail.message import Message
from mailtriage.mail.view import view
from tests.support import message

HTML = b"Content-Type: text/html\n\n"
BASE64 = b"Content-Transfer-Encoding: base64\n\n"
JAPANESE = "こんにちは。明日の会議は午後三時からです。よろしくお願いします。"
BIDI = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
hostile = st.text(st.characters() | st.sampled_from(BIDI + "\x1b\x07\x9b\r\n\t\0"))


def is_harmless(text):
    return not any(
        c in BIDI or (unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t") for c in text
    )


def plain(charset, data):
    return b"Content-Type: text/plain; charset=%s\n\n%s" % (charset, data)


def multipart(kind, *parts, boundary=b"b"):
    inside = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    head = b'Content-Type: multipart/%s; boundary="%s"\n\n' % (kind, boundary)
    return b"%s%s--%s--\n" % (head, inside, boundary)


@given(hostile)
def test_the_cleaner_leaves_nothing_for_a_terminal_to_obey(text):
    assert is_harmless(clean(text))
    assert clean(clean(text)) == clean(text)
    assert "\n" not in one_line(text)


@given(st.text(st.characters(categories=["Lu", "Ll", "N", "P", "S", "Zs"])))
def test_the_cleaner_keeps_what_can_be_read(text):
    assert clean(text) == text


@pytest.mark.parametrize("mark", ["\r", "\r\n", "\f", "\v", "\x85", "\u2028", "\u2029"])
@pytest.mark.parametrize("word", ["two", "två"])
def test_every_line_break_becomes_one_line_feed(mark, word):
    assert clean(f"one{mark}{word}") == f"one\n{word}"


@given(hostile)
def test_no_encoding_smuggles_a_control_to_the_screen(text):
    word = f"=?utf-8?b?{base64.b64encode(text.encode(errors='replace')).decode()}?="
    entities = "".join(f"&#{ord(c)};" for c in text)
    headers = f'Content-Type: text/html; name="{word}"\nReply-To: {word}\n'
    shown = view(Message(message(word, entities, headers=headers, sender=f"{word} <a@b.example>")))
    names = [attachment.name for attachment in shown.body.attachments]
    texts = [shown.name, shown.subject, shown.body.text, shown.source_text, *shown.warnings]
    assert all(map(is_harmless, texts + names))


TEXTS = {
    "charset alias": (plain(b"ks_c_5601-1987", "안녕".encode("cp949")), "안녕"),
    "latin-1 that is Windows-1252": (plain(b"iso-8859-1", b"\x93hi\x94"), "“hi”"),
    "unknown charset": (plain(b"default", "café".encode()), "café"),
    "one bad byte": (plain(b"utf-8", "Grüße".encode() + b"\xff"), "Grüße\ufffd"),
    "undeclared ISO-2022-JP": (b"To: a\n\n" + "こんにちは".encode("iso2022_jp"), "こんにちは"),
    "Shift JIS that claims 7 bits": (plain(b"iso-2022-jp", JAPANESE.encode("cp932")), JAPANESE),
    "unpadded base64": (BASE64 + b"SGVsbG8", "Hello"),
    "base64 with a list footer": (BASE64 + b"SGk=\n-- \nThe list", "Hi\n-- \nThe list"),
    "prose that claims base64": (BASE64 + b"Just some plain words", "Just some plain words"),
    "8 bits in quoted-printable": (
        b"Content-Transfer-Encoding: quoted-printable\n" + plain(b"utf-8", "é=C3=A9".encode()),
        "éé",
    ),
    "no headers": (b"Only words here", "Only words here"),
    "empty plain part": (multipart(b"alternative", b"\n", HTML + b"<p>Rich</p>"), "Rich"),
    "plain part that shares only short words": (
        multipart(b"alternative", b"\nIt is to be found", HTML + b"It is to be"),
        "It is to be\n\n[Plain-text version]\n\nIt is to be found",
    ),
    "twin plain part": (multipart(b"alternative", b"\nSame", HTML + b"<b>Same</b>"), "Same"),
    "different plain part": (
        multipart(b"alternative", b"\nOther words", HTML + b"Rich"),
        "Rich\n\n[Plain-text version]\n\nOther words",
    ),
    "boundary that starts another": (
        multipart(b"mixed", multipart(b"mixed", b"\nIn", boundary=b"b2"), b"\nOut"),
        "In\n\nOut",
    ),
    "forward that opens with its type": (
        b"Content-Type: message/rfc822\n\n" + HTML + b"<p>Inner</p>",
        "---------- Forwarded message ----------\n\nInner",
    ),
    "newsletter": (
        HTML + b'<style>p{}</style><p style="display:none">Preview</p><p>Ne&zwnj;ws &amp; more',
        "News & more",
    ),
    "link": (HTML + b'<a href="https://a.example/x">Go</a>.', "Go <https://a.example/x>."),
    "link with a false host": (
        HTML + b'<a href="https://bank.example@evil.example/">Go</a>',
        "Go <https://evil.example/…>",
    ),
    "unclosed comment": (HTML + b"<p>One <!--#mark>two", "One two"),
    "unclosed tag": (HTML + b"<Sale now on", "<Sale now on"),
    "half a surrogate pair": (b"Content-Type: text/html; charset=utf-7\n\nHi +2AA-", "Hi \ufffd"),
    "frames": (HTML + b"<frameset><noframes><p>Words</p></noframes></frameset>", "Words"),
}


@pytest.mark.parametrize(("raw", "text"), TEXTS.values(), ids=TEXTS)
def test_the_text_reads_as_its_sender_meant(raw, text):
    assert Message(raw).body.text == text


@pytest.mark.parametrize(
    "subject",
    [
        "café".encode(),
        b"=?iso-8859-1?Q?caf=E9?=",
        b"=?utf-8?q?caf=C3?=\n =?utf-8?q?=A9?=",
        b"=?UTF-8*fr?B?Y2Fmw6k?=",
    ],
)
def test_encoded_and_raw_headers_are_readable(subject):
    assert Message(b"Subject: %s\n\nHi" % subject).subject == "café"


def test_an_attachment_is_named_and_not_shown():
    attached = b'Content-Type: application/pdf; name="bill.pdf"\n' + BASE64 + b"JVBERg=="
    body = Message(multipart(b"mixed", b"\nHi", attached)).body
    assert (body.text, [attachment.name for attachment in body.attachments]) == ("Hi", ["bill.pdf"])


def nested(depth):
    level = b"Content-Type: multipart/mixed; boundary=b%dx\n\n--b%dx\n"
    return b"".join(level % (n, n) for n in range(depth)) + b"\nNeedle"


PAST_LIMITS = {
    "2,000 nested parts": lambda: nested(2000),
    "20,000 nested parts": lambda: nested(20_000),
    "parts with no headers": lambda: multipart(b"mixed", b"\nNeedle", *[b"\nx"] * 30_000),
    "nested forwards": lambda: b"Content-Type: message/rfc822\n\n" * 50 + b"Needle",
    "nested tags": lambda: HTML + b"<div>" * 50_000 + b"Needle",
    "reopened tags": lambda: (
        HTML + b"".join(b"<b id=%d>" % n for n in range(2000)) + b"<p>Needle" * 2000
    ),
    "attributes": lambda: HTML + b"<p %s>Needle" % b" ".join(b"a%d" % n for n in range(30_000)),
    "lines": lambda: b"To: a\n\nNeedle" + b"\nx" * 1_300_000,
    "text": lambda: b"To: a\n\nNeedle" + b"x" * 2_200_000,
}


@pytest.mark.parametrize("make", PAST_LIMITS.values(), ids=PAST_LIMITS)
def test_past_a_limit_the_text_survives_and_the_reason_is_shown(make):
    body = view(Message(make())).body
    assert "Needle" in body.text
    assert body.notices


def test_a_message_that_is_too_large_says_so(monkeypatch):
    monkeypatch.setattr("mailtriage.mail.message.SIZE_LIMIT", 1000)
    assert "only the start is read" in Message(message(body="x" * 2000)).body.notices[0]


def test_huge_headers_are_cut_and_the_body_is_kept():
    text = view(Message(b"Subject: " + b"*" * 2_000_000 + b"\n\nNeedle")).body.text
    assert text == "[Headers past 1024 KB are not read.]\n\nNeedle"
