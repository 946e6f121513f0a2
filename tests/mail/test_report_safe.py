import sqlite3
from contextlib import closing

import pytest

from mailtriage.learn.digest import digest
from mailtriage.mail.headers import split
from mailtriage.mail.identity import identify
from mailtriage.mail.message import Message
from tests.support import message, write_maildir, write_mbox

FROM_OUTSIDE = b"Received: from localhost (unknown [203.0.113.9]) by mx.example.org with ESMTP\n"
TO_DOVECOT = b"Received: from mx.example.org by mx.example.org with LMTP id 7\n"
OWN_HOP = b"Received: from localhost by mx.example.org\n\twith SpamAssassin (version 4.0.1);\n"
ORIGINAL = FROM_OUTSIDE + message("Cheap pens", "Buy pens.\nFrom us.")


def wrapped(kind=b"message/rfc822"):
    copied = message("Cheap pens").partition(b"\n\n")[0].replace(b"Subject:", b"Subject: [UCE]")
    return b"""%s%s
X-Spam-Flag: YES
Content-Type: multipart/mixed; boundary="--=_1"

This is a multi-part message in MIME format.

----=_1
Content-Type: text/plain

The report.

----=_1
Content-Type: %s; x-spam-type=original
Content-Disposition: inline

%s
----=_1--

""" % (OWN_HOP, copied, kind, ORIGINAL)


@pytest.mark.parametrize(
    "raw",
    [wrapped(), wrapped(b"text/plain"), TO_DOVECOT + wrapped(), wrapped().replace(b"\n", b"\r\n")],
)
def test_a_wrapper_is_the_same_message_as_its_original(raw):
    found, original = Message(raw), Message(ORIGINAL)
    assert (found.id, found.subject, found.raw) == (original.id, "Cheap pens", raw)
    assert (found.body.text, digest(found)) == ("Buy pens.\nFrom us.", digest(original))


FAKES = {
    "came from outside": FROM_OUTSIDE + wrapped(),
    "no line of SpamAssassin's": wrapped().removeprefix(OWN_HOP),
    "no flag": wrapped().replace(b"X-Spam-Flag: YES\n", b""),
    "another sender": wrapped().replace(b"Ann <ann@", b"Eve <eve@", 1),
    "another Message-ID": wrapped().replace(b"<Cheappens@", b"<other@", 1),
    "a third part": wrapped().replace(b"----=_1--", b"----=_1\n\nMore\n----=_1--"),
    "an HTML report": wrapped().replace(b"text/plain", b"text/html"),
}


@pytest.mark.parametrize("raw", FAKES.values(), ids=FAKES)
def test_a_fake_wrapper_hides_nothing_and_keeps_its_own_id(raw):
    assert "The report." in Message(raw).body.text
    assert Message(raw).id != Message(ORIGINAL).id


def test_what_the_mailbox_noted_on_a_wrapper_still_holds(cli, tmp_path):
    raw = b"X-Gmail-Labels: Spam\nX-Mozilla-Status: 0001\n" + wrapped()
    assert list(Message(raw).headers.fields)[:2] == [b"x-gmail-labels", b"x-mozilla-status"]
    mbox = write_mbox(tmp_path / "both.mbox", [wrapped(), ORIGINAL])
    assert len(cli.records(mbox)) == 1


def test_a_label_under_the_wrappers_old_id_follows_it(cli, tmp_path):
    cli("learn", "--spam", write_maildir(tmp_path / "spam", [wrapped()]))
    headers, body = split(wrapped())
    with closing(sqlite3.connect(cli.home / "labels.sqlite3")) as db, db:
        for table in ("log", "copies", "origins"):
            db.execute(f"UPDATE {table} SET message = ?", (identify(headers, body.rstrip()),))
        db.execute("DELETE FROM about")
        db.execute("INSERT INTO about VALUES (2)")
    for raw in (wrapped(), ORIGINAL):
        assert cli("classify", input=raw).stdout.endswith(b"labelled\n")


def test_other_messages_keep_their_ids():
    assert Message(message()).id == "b985169e09807381263b1295c88bc917"
