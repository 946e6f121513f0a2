"""Deciding on many messages at once: senders, marks and the sweep's list."""

import re

from mailtriage.store.settings import remember
from mailtriage.ui.welcome import WelcomeApp
from tests.actions.mail import held
from tests.core.driving import Session
from tests.rules.mail import FORGED, sent_by
from tests.support import message, write_maildir
from tests.ui.driving import Person, running

LINK = "List-Unsubscribe: <https://shop.example/leave>\n"


def mail_from(address, count, headers=""):
    return [sent_by(address, f"{address} {number}", headers) for number in range(count)]


def rules(person):
    return {name: rule.doing for name, rule in person.app.snapshot.decisions.rules.in_force.items()}


def dated(*subjects):
    """The first is the newest."""
    hop = "Received: by x; {} Jan 2026 10:00 +0000\n"
    return [message(s, headers=hop.format(20 - at)) for at, s in enumerate(subjects)]


async def test_one_key_decides_a_sender_and_the_sweep_follows(home, tmp_path):
    adverts, receipts = mail_from("ads@shop.example", 4, LINK), mail_from("till@bank.example", 2)
    kept = mail_from("ann@example.org", 3)
    box = write_maildir(tmp_path / "Maildir", [*adverts, *kept, *receipts])
    async with running(home, box) as person:
        await person.press("p")
        await person.sees("shop.example/leave")
        await person.press("C")
        assert person.app.clipboard == "https://shop.example/leave"
        await person.press("!", "!", "u", "+", ">")
        await person.pilot.press(*"Junk")
        await person.press("enter")
        await person.sees("is for spam")
        await person.pilot.press(*["backspace"] * 4, *"Bills")
        await person.press("enter")
        await person.sees("All decided")
        assert [*rules(person).values()] == ["junk", "keep", "file in Bills"]
        await person.press("m")
        await person.sees("y moves 6 messages")
        await person.press("y")
        await person.sees("Moved 6")
        assert [*map(held, (box, box / ".Junk", box / ".Bills"))] == [kept, adverts, receipts]
        await person.until(lambda: len(person.app.snapshot.pool.junk) == 4)
        await person.press("escape", "left")
        await person.sees("3 rules")
        await person.sees("Their latest message")
        await person.press("-")
        assert "ads@shop.example" not in rules(person)


async def test_a_shared_domain_and_a_forged_sender_are_asked_about_first(home, tmp_path):
    box = write_maildir(tmp_path / "Maildir", mail_from("ann@gmail.com", 2, FORGED + LINK))
    async with running(home, box) as person:
        await person.press("C")
        await person.sees("No link is offered")
        assert "leave" not in person.screen()
        await person.press("!")
        await person.sees("may be forged")
        await person.press("n", "+")
        await person.sees("fails DMARC, so it is not covered")
        await person.press("u", "p", "tab")
        await person.sees(">  gmail.com")
        await person.press("!")
        await person.sees("Many unrelated people")
        assert not rules(person)
        await person.press("y", "left")
        assert rules(person) == {"gmail.com": "junk"}
        await person.sees(">  ann@gmail.com")
        await person.press("!")
        await person.sees("may be forged")


async def test_marks_take_one_key_and_one_undo(home, tmp_path, monkeypatch):
    monkeypatch.setattr("mailtriage.ui.relabel_screen.SAVED_AT_ONCE", 2)
    box = write_maildir(tmp_path / "Maildir", dated("Hit a", "Hit b", "Miss", "Hit c", "Hit d"))

    async with running(home, box) as person:
        subject_of = person.app.label_screen.browser.subject_of
        await person.press("l", "j", "x", "j", "X")
        await person.sees("3 of 5 messages marked")
        await person.press("h")
        await person.sees("takes them all back")
        assert set(map(subject_of, person.labels)) == {"Hit b", "Miss", "Hit c"}
        await person.press("u", "/")
        assert not person.labels
        await person.pilot.press(*"hit")
        await person.sees(" 4 messages")
        await person.press("enter", "*", "s")
        await person.sees("spam 4 messages")
        assert {subject_of(id)[:3] for id in person.labels} == {"Hit"}
        await person.press("u")
        assert not person.labels
        await person.press("*", "+", "s")  # a rule uses the marks up
        assert len(person.labels) == 1


