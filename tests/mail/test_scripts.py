"""Charsets, joiners, flowed text and alternatives."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailtriage.mail.charsets import to_text
from mailtriage.mail.clean import clean
from mailtriage.mail.message import Message
from tests.mail.test_text import HTML, multipart, plain

CIRCLED = b"\x1b$B-!2q5D\x1b(B"
CHARSETS = [
    (b"iso-2022-jp", CIRCLED, "①会議"),
    (b"euc-jp", b"\xad\xa1", "①"),
    (b"Shift_JIS", "㈱髙島".encode("cp932"), "㈱髙島"),
    (b"cp932", "㈱髙島".encode("cp932"), "㈱髙島"),
    (b"euc-kr", "똠양꿍".encode("cp949"), "똠양꿍"),
    (b"MS949", "똠양꿍".encode("cp949"), "똠양꿍"),
    (b"gb2312", "你好😀".encode("gb18030"), "你好😀"),
    (b"iso-2022-kr", "안녕".encode("iso2022_kr"), "안녕"),
    (b"hz-gb-2312", "你好".encode("hz"), "你好"),
    (b"utf-7", "Grüße".encode("utf-7"), "Grüße"),
    (b"latin_1", b"\x80 5", "€ 5"),
    (b"ibm850", "Grüße".encode("cp850"), "Grüße"),
    (b"rot13", "é".encode(), "é"),
]


@pytest.mark.parametrize(("charset", "data", "text"), CHARSETS)
def test_a_charset_reads_alike_in_body_subject_and_file_name(charset, data, text):
    word = b"=?%s?b?%s?=" % (charset, base64.b64encode(data))
    file = b'Content-Type: application/pdf; name="%s"\n\nx' % word
    found = Message(b"Subject: %s\n" % word + multipart(b"mixed", plain(charset, data), file))
    assert (found.body.text, found.subject, found.body.attachments[0].name) == (text,) * 3


def test_japanese_encoded_words_join_without_a_mark():
    word = b"=?iso-2022-jp?b?%s?=" % base64.b64encode(CIRCLED)
    assert Message(b"Subject: %s\n %s\n\nHi" % (word, word)).subject == "①会議①会議"


@pytest.mark.parametrize(
    ("text", "codec"),
    [("Привет, как твои дела?", "cp1251"), ("회의 안내", "cp949"), ("Only £5", "cp1252")],
)
def test_an_undeclared_charset_is_guessed(text, codec):
    assert Message(plain(b"us-ascii", text.encode(codec))).body.text == text


def test_a_stale_western_meta_tag_does_not_garble_utf_8():
    assert Message(HTML + "<meta charset=iso-8859-1>Grüße".encode()).body.text == "Grüße"


@pytest.mark.parametrize(
    ("header", "meta"),
    [
        (b"", b"<meta charset=koi8-r>"),
        (b"", b'<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">'),
        (b"", b"<!-- <meta charset=gbk> --><meta charset='koi8-r'>"),
        (b"; charset=koi8-r", b"<meta charset=gbk>"),
    ],
)
def test_html_names_its_charset_where_the_header_is_silent(header, meta):
    raw = b"Content-Type: text/html%s\n\n%s<p>%s" % (header, meta, "Да".encode("koi8-r"))
    assert Message(raw).body.text == "Да"


@given(st.binary(), st.sampled_from(["", "utf-7", "utf-16", "utf-32", "hz", "gbk", "\0", "idna"]))
def test_any_bytes_become_text(data, charset):
    to_text(data, charset).encode()


WALES = "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"


@pytest.mark.parametrize(
    "text", ["نامه\u200cها", "क्\u200dष", "അവന്\u200d ", "👨\u200d🍳", "🏳\ufe0f\u200d🌈", WALES]
)
def test_joiners_that_spelling_needs_are_kept(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("pi\u200cl\u200dls", "pills"),
        ("سلام\u200c \u200c \u200d", "سلام  "),
        ("نامه\u200c\u200c\u200cها", "نامه\u200cها"),
        ("🎉\u200c\u200d!", "🎉!"),
        ("Hi\U000e0067\U000e007f", "Hi"),
    ],
)
def test_joiners_as_padding_are_dropped(text, cleaned):
    assert clean(text) == cleaned


@given(st.text("aب\u0915👩\ufe0f \u200b\u200c\u200d" + WALES))
def test_cleaning_twice_keeps_the_same_joiners(text):
    assert clean(clean(text)) == clean(text)


@pytest.mark.parametrize(
    ("options", "body", "text"),
    [
        (b"flowed", b"One \ntwo\nThree", "One two\nThree"),
        (b'"Flowed"; DelSp=Yes', b"Mon \nday  \nnoon", "Monday noon"),
        (b"flowed", b"A \n b\n  indented", "A b\n indented"),
        (b"flowed", b">> a \n>> b \n> c \n>d\ne", ">> a b \n> c d\ne"),
        (b"flowed", b"Bye \n-- \nAnn", "Bye \n-- \nAnn"),
        (b"flowed", b"One \n\nTwo", "One \n\nTwo"),
        (b"fixed", b"One \ntwo", "One \ntwo"),
    ],
)
def test_flowed_lines_are_joined(options, body, text):
    part = plain(b"utf-8; format=" + options, body)
    assert Message(part).body.text == Message(multipart(b"mixed", part)).body.text == text


@pytest.mark.parametrize("kind", [b"x-amp-html", b"watch-html", b"enriched", b"html"])
def test_an_extra_alternative_is_not_shown(kind):
    extra = b"Content-Type: text/%s\n\n<bold>Extra</bold>" % kind
    assert Message(multipart(b"alternative", b"\nNews", extra, HTML + b"News")).body.text == "News"


def test_an_extra_alternative_is_shown_if_it_is_the_only_one():
    amp = b"Content-Type: text/x-amp-html\n\n<p>News"
    assert Message(multipart(b"alternative", b"\n", amp)).body.text == "News"


def test_the_pieces_of_a_split_page_stay_apart():
    pages = [HTML + b"<html><body>%s</body></html>" % word for word in (b"Above", b"Below")]
    split = multipart(b"mixed", pages[0], b"Content-Type: image/png\n\nx", pages[1], boundary=b"c")
    assert Message(multipart(b"alternative", b"\nAbove\nBelow", split)).body.text == "Above\nBelow"
