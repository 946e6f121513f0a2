import base64
import struct

import pytest
from asn1crypto.cms import ContentInfo
from compressed_rtf import compress
from hypothesis import given, settings
from hypothesis import strategies as st

from mailtriage.mail.message import Message
from tests.mail.test_text import BASE64, multipart

CALENDAR = b"""BEGIN:VCALENDAR
BEGIN:VEVENT
SUMMARY:Choir\\, tenors
DTSTART;TZID=Europe/Oslo:20260402T180000
DTEND;TZID=Europe/Oslo:20260402T193000
LOCATION:Old hall
ORGANIZER;CN=Ann:mailto:ann@example.com
BEGIN:VALARM
DESCRIPTION:Reminder
END:VALARM
DESCRIPTION:Bring the blue\\nfol
 der
END:VEVENT
END:VCALENDAR
"""
HEADING = """Event: Choir, tenors
When: 2026-04-02 18:00 to 2026-04-02 19:30 Europe/Oslo
Where: Old hall
Organiser: Ann <ann@example.com>"""
RTF = rb"{\rtf1\ansi{\fonttbl{\f0\fswiss\fcharset204 Arial;}}\f0 \'c4\'e0 \u-10179?\u-8704?\par}"


def part(kind, data):
    return b"Content-Type: %s\n%s%s" % (kind, BASE64, base64.encodebytes(data))


def read(raw):
    body = Message(raw).body
    return body.text, " ".join(body.notices)


def winmail(*attributes):
    framed = (
        struct.pack("<BHHI", level, tag, 6, len(value)) + value + b"\0\0"
        for level, tag, value in attributes
    )
    return b"\x78\x9f\x3e\x22\1\0" + b"".join(framed)


def one_property(kind, tag, value):
    return 1, 0x9003, struct.pack("<IHHII", 1, kind, tag, 1, len(value)) + value + b"\0" * 3


def signed(content):
    inside = {"content_type": "data", "content": content}
    data = {"version": 1, "digest_algorithms": [], "encap_content_info": inside, "signer_infos": []}
    return ContentInfo({"content_type": "signed_data", "content": data}).dump()


def test_an_invitation_says_what_when_where_and_who():
    assert read(part(b"text/calendar", CALENDAR)) == (f"{HEADING}\n\nBring the blue\nfolder", "")


@pytest.mark.parametrize(
    ("method", "fields", "row"),
    [
        ("CANCEL", "", "Cancelled: Plan"),
        ("REPLY", "ATTENDEE;PARTSTAT=DECLINED:mailto:j@a.example", "Declined: Plan"),
        ("REQUEST", "ATTENDEE;PARTSTAT=DECLINED:mailto:j@a.example", "Event: Plan"),
        ("REQUEST", "ORGANIZER;CN=Doe, J:mailto:j@a.example", "Organiser: Doe, J <j@a.example>"),
        ("REQUEST", "DTSTART:20260105\nDTEND:20260109", "When: 2026-01-05 to 2026-01-08"),
        ("REQUEST", "DTSTART:20260105\nDTEND:20260106", "When: 2026-01-05"),
        (
            "REQUEST",
            "DTSTART;TZID=America/New_York:20260105T180000\nDTEND;TZID=Europe/London:20260106T060000",
            "When: 2026-01-05 18:00 America/New_York to 2026-01-06 06:00 Europe/London",
        ),
    ],
)
def test_an_invitation_says_what_its_calendar_means(method, fields, row):
    event = f"BEGIN:VEVENT\nSUMMARY:Plan\n{fields}\nEND:VEVENT"
    calendar = f"BEGIN:VCALENDAR\nMETHOD:{method}\n{event}\nEND:VCALENDAR\n"
    assert row in read(part(b"text/calendar", calendar.encode()))[0].splitlines()


@pytest.mark.parametrize(
    "kind",
    [b"application/x-microsoft-rpmsg-message", b"application/octet-stream; name=message.rpmsg"],
)
def test_a_message_that_microsoft_protects_says_so(kind):
    assert "encrypted by Microsoft" in read(part(kind, b"x"))[1]