async def test_a_list_sorts_opens_explains_and_knows_what_is_new(home, tmp_path):
    box = write_maildir(tmp_path / "Maildir", dated("Pear", "Apple", "Quince"))
    session = Session(home, box)
    times = sorted(session.now.pool.received[session.now.pool.rows].tolist())
    remember(session.now.setup.home, mailboxes=(str(box),))
    remember(session.now.setup.home, newest_arrival=times[1])

    async with running(home, box) as person:

        def shown():
            return person.app.screen.pane.question.view.subject

        await person.press("l", "s", "h", "o", "o", "o")
        await person.sees("Subject↓")
        await person.until(lambda: shown() == "Apple")
        await person.press("O")
        await person.until(lambda: shown() == "Quince")
        await person.press("enter")
        assert "Subject↑" not in person.screen()
        await person.press("J")
        assert shown() == "Pear"
        await person.until(lambda: person.app.snapshot.filter)
        await person.press("w")
        await person.sees("Toward spam")
        await person.press("escape", "?")
        await person.sees("Read it in full")
        await person.press("escape", "left")
        await person.sees(" 1 message")
        assert shown() == "Pear"
        await person.press("escape", "p")
        await person.sees("Their latest")
        await person.press("w", "s")  # only one message is in sight
        assert not rules(person)


async def test_what_is_left_out_of_a_sweep_stays(home, tmp_path, cli):
    box = write_maildir(tmp_path / "Maildir", mail := dated("One", "Two", "Three"))
    cli("rule", "--spam", "ann@example.com")
    async with running(home, box) as person:
        await person.press("m")
        await person.sees("y moves 3")
        await person.press("x", "h", "?", "escape")
        await person.sees("y moves 1 message")
        await person.press("u")
        await person.sees("y moves 2 messages")
        await person.press("ctrl+r")
        await person.sees("y moves 1 message")
        await person.press("y")
        await person.sees("Moved 1")
        assert held(box / ".Junk") == mail[:1]
        await person.sees("1 left out")


async def test_the_rules_are_exported_and_choices_show_without_colour(home, maildir, monkeypatch):
    monkeypatch.setenv("HOME", str(maildir.parent))
    async with running(home, maildir) as person:
        await person.press("e")
        await person.sees("(•) mbox")
        await person.press("down")
        await person.sees("(•) maildir")
        await person.press("tab", "space")
        await person.sees("[x] Add")
        await person.press("escape", "p")
        await person.sees("Their latest")
        await person.press("!", "e")
        await person.sees("(•) sieve")
        await person.press("down", "up")
        await person.press("ctrl+s")
        await person.sees("Written to")
        assert next(iter(rules(person))) in (maildir.parent / "mailtriage-rules.sieve").read_text()


async def test_the_first_runs_path_box_completes(maildir, monkeypatch):
    monkeypatch.setenv("HOME", str(maildir.parent))
    app = WelcomeApp()
    async with app.run_test() as pilot:
        await pilot.press("shift+tab", *"~/Mai")
        await Person(pilot).sees("~/Maildir/")
        await pilot.press("tab", "enter")
    assert app.return_value == maildir


async def test_senders_sort_by_each_column(home, tmp_path):
    def from_sender(name, days):
        hop = "Received: by x; {} Jan 2026 10:00 +0000\n"
        return [sent_by(f"{name}@x.example", f"{name} {day}", hop.format(day)) for day in days]

    box = write_maildir(tmp_path / "Maildir", from_sender("most", [1, 2, 3, 4]), flags="S")
    write_maildir(box, from_sender("unread", [5, 6, 7]), flags="")
    write_maildir(box / ".Junk", from_sender("junked", [8, 9]), flags="S")
    write_maildir(box, from_sender("recent", [20]) + from_sender("a", [10]), flags="S")
    async with running(home, box) as person:
        await person.press("p")
        await person.sees("5 senders")
        for first in ("most", "unread", "junked", "recent", "a"):
            assert re.search(r"(\w+)@x\.example", person.screen())[1] == first
            await person.press("o")
