"""Plays a stream out over the year: who writes what to whom, and when."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sample_data.catalogue import Catalogue, Stream
from sample_data.dice import Dice
from sample_data.wording import Wording, choose

YEAR = 2026
OWNER = "Robin"
TURN = re.compile(r"^@(\w+) ", re.MULTILINE)
WAVE_DAYS = 9


@dataclass(frozen=True)
class Mailbox:
    name: str
    address: str

    @classmethod
    def parse(cls, text: str) -> "Mailbox":
        name, _, address = text.rpartition("<")
        return cls(name.strip(), address.rstrip(">").lower())

    @property
    def domain(self) -> str:
        return self.address.partition("@")[2]


HOME = Mailbox("Robin Ashgrove", "robin@example.org")
WORK = Mailbox("Robin Ashgrove", "robin.ashgrove@tessellary.example")
LIST = Mailbox("", "tilewren-users@lists.example.org")


@dataclass(frozen=True)
class Draft:
    """A message as its author wrote it, before any mail software touched it."""

    key: str  # unique; seeds whatever is left to chance later
    stream: Stream
    sent: datetime
    sender: Mailbox
    recipient: Mailbox
    subject: str
    body: str
    reply_to: str
    attachment: str
    event_day: datetime
    parent: "Draft | None"

    @property
    def owner(self) -> Mailbox:
        return WORK if self.stream.at_work else HOME

    @property
    def outgoing(self) -> bool:
        return self.sender == self.owner


def play(stream: Stream, catalogue: Catalogue) -> Iterator[Draft]:
    # Dice for each stream, so that editing one leaves the wording of the others alone.
    dice = Dice(stream.name)
    count = stream.count or len(stream.scripts)
    for number in range(count):
        script = dice.deal(stream.scripts).strip()
        day = _day(stream, number, count, dice)
        copies = 1
        if stream.copies > 1:
            script = choose(script, dice)
            copies = stream.copies + dice.between(-1, 1)
        for copy in range(copies):
            delay = timedelta(days=dice.between(0, WAVE_DAYS) if copy else 0)
            start = _moment(stream, day + delay, dice)
            key = f"{stream.name}/{number}/{copy}"
            yield from _thread(key, script, start, stream, catalogue, dice)


def _day(stream: Stream, number: int, count: int, dice: Dice) -> datetime:
    """A day in the `number`th of `count` equal parts of the stream's months."""
    first = datetime(YEAR, stream.months[0], 1, tzinfo=UTC)
    # Threads and waves need room to finish inside the year.
    last_day = 20 if stream.copies > 1 or not stream.sender else 28
    days = (datetime(YEAR, stream.months[1], last_day, tzinfo=UTC) - first).days
    offset = dice.between(days * number // count, days * (number + 1) // count)
    return first + timedelta(days=offset)


def _moment(stream: Stream, day: datetime, dice: Dice) -> datetime:
    if stream.at_work and stream.label == "ham":
        while day.weekday() > 4 or (day.month, day.day) == (1, 1):
            day += timedelta(days=1)
        return day + timedelta(seconds=dice.between(8 * 3600, 15 * 3600))
    at_any_hour = dice.chance(0.5 if stream.label == "spam" else 0.15)
    return day + timedelta(seconds=dice.between(600 if at_any_hour else 7 * 3600, 21 * 3600))


def _thread(
    key: str, script: str, sent: datetime, stream: Stream, catalogue: Catalogue, dice: Dice
) -> Iterator[Draft]:
    wording = Wording(catalogue.pools, dice, sent)
    subject, _, text = wording.fill(script).partition("\n")
    owner = WORK if stream.at_work else HOME
    parts = TURN.split(text)
    turns = list(zip(parts[1::2], parts[2::2], strict=True)) or [("", text)]
    if stream.mailing_list:
        subject = f"[tilewren-users] {subject}"
    parent: Draft | None = None
    for number, (speaker, words) in enumerate(turns):
        recipient = owner
        if speaker == OWNER and parent:
            sender, recipient, signature = owner, parent.sender, OWNER
        elif speaker:
            person = catalogue.people[speaker]
            sender, signature = Mailbox.parse(person.mailbox), wording.fill(person.signature)
        else:
            sender, signature = Mailbox.parse(wording.fill(stream.sender)), ""
        greeting = ""
        if speaker and not parent:
            greeting = wording.fill("$list_hello" if stream.mailing_list else "$hello")
        lines = (greeting, words.strip(), signature, wording.fill(stream.footer))
        parent = Draft(
            key=f"{key}/{number}",
            stream=stream,
            sent=sent,
            sender=sender,
            recipient=LIST if stream.mailing_list else recipient,
            subject=f"Re: {subject}" if parent else subject,
            body="\n".join(line for line in lines if line),
            reply_to=wording.fill(stream.reply_to).lower(),
            attachment="" if parent else wording.fill(stream.attachment),
            event_day=wording.soon,
            parent=parent,
        )
        yield parent
        sent += timedelta(seconds=dice.between(300, 2 * 3600 if stream.at_work else 5 * 3600))