def test_a_description_that_the_text_holds_is_shown_once():
    raw = multipart(b"alternative", b"\nBring the blue folder", part(b"text/calendar", CALENDAR))
    assert read(raw) == (f"Bring the blue folder\n\n{HEADING}", "")


def test_an_rtf_body_is_read_and_an_rtf_document_is_not():
    assert read(part(b"text/rtf", RTF)) == ("Да 😀", "")
    assert read(part(b"application/rtf; name=rtf-body.rtf", RTF)) == ("Да 😀", "")
    assert read(part(b"application/rtf; name=cv.rtf", RTF)) == ("", "")


def test_rtf_links_keep_their_words_and_cannot_stall_the_reader():
    link = rb'{\field{\*\fldinst{HYPERLINK "https://a.example/"}}{\fldrslt{Go}}}'
    assert read(part(b"text/rtf", rb"{\rtf1 %s}" % link))[0] == "Go"
    stalling = rb"{\rtf1{\fonttbl%s}Hi%s" % (rb"\f1\fcharset0 " * 5000, link[:45] * 5000)
    assert read(part(b"text/rtf", stalling))[0] == "Hi"


@pytest.mark.parametrize(
    "attribute",
    [
        (1, 0x800C, "Да 😀\0".encode()),
        one_property(0x1F, 0x1000, "Да 😀\0".encode("utf-16-le")),
        one_property(0x102, 0x1013, "<p>Да 😀".encode()),
        one_property(0x102, 0x1009, compress(RTF)),
    ],
)
def test_winmail_gives_its_body_and_the_names_of_its_files(attribute):
    data = winmail(attribute, (2, 0x9002, b""), (2, 0x8010, b"plan.pdf\0"))
    raw = part(b"application/ms-tnef; name=winmail.dat", data)
    assert read(raw) == ("Да 😀", "Its text was inside winmail.dat.")
    assert [file.name for file in Message(raw).body.attachments] == ["winmail.dat", "plan.pdf"]
    assert read(multipart(b"mixed", "\nДа 😀".encode(), raw)) == ("Да 😀", "")


def test_an_opaque_signature_gives_the_message_inside():
    raw = part(b"application/pkcs7-mime", signed(b"Content-Type: text/html\r\n\r\n<p>Agreed"))
    assert read(raw) == ("Agreed", "Its text was inside an S/MIME signature, which is not checked.")


def test_signatures_within_signatures_are_opened_only_so_far():
    raw = b"\nCore"
    for _ in range(8):
        raw = part(b"application/pkcs7-mime", signed(raw))
    assert "Not every S/MIME wrapper in it is read." in read(raw)[1]


@pytest.mark.parametrize(
    ("raw", "notice"),
    [
        (multipart(b"encrypted", part(b"application/pgp-encrypted", b"Version: 1")), "with PGP"),
        (b"To: a\n\n-----BEGIN PGP MESSAGE-----\n\nAAAA\n-----END PGP MESSAGE-----", "with PGP"),
        (part(b"application/x-pkcs7-mime; smime-type=enveloped-data", b"x"), "with S/MIME"),
        (part(b"application/pkcs7-mime", b"x"), "S/MIME wrapper cannot be read"),
        (part(b"text/calendar", b"x"), "invitation cannot be read"),
        (part(b"text/rtf", b"x"), "RTF body cannot be read"),
        (part(b"application/ms-tnef", winmail((1, 0x9003, b"\xff" * 4))), "cannot be read"),
        (part(b"application/ms-tnef", winmail()), "holds no text"),
    ],
)
def test_a_body_that_cannot_be_read_says_why(raw, notice):
    assert notice in read(raw)[1]


WHOLE = [
    (b"text/calendar", CALENDAR),
    (b"text/rtf", RTF),
    (b"application/ms-tnef", winmail(one_property(0x102, 0x1009, compress(RTF)))),
    (b"application/pkcs7-mime", signed(b"\nAgreed")),
]


@settings(deadline=None)  # the first example imports a reader
@given(st.sampled_from(WHOLE), st.integers(0, 200), st.binary(max_size=8))
def test_damage_never_stops_a_message_from_being_read(whole, at, noise):
    kind, data = whole
    read(part(kind, data[:at] + noise + data[at + len(noise) :]))[0].encode()
