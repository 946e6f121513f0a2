"""Personal details are planted in every place and encoding, and none may come out."""

import base64
import email
import email.policy
import html
import quopri
import re
from email.header import Header
from urllib.parse import quote, unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailtriage.mail.message import Message
from mailtriage.redact.message import Redactor
from mailtriage.redact.owner import Owner, find_owner
from tests.support import message, sample

OWNER = Owner(("zoe.quillfeather@gmail.com",), ("Zoë Quillfeather", "Zoë", "Quillfeather"))
ADDRESS = OWNER.addresses[0]
# Each value, and the part of it that must not be found.
SECRETS = {
    ADDRESS: "quillfeather",
    "Zoe.Quillfeather+shop@GMail.com": "quillfeather",
    "zoequillfeather@googlemail.com": "quillfeather",
    "bounce-77-zoe.quillfeather=gmail.com@lists.example": "quillfeather",
    "zoe.quill\u200bfeather at gmail dot com": "feather",
    "Dear Zoë,": "zoë",
    "QUILLFEATHER, Zoe": "quillfeather",
    quote(ADDRESS.replace("q", "Q")): "quillfeather",
    quote(quote("ted.marlowe@example.net")): "marlowe",
    base64.b64encode(b"to:" + ADDRESS.encode()).decode(): "pbGxmZWF0aGVy",
    ADDRESS.encode().hex(): b"quill".hex(),
    "ted.marlowe@example.net": "marlowe",
    "ted.marlowe&#64;example.net": "marlowe",
    "+44 20 7946 0958": "7946",
    "(202) 555-0147": "0147",
    "030 90182042": "90182042",
    "4111 1111 1111 1111": "1111",
    "378282246310005": "378282246",
    "203.0.113.77": "113.77",
    "2a00:1450:4864:20::52f": "1450:4864",
    "https://shop.example/u/plainword?id=7": "plainword",
    "www.shop.example/plainword": "plainword",
    "https://plainword:x@shop.example/": "plainword",
    "mailto:list@shop.example?subject=plainword": "plainword",
}
HEADERS = "Subject To Cc From Reply-To Received Message-ID References X-Own List-Unsubscribe Date"
PAGES = [
    "<p>{}</p>",
    "<p>{split}</p>",
    "<p>{entities}</p>",
    "<!-- {} -->",
    "<script>var a = '{}'</script>",
    "<style>/* {} */ p {{ background: url('{}') }}</style>",
    "<p style='background: url({})' data-x='{}' title='{}'>Hi</p>",
    "<a href='{}'>Here</a><img src='{}' alt='{}'>",
    "<input type=hidden value='{}'><meta content='{}'>",
    "<p>Write to <{}> now</p>",
]


def part(kind, text, charset, encoding, more=""):
    data = text.encode(charset, "xmlcharrefreplace")
    if encoding == "base64" or charset == "utf-16":
        data, encoding = base64.encodebytes(data), "base64"
    elif encoding == "quoted-printable":
        data = quopri.encodestring(b"x" * 65 + b" " + data)
    head = f"Content-Type: {kind}; charset={charset}\nContent-Transfer-Encoding: {encoding}\n{more}"
    return f"{head}\n".encode() + data


@st.composite
def planted(draw):
    value = draw(st.sampled_from(sorted(SECRETS)))
    charset = draw(st.sampled_from(["utf-8", "iso-8859-1", "utf-16"]))
    encoding = draw(st.sampled_from(["8bit", "base64", "quoted-printable"]))
    place = draw(st.sampled_from(["header", "plain", "html", "html", "file name", "attachment"]))
    head, body = b"", part("text/plain", "Hello.", "utf-8", "8bit")
    if place == "header":
        written = Header(value, "utf-8").encode() if encoding == "base64" else value
        head = f"{draw(st.sampled_from(HEADERS.split()))}: {written}\n".encode()
    elif place == "plain":
        body = part("text/plain", f"See {value} today.", charset, encoding)
    elif place == "html":
        middle = draw(st.integers(1, len(value) - 1))
        split = f"{html.escape(value[:middle])}<b>{html.escape(value[middle:])}</b>"
        entities = "".join(f"&#{ord(letter)};" for letter in value)
        page = draw(st.sampled_from(PAGES)).format(*[value] * 3, split=split, entities=entities)
        body = part("text/html", page, charset, encoding)
    elif place == "file name":
        naming = f"Content-Disposition: attachment; filename*=utf-8''{quote(value)}\n"
        body = part("application/pdf", "%PDF", "utf-8", "base64", naming)
    else:
        body = part(draw(st.sampled_from(["image/png", "text/calendar"])), value, charset, encoding)
    raw = b"X-Start: 1\n" + head + body
    for wrapping in draw(st.lists(st.sampled_from(["forward", "mixed", "broken"]), max_size=2)):
        if wrapping == "forward":
            raw = b"Subject: Fwd\nContent-Type: message/rfc822\n\n" + raw
        else:
            mark = b"b%d" % len(raw)
            end = b"--%s--\n" % mark if wrapping == "mixed" else b""
            start = b"Content-Type: multipart/mixed; boundary=%s\n\n%s\n" % (mark, value.encode())
            raw = b"%s--%s\n%s\n%s" % (start, mark, raw, end)
    return raw.replace(b"\n", b"\r\n") if draw(st.booleans()) else raw, SECRETS[value]


