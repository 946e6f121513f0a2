import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailtriage.mail import mbox
from mailtriage.mail.headers import BOM
from mailtriage.mail.message import Message
from tests.support import message

SEPARATOR = b"From ann@example.com Mon Jan  5 10:00:00 2026\n"
SEPARATORS = [
    SEPARATOR,
    b"From - Mon Jan 05 10:00:00 2026\n",
    b"From 123@xxx Mon Jan 05 10:00:00 +0000 2026\n",
    b"From \n",
]
PROSE = ["", "Words.", "From now on", "From Russia", "From ", "Subject: x", "-- ", "Grüße"]
QUOTED = [">From here", ">>From there", SEPARATOR.decode().strip(), "Message-ID: <a@b>"]


def messages(lines):
    bodies = st.lists(st.lists(st.sampled_from(lines), max_size=8), min_size=1, max_size=5)
    return bodies.map(lambda all: [message(f"N{n}", "\n".join(b)) for n, b in enumerate(all)])


def split(data):
    return [mbox.unpack(data[at : at + length]) for at, length in mbox.spans(io.BytesIO(data))]


def ids(raws):
    return [Message(raw).id for raw in raws]


@given(messages(PROSE + QUOTED))
def test_what_is_packed_comes_back_byte_for_byte(raws):
    assert split(b"".join(mbox.pack(raw, 1767607200) for raw in raws)) == raws


@given(
    messages([line for line in PROSE if line != "From "]),
    st.sampled_from(SEPARATORS),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.sampled_from([b"\n", b""]),
    st.sampled_from([b"", BOM]),
)
def test_every_dialect_splits_into_its_messages_even_unquoted(raws, separator, end, gap, start):
    data = start + b"".join(separator + raw + gap for raw in raws).replace(b"\n", end)
    assert ids(split(data)) == ids(raws)


@pytest.mark.parametrize("shift", range(-6, 3))
def test_a_separator_across_two_blocks_is_found_once(shift):
    padding = mbox.BLOCK + shift - len(SEPARATOR + message(body="") + b"\n")
    raws = [message(body="x" * padding), message("Second")]
    assert ids(split(b"".join(SEPARATOR + raw + b"\n" for raw in raws))) == ids(raws)


def test_a_patch_in_a_body_is_no_new_message():
    patch = f"See:\n\nFrom {'a1' * 20} Mon Sep 17 00:00:00 2001\n{message('Fix').decode()}"
    assert len(split(SEPARATOR + message(body=patch))) == 1


def test_content_length_counts_only_when_it_lands_on_a_separator():
    body = (b"Look:\n\n" + SEPARATOR + message("Inner")).decode()
    right = message("Right", body, headers=f"Content-Length: {len(body) + 1}\n")
    wrong = message("Wrong", headers="Content-Length: 60\n")
    raws = [right, wrong, message("Last")]
    assert split(b"".join(SEPARATOR + raw + b"\n" for raw in raws)) == raws


def test_files_joined_with_their_byte_order_marks_keep_their_messages():
    raws = [message("One"), message("Two")]
    assert split(b"".join(BOM + SEPARATOR + raw + b"\n" for raw in raws)) == raws


@pytest.mark.parametrize("first", SEPARATORS)
@pytest.mark.parametrize("other", SEPARATORS)
def test_a_message_with_no_received_is_its_own_under_another_style(first, other):
    arrived = [b"Received: by mx.example.org\n" + message(name) for name in "ABC"]
    raws = [*arrived[:2], message("Mine"), arrived[2]]
    separators = [first, first, other, first]
    data = b"".join(line + raw + b"\n" for line, raw in zip(separators, raws, strict=True))
    assert split(data) == raws


def test_thunderbirds_draft_is_its_own_with_no_message_id():
    arrived = b"Received: by mx.example.org\n" + message()
    draft = b"Date: Mon, 05 Jan 2026 10:00:00 +0000\nSubject: Draft\n\nSo far.\n"
    assert split(SEPARATOR + arrived + b"\n" + SEPARATORS[1] + draft + b"\n") == [arrived, draft]


def test_a_quoted_message_under_another_style_is_text_if_it_lacks_the_file_s_headers():
    inner = "From: bob@x.org\nDate: Tue, 2 Jan 2024 10:00:00 +0000\nSubject: x\n\nHi."
    raws = [message("A"), message("B", f"See:\n\n{SEPARATOR.decode()}{inner}"), message("C")]
    assert split(b"".join(SEPARATORS[1] + raw + b"\n" for raw in raws)) == raws


def test_a_quoted_separator_of_another_style_over_a_scrap_of_headers_is_text():
    quoting = message(body="My log says:\n\n" + SEPARATOR.decode() + "Subject: x\n\nWhy?")
    assert split(SEPARATORS[1] + quoting + b"\n") == [quoting]
