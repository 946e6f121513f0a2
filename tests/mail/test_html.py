import re

import pytest

from mailtriage.learn.digest import digest
from mailtriage.mail.message import Message
from tests.support import message, write_maildir


def mail(html):
    return message("Notice", html, headers="Content-Type: text/html; charset=utf-8\n")


def text(html):
    return Message(mail(html)).body.text


def styled(style, tag="div"):
    return f'<{tag} style="{style}">WORDS</{tag}>'


def with_sheet(sheet, body='<div id="top"><p class="a b">WORDS</p></div>'):
    return f"<style>{sheet}</style>{body}"


HIDDEN = [
    *map(
        styled,
        [
            "display : NONE !important; display: block",
            "dis\\70lay:/**/none",
            "font-size:0",
            "font-size:1px",
            "font-size:0.05em",
            "font:0/0 a",
            "visibility:hidden",
            "opacity:0.01",
            "max-height:0;overflow:hidden",
            "height:1px;overflow-y:hidden",
            "width:0;overflow:hidden",
            "position:absolute;left:-9999px",
            "position:absolute;clip:rect(0,0,0,0)",
            "text-indent:-9999px",
            "transform:scale(0)",
            "transform:translateX(-9999px)",
            "position:absolute;left:-500px;width:100px",
            "line-height:0;overflow:hidden",
            "font-size:calc(0px)",
            "color:#fff;background-image:initial;text-shadow:0 0 0 #fff",
            "color:transparent",
            "color:rgba(0,0,0,0)",
            "color:white",
            "color:#fefefe",
            "color:hsl(0 0% 100%)",
            "color:#123;background:rgb(17,34,51) no-repeat",
        ],
    ),
    "<p hidden>WORDS</p>",
    "<details><summary>More</summary>WORDS</details>",
    '<select style="display:none"><option>WORDS</select>',
    f'<div style="opacity:.1">{styled("opacity:.1")}</div>',
    '<font color="FFFFF2">WORDS</font>',
    '<table bgcolor="black"><tr><td><b>WORDS</b></td></tr></table>',
    '<div style="font-size:0"><p style="font-size:2em">WORDS</p></div>',
    '<div style="opacity:0"><p style="opacity:1">WORDS</p></div>',
    '<img width="1" height="1" alt="WORDS" src="https://t.example/p.gif">',
    "<select><option>One<option>WORDS</select>",
    with_sheet(".a{display:none}"),
    with_sheet("<!-- #top > p.b, i { color: #fff } -->"),
    with_sheet("@media screen and (min-width:480px){div p{font-size:0}}"),
    with_sheet(".a{display:none!important}", '<p class="a" style="display:block">WORDS</p>'),
    with_sheet("#top p{display:none} .a{display:block}"),
    with_sheet("b + i{display:none}", "<b></b> <i>WORDS</i>"),
]
SEEN = [
    *map(styled, ["max-height:0", "mso-hide:all", "line-height:0", "color:#999", "color:nonsense"]),
    styled("max-height:0;overflow:hidden", "span"),
    styled("height:0;overflow:hidden;padding-bottom:56%"),
    styled("height:0;overflow:hidden;min-height:40px"),
    styled("background:linear-gradient(135deg,rgb(10,20,60),rgb(40,0,80));color:#fff"),
    styled("background:oklch(0.2 0.1 250);color:#fff"),
    styled("background:linear-gradient(red,blue);background-clip:text;color:transparent"),
    f'<div style="color:#fff">{styled("color:windowtext")}</div>',
    '<div style="font-size:0"><button>WORDS</button></div>',
    with_sheet("p{display:none} @media (width >= 600px){@supports (color:red){.a{display:block}}}"),
    styled("color:#fff;background:url(https://a.example/dark.png)"),
    styled("color:#fff;background:linear-gradient(#000,#111)"),
    f'<div style="font-size:0">{styled("font-size:14px")}</div>',
    '<div style="font-size:0"><font size="1">WORDS</font></div>',
    '<div style="font-size:0"><table><tr><td>WORDS</td></tr></table></div>',
    f'<div style="visibility:hidden">{styled("visibility:visible")}</div>',
    f'<table><tr><td bgcolor="#102030">{styled("color:#fff")}</td></tr></table>',
    '<div style="color:#fff"><a href="#">WORDS</a></div>',
    '<table><tr><td style="height:0;overflow:hidden">WORDS</td></tr></table>',
    with_sheet("@media only screen and (max-width:480px){.a{display:none!important}}"),
    with_sheet("@media print{.a{display:none}} @media (prefers-color-scheme:dark){p{color:#fff}}"),
    with_sheet(".a{display:none} #top .b{display:block} p:hover, ul p{display:none}"),
    with_sheet("#top{background:#000;font-size:0} .a{color:#fff;font-size:12px}"),
    with_sheet("@media (min-width:480px){.a{display:block!important}} .a{display:none}"),
]