def everything_in(raw):
    """As the standard library decodes it, which must find no fault in it."""
    texts = [raw.decode("utf-8")]
    for entity in email.message_from_bytes(raw, policy=email.policy.default).walk():
        assert not entity.defects
        texts += [*map(str, entity.values()), (entity.get_payload(decode=True) or b"").decode()]
    text = "\n".join(texts)
    return unquote(html.unescape(text + re.sub("<[^<>]*>", "", text))).lower()


@settings(max_examples=1500)
@given(planted())
def test_no_planted_value_comes_out(case):
    raw, secret = case
    assert secret.lower() not in everything_in(Redactor(OWNER).message(Message(raw)).raw)


def test_a_value_has_one_stand_in_within_an_export_and_another_in_the_next():
    text = "Ted@example.net, ted@example.net, al@example.net, 202-555-0147, +1 (202) 555 0147"
    ted, again, other, phone, same = Redactor(OWNER).text(text).split(", ")
    assert (ted, phone) == (again, same)
    assert other != ted != Redactor(OWNER).text("ted@example.net")
    assert ted.endswith("@example.net")


@pytest.mark.parametrize(
    "text",
    [
        "On 2026-01-05 at 10:30:15, or 05.01.2026, and/or in 1999-2004.",
        "It costs $1,299.00, 50%off. Version 2.4.1 of UnsubscribeFromThisList.",
        "Node.js/React, ASP.NET/C#: great.Really?Yes, 1.299.000 EUR, 09.30-10.45, 0.123456789.",
        "Zoetrope is a well-known-and-long-winded word. See example.org or ask.",
        "A 40 GB Hard Drive, an 8x Combo Drive, 10 Steps To The Easy Way, at 7 AM CT, 2 miles.",
        "Error code 5501. This code dates from 1998. Your code gives $1000 off. I am at a dot com.",
        "About your password: never share it.\nPassword:\nSubmit",
    ],
)
def test_ordinary_text_stays(text):
    assert Redactor(OWNER).text(text) == text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Hi A.J., welcome", "a.j"),
        ("Müller様", "ller"),
        ("Rechnung_Mueller, Müllers Haus, JMüller, MÃ¼ller", "ller"),
        ("From: =?iso-8859-1?Q?M=FCller?=", "ller"),
        ("Dear Will,", "will"),
        ("415 555\n   2671", "2671"),
        ("+44 20 7946\n> 0958", "0958"),
        ("06\u202f12\u202f34\u202f56\u202f78", "56"),
        ("０９０－１２３４－５６７８", "５６７８"),
        ("4111 1111\n1111\t1111", "1111"),
        ("<https://shop.example/u?a=1&\n secret>", "secret"),
        ("https://shop.example/u?a=1&\ntoken=secret", "secret"),
        ("<mailto:u@shop.example?subject=unsub%20secret>", "secret"),
        ("93.184.216.34/r/secret and so...www.shop.example/secret", "secret"),
        ("https://a8f3k2m9x1.click.shop.example/", "a8f3k"),
        ("IP:2a00:1450:4864:20::52b: refused", "4864"),
        ("[IPv6:::ffff:73.1.2.3]", "1.2.3]"),
        ("bob.smith at corp.example, bob.smith [at] corp.example", "smith"),
        ("Write to bob dot smith at corp dot example", "smith"),
        ("BOB AT corp DOT co DOT uk", "bob"),
        ("I moved to 221B Larkspur Street in May", "larkspur"),
        ("48 N. 5th Ave., Apt 12\nFernvale, OR 97000", "fernvale"),
        ("9 LARKSPUR ROAD, Fernvale ZZ1 4QJ", "4qj"),
        ("P.O. Box 4471", "4471"),
        ("Lerchenweg 12a, 10999 Farntal", "farntal"),
        ("in der Farntaler Straße 7", "farntal"),
        ("12, rue des Alouettes", "alouettes"),
        ("Your verification code is 481516.", "481516"),
        ("Use this code to sign in:\n\n  481 516\n", "516"),
        ("481516 is your Fernvale code", "481516"),
        ("PIN: 4815", "4815"),
        ("Your password is: swordfish\nKeep it safe.", "swordfish"),
    ],
)
def test_details_as_people_really_write_them(text, secret):
    assert secret not in Redactor(Owner((), ("AJ", "Müller", "Will"))).text(text).lower()


