import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailtriage.learn.digest import digest
from mailtriage.mail.headers import BOM
from mailtriage.mail.message import Message
from tests.support import message, sample, write_mbox

ADDED = [
    b"Status: RO\n",
    b"X-Status: A\n",
    b"X-Keywords: $Junk\n",
    b"X-UID: 7\n",
    b"X-TUID: abcdefghijkl\n",
    b"X-Mozilla-Status: 0001\n",
    b"X-Gmail-Labels: Spam\n",
    b"Content-Length: 3\n",
    b"Lines: 4\n",
    b"X-Spam-Status: Yes, score=9.1\n\ttests=ALL_CAPS\n",
    b"X-Bogosity: Spam\n",
    b"X-Rspamd-Score: 15\n",
    b"X-Microsoft-Antispam: BCL:9\n",
    b"X-Mailtriage: spam\n",
]
TAGS = ["[SPAM] ", "*****SPAM***** ", "{Spam} ", "[Possible spam] ", "[SPAM 7.5] ", "SPAM: "]
samples = st.integers(0, 299).map(lambda number: sample()[number][0])


def as_the_filter_sees(raw):
    return Message(raw).id, digest(Message(raw))


@given(samples, st.lists(st.sampled_from(ADDED)), st.lists(st.sampled_from(ADDED)))
def test_headers_that_others_add_change_nothing(raw, above, below):
    changed = b"".join(above) + raw.replace(b"\n\n", b"\n" + b"".join(below) + b"\n", 1)
    assert as_the_filter_sees(changed) == as_the_filter_sees(raw)


@given(samples, st.sampled_from(TAGS))
def test_a_subject_tag_changes_nothing(raw, tag):
    tagged = raw.replace(b"\nSubject: ", b"\nSubject: " + tag.encode(), 1)
    assert as_the_filter_sees(tagged) == as_the_filter_sees(raw)


@given(samples, st.sampled_from([b"\r\n", b"\r"]), st.integers(0, 3))
def test_line_ends_change_nothing(raw, end, closing):
    assert as_the_filter_sees(raw.replace(b"\n", end) + end * closing) == as_the_filter_sees(raw)


@given(st.integers(1, 4))
def test_from_quoting_changes_nothing(depth):
    quoted = message(body=f"{'>' * depth}From me\n{'>' * depth}From you")
    assert as_the_filter_sees(quoted) == as_the_filter_sees(message(body="From me\nFrom you"))


def test_messages_that_share_a_message_id_stay_apart():
    assert Message(message(body="One")).id != Message(message(body="Two")).id


def test_another_filters_verdict_changes_no_score(cli, tmp_path):
    cli.teach(tmp_path, 60)
    raws = [raw for raw, _ in sample()[100:110]]
    marked = [b"".join(ADDED) + raw.replace(b"\nSubject: ", b"\nSubject: [SPAM] ") for raw in raws]
    plain = cli.records(write_mbox(tmp_path / "plain", raws))
    cli.home.joinpath("cache").rename(tmp_path / "old cache")  # or the first digests are reused
    after = cli.records(write_mbox(tmp_path / "marked", marked))
    scores = [{r["id"]: r["score"] for r in records} for records in (plain, after)]
    assert scores[1] == pytest.approx(scores[0])
    assert len(set(scores[0].values())) > 1


TEN = 1767607200  # the Date of a test message


@pytest.mark.parametrize(
    ("headers", "delivered", "expected"),
    [
        (
            "Received: by a; 5 Jan 2026 13:00 +0100\nReceived: by b; 5 Jan 2026 11:00 +0000\n",
            1,
            7200,
        ),
        (
            "Received: by a; 1 Jan 1970 00:00 +0000\nReceived: by b; 5 Jan 2026 11:00 +0000\n",
            1,
            3600,
        ),
        ("Received: by a; soon\n", TEN + 60, 60),
        ("", None, 0),
    ],
)
def test_the_senders_date_is_believed_last(headers, delivered, expected):
    assert Message(message(headers=headers), delivered).received == TEN + expected


def test_a_message_from_the_far_future_has_no_time():
    assert Message(b"Date: 1 Jan 2999 10:00 +0000\n\nHi").received is None


@given(samples, st.sampled_from([bytes.lower, bytes.upper]))
def test_header_case_and_a_byte_order_mark_change_nothing(raw, case):
    head, gap, body = raw.partition(b"\n\n")
    head = re.sub(rb"(?m)^[\w-]+:", lambda name: case(name[0]), head)
    assert as_the_filter_sees(BOM + head + gap + body) == as_the_filter_sees(raw)


def test_a_filter_may_tag_a_western_subject_and_write_it_anew_in_utf_8():
    raw = message("SUBJECT")
    subjects = (b"=?ISO-8859-1?q?gr=F6=DFe?=", b"=?UTF-8?Q?***_SPAM_***_gr=C3=B6=C3=9Fe?=")
    assert len({Message(raw.replace(b": SUBJECT", b": " + s)).id for s in subjects}) == 1