@pytest.mark.parametrize("html", HIDDEN)
def test_what_no_reader_sees_is_neither_shown_nor_learned(html):
    found = Message(mail(f"<p>Visible</p>{html}"))
    assert "WORDS" not in found.body.text
    assert "Visible" in found.body.text
    assert b"words" not in digest(found).body


@pytest.mark.parametrize("html", SEEN)
def test_what_only_looks_hidden_stays(html):
    assert text(html) == "WORDS"


def test_hidden_letters_do_not_break_a_word_but_a_white_one_is_a_space():
    salt = '<span style="font-size:0">garden</span>'
    assert text(f'pass{salt}word<font color="#fff">x</font>now') == "password now"


def test_filler_does_not_move_the_score_and_hiding_is_a_clue(cli, tmp_path):
    pitch, minutes = "Verify your password today", "Minutes of the allotment committee " * 12
    spam, ham = (
        write_maildir(tmp_path / kind, [mail(f"<p>{words} {n}</p>") for n in range(4)])
        for kind, words in (("s", pitch), ("h", minutes))
    )
    cli("learn", "--spam", spam, "--ham", ham)
    plain, salted = mail(f"<p>{pitch}</p>"), mail(f"<p>{pitch}</p><p hidden>{minutes}</p>")
    scores = [
        float(re.findall(rb"=([\d.]+)", cli("classify", "-e", input=raw).stdout)[0])
        for raw in (plain, salted)
    ]
    assert min(scores) > 0.9
    assert b"hides-text" in digest(Message(salted)).head
    assert b"hides-text" not in digest(Message(plain)).head


LAID_OUT = {
    "<h1>News</h1><p>One<br>Two</p>": "News\n\nOne\nTwo",
    "<div>No.</div><blockquote><div>Pay.</div><blockquote>Hi</blockquote></blockquote>Bye": (
        "No.\n> Pay.\n> > Hi\nBye"
    ),
    '<ol start="3"><li>A<ul><li><p>B</p></ul><li>C</ol>': "3. A\n  • B\n4. C",
    "<table><tr><td>Total<td>5<tr><td>Tax<td>1</table>": "Total  5\nTax  1",
    '<p style="white-space:pre-wrap">Dear <b>Ann</b> <i>and</i> Bob': "Dear Ann and Bob",
    '<base href="https://b.example/x/"><a href="y">A</a> <a href="//c.example/">B</a>': (
        "A <https://b.example/x/y> B <https://c.example/>"
    ),
    "<pre>a\n  b</pre>": "a\n  b",
    'Hi <img src="https://t.example/o.gif"><img alt="spacer"><img alt="A red barn">': (
        "Hi [A red barn]"
    ),
    '<img src="https://i.example/a.png" usemap="#m"><map><area href="https://s.example/x"></map>': (
        "[image <https://i.example/a.png>]\n[link in the image] <https://s.example/x>"
    ),
    "<p hidden>Only filler</p>": "[All the text in its HTML is hidden from a reader.]",
}


@pytest.mark.parametrize(("html", "expected"), LAID_OUT.items())
def test_the_layout_survives_as_text(html, expected):
    assert text(html) == expected


def test_mail_that_is_only_images_says_so():
    (notice,) = Message(mail('<a href="https://s.example/"><img src="cid:1"></a>')).body.notices
    assert "made of images" in notice


def alternatives(plain, html):
    head = 'Content-Type: multipart/alternative; boundary="b"\n'
    parts = [
        f"--b\nContent-Type: text/{kind}; charset=utf-8\n\n{body}\n"
        for kind, body in (("plain", plain), ("html", html))
    ]
    return Message(message("Both", "".join(parts) + "--b--", headers=head)).body


@pytest.mark.parametrize(
    "lines",
    [
        ["明日の会議は十時からです。", "資料をお持ちください。"],
        ["कल की बैठक दस बजे होगी।", "कृपया दस्तावेज़ लाएँ।"],
    ],
)
def test_a_plain_twin_is_shown_once_in_any_script(lines):
    body = alternatives("\n".join(lines), "".join(f"<p>{line}</p>" for line in lines))
    assert body.text == "\n\n".join(lines)


def test_a_plain_part_that_says_something_else_is_shown_but_not_learned():
    body = alternatives("Minutes of the allotment committee", "Verify your password today " * 3)
    assert body.text.endswith("[Plain-text version]\n\nMinutes of the allotment committee")
    assert "Minutes" not in body.seen_text


@pytest.mark.parametrize(
    "html",
    [
        with_sheet("i div div div div div b{color:red}" * 50, "<div>" * 2000 + "<b>Needle</b>"),
        with_sheet("i~b~b~b~b, b:nth-last-of-type(2n){color:red}", "<b>Needle</b>" * 10_000),
    ],
    ids=["deep", "wide"],
)
@pytest.mark.timeout(30)
def test_no_style_sheet_can_stall_the_reading(html):
    assert "Needle" in text(html)


def test_a_character_reference_of_any_length_is_read_in_a_page_too_large_to_lay_out():
    html = f"{'<b>' * 31_000}&#{'0' * 5000}78;eedle &#{'9' * 5000};"
    assert text(html) == "Needle \ufffd"