def test_prose_around_a_detail_stays():
    text = Redactor(Owner((), ("Will",))).text(
        "詳しくはhttps://a.example/x、请联系bob@corp.example we will"
    )
    assert re.fullmatch(
        r"詳しくはhttps://a.example/\w{10}、请联系\w{10}@corp.example we will", text
    )


def test_a_street_a_code_and_a_password_are_found_across_a_pages_tags():
    page = (
        "<p>Your sign-in code</p><table><td><b>481516</b></table><p><b>Password:</b> tulip77</p>"
        "<p>Sent to <b>12 Larkspur</b> Lane<br>Fernvale, OR 97000 today</p>"
    )
    redacted = Redactor(OWNER).message(Message(part("text/html", page, "utf-8", "8bit")))
    assert re.fullmatch(
        r"Your sign-in code [a-z2-7]{10} Password: [a-z2-7]{10} Sent to street-\w{10} today",
        " ".join(redacted.body.text.split()),
    )


def test_the_sample_stays_valid_and_loses_its_owner():
    mail = [Message(raw) for raw, _ in sample()[:150]]
    owner = find_owner((one.headers for one in mail), [], [])
    assert set(owner.addresses) == {"robin@example.org", "robin.ashgrove@tessellary.example"}
    redactor = Redactor(owner)
    for one in mail:
        redacted = redactor.message(one)
        assert not re.search("robin|ashgrove|tessellary", everything_in(redacted.raw))
        assert len(redacted.body.text) > len(one.body.text) / 2
        assert redacted.received == one.received


def test_the_owner_is_known_from_deliveries_and_sent_mail_and_not_from_spams_flattery():
    def to(name):
        text = f"Delivered-To: zq+x@example.org\nTo: {name} <zq@example.org>\n\n"
        return Message(text.encode()).headers

    sent = Message(message(sender="Zoe Q. Feather <zoe@work.example>")).headers
    owner = find_owner([*[to("Zoe")] * 20, to("Winner"), to("Friend")], [sent], ["Quill"])
    assert set(owner.addresses) == {"zq@example.org", "zoe@work.example"}
    assert set(owner.names) == {"Zoe", "Feather", "Zoe Q. Feather", "Quill"}


@pytest.mark.parametrize("field", ["List-Post", "X-BeenThere"])
def test_a_busy_mailing_list_is_not_the_owner(field):
    listed = f"{field}: plots@example.net\nTo: Garden Club <plots@example.net>\n\n"
    newsletter = "List-Id: <news.example.com>\nTo: zq@example.org\n\n"
    mail = [Message(text.encode()).headers for text in [listed] * 20 + [newsletter] * 5]
    assert find_owner(mail, [], []) == Owner(("zq@example.org",), ())


def test_the_owner_is_found_when_nearly_all_mail_comes_through_a_list():
    listed = "X-BeenThere: news@example.net\nTo: Jane Roe <jane@roe.example>\n\n"
    texts = ["To: someone@example.com\n\n", *[listed] * 50]
    owner = find_owner([Message(text.encode()).headers for text in texts], [], [])
    assert "jane@roe.example" in owner.addresses
    assert "Jane Roe" in owner.names


@pytest.mark.parametrize(
    ("content_type", "text"),
    [
        (b"text/plain", b"ted%" + b"25" * 3000 + b"40example.net"),
        (b"text/plain", b"ted&" + b"amp;" * 3000),
        (b"text/plain", b"ted&#" + b"0" * 5000 + b"64;example.net"),
        (b"text/html", b"<p>ted&#" + b"0" * 5000 + b"64;example.net"),
        (b"text/plain; charset*=a\0b''x", b""),
        (b"text/plain; name*=idna''x%ff", b""),
        (b"text/plain; name*=utf-7''+2AA-", b""),
        (b"text/plain; name*=a; name*0=b", b""),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_malformed_message_is_redacted_like_any_other(content_type, text):
    raw = b"Content-Type: %s\n\n%s\nHello, %s" % (content_type, text, ADDRESS.encode())
    redacted = everything_in(Redactor(OWNER).message(Message(raw)).raw)
    # Newer Pythons can read the last name, so the text counts as an attachment.
    assert "hello, owner-" in redacted or "filename*=utf-8''b" in redacted
    assert not re.search(r"quillfeather|\bted\b", redacted)
