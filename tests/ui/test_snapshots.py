"""What each screen paints, held against the text files in `snapshots/`.

After a change that is meant, renew them and read the difference:

    RENEW_SNAPSHOTS=1 pytest tests/ui/test_snapshots.py && git diff tests/ui/snapshots
"""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

import pytest

from mailtriage.mail.message import Message
from mailtriage.store.entries import Label
from tests.core.driving import Session
from tests.support import message, sample, write_maildir, write_mbox
from tests.ui.driving import running

SNAPSHOTS = Path(__file__).parent / "snapshots"
PITCH = (
    "Thank you for being a member of the Harbour Lane garden club. As a thank-you, you can claim "
    "a free gift with your next order of spring bulbs.\n\nThe offer ends on Friday. Reply to this "
    "message, or see https://bulbs.example.com/offer for the list."
)


@pytest.fixture
def utc():
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone cannot be set")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def mailbox(home, tmp_path, monkeypatch):
    """Indexed and fitted beforehand. Only one campaign is open, so it is what is asked about."""
    monkeypatch.setenv("HOME", str(tmp_path))
    campaign = [
        message(
            f"Your spring bulbs, {name}",
            PITCH,
            headers=f"Received: by x; {day} Jun 2026 09:30 +0000\n",
            sender="Harbour Lane <club@bulbs.example.com>",
        )
        for day, name in enumerate(["Bo", "dear member", "last call", "one more day"], 1)
    ]
    known = sample()[200:260]
    mail = [raw for raw, _ in known] + campaign
    # From an mbox first, as the order of a Maildir's files differs from disk to disk.
    Session(home, write_mbox(tmp_path / "in order", mail)).core.close()
    session = Session(home, write_maildir(tmp_path / "Maildir", mail))
    for raw, label in known:
        (row,) = session.browser.rows_of([Message(raw).id]).tolist()
        session.label(Label(label), session.question(row))
    session.settle()
    session.core.close()
    return tmp_path / "Maildir"


class Camera:
    def __init__(self, person, size):
        self.person, self.size = person, size
        self.painted, self.expected = {}, {}

    def text(self):
        return "".join(f"{line.rstrip()}\n" for line in self.person.screen().split("\n"))

    async def take(self, name, when_it_says):
        path = SNAPSHOTS / "{}-{}x{}.txt".format(name, *self.size)
        await self.person.sees(when_it_says)
        if os.environ.get("RENEW_SNAPSHOTS"):
            await asyncio.sleep(1)  # there is nothing yet to wait for
            path.write_text(self.text(), encoding="utf-8", newline="\n")
        expected = self.expected[name] = path.read_text(encoding="utf-8")
        if self.painted.items() <= self.expected.items():  # one wait in vain is enough
            with suppress(AssertionError):
                await self.person.until(lambda: self.text() == expected)
        self.painted[name] = self.text()


@pytest.mark.parametrize("size", [(80, 24), (160, 40)], ids=["80x24", "160x40"])
async def test_the_screens_look_as_they_did(home, mailbox, utc, size):
    async with running(home, mailbox, size=size) as person:
        camera = Camera(person, size)
        await camera.take("label", "3 look-alikes")
        for name, keys, words, back in [
            ("why", "w", "The filter says", "w"),
            ("source", "v", "Message-ID", "v"),
            ("help", "?", "Label this message spam", "escape"),
            ("list", "l", "64 messages", "escape"),
            ("senders", "p", "Their latest", "escape"),
            ("look-alikes", "S", "Label these 4", "escape"),
            ("report", "r", "to say", "escape"),
            ("export", "e", "This will write", "escape"),
        ]:
            await person.press(keys)
            await camera.take(name, words)
            await person.press(back)

        await person.press("m")
        await person.sees("Spam, to move to")
        summary, folder = person.app.screen.summary, str(mailbox.parent.resolve())
        # Before it is wrapped, as the length of the path differs from machine to machine.
        summary.update(str(summary.content).replace(folder, "/home/bo"))
        await camera.take("sweep", "/home/bo")
        await person.press("escape", "/")
        await person.sees("64 messages")
        await person.pilot.press(*"bulbs")
        await camera.take("search", " 4 messages")
    for name, painted in camera.painted.items():
        assert painted == camera.expected[name], name
