import asyncio
import sqlite3
from itertools import cycle, groupby, islice
from pathlib import Path

import pytest
from textual.events import Key

from mailtriage.errors import TriageError
from mailtriage.ui.keys import keymap
from mailtriage.ui.welcome import DEMO, WelcomeApp
from tests.core.driving import Session
from tests.support import answers, message, sample, snapshot, write_maildir, write_mbox
from tests.ui.driving import Person, running


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_keys_label_skip_and_undo_and_are_there_next_time(home, maildir, size):
    before = snapshot(maildir)
    async with running(home, maildir, size=size) as person:
        shown = []
        for key in "shn":
            shown.append(person.message)
            await person.sees(shown[-1].view.address[:30])
            await person.press(key)
        assert person.labels == {shown[0].id: "spam", shown[1].id: "ham"}
        await person.press("u", "u")
        await person.sees("Undone: ham")
        assert person.message.id == shown[1].id
    async with running(home, maildir) as person:
        await person.sees("300 messages · 1 spam, 0 ham")
        await person.sees("No new messages since last time")
    assert snapshot(maildir) == before


async def test_moving_around_never_labels(home, tmp_path):
    long = message("Long", "\n".join(f"Line {n}" for n in range(20_000)), headers="X-Odd: 1\n")
    async with running(home, write_mbox(tmp_path / "mail", [long])) as person:
        await person.press("j", "k", "down", "up", "left", "right", "enter", "space")
        await person.sees("Line 20")
        await person.press("G")
        await person.sees("Line 19999")
        await person.press("v")
        await person.sees("X-Odd: 1")
        assert not person.labels
        await person.press("h")
        await person.sees("Every message has a label")


async def test_mail_stays_text(home, tmp_path):
    subject = "[/b] [SPAM] =?utf-8?q?=1B[2J=E2=80=AE?= 漢字"
    body = "<p>[@click=app.quit]x[/] &#27;[31m &#x202e;end</p>"
    mail = [
        message(subject, body, headers="Content-Type: text/html\n", sender="[red]A <a@example.com>")
    ]
    async with running(home, write_mbox(tmp_path / "[b]mail", mail), size=(160, 40)) as person:
        for key in ("j", "v", "v", "s", "l"):
            await person.press(key)
            await person.sees("[/b] [SPAM]")
            assert not {"\x1b", "\u202e"} & set(person.screen())
        await person.sees("[@click=app.quit]x[/]")


async def test_new_mail_joins_the_queue_and_is_counted_on_return(home, tmp_path):
    def arriving(day):
        return message(f"Day {day}", headers=f"Received: by x; {day} Feb 2026 10:00 +0000\n")

    maildir = write_maildir(tmp_path / "Maildir", [arriving(1)])
    async with running(home, maildir) as person:
        await person.press("h")
        write_maildir(maildir, [arriving(2)])
        await person.sees("Day 2")
    write_maildir(maildir, [arriving(3), arriving(4)])
    async with running(home, maildir) as person:
        await person.sees("2 new messages since last time")


async def test_a_key_that_cannot_be_saved_is_not_acknowledged(home, maildir):
    async with running(home, maildir) as person:
        first = person.message
        person.app.core.storage.store.db.execute("PRAGMA query_only = ON")
        await person.press("s")
        await person.sees("Not saved")
        assert person.message is first
        assert not person.labels


async def test_a_failure_in_the_refiner_ends_the_app_with_its_cause(home, maildir):
    with pytest.raises(AssertionError):
        async with running(home, maildir) as person:
            sqlite3.connect(home / "cache/index.sqlite3").execute("DROP TABLE digests")
            await person.press("s")
            await person.until(lambda: False)
    assert "no such table" in str(person.app.failure)


async def test_why_gives_the_verdict_only_when_asked(home, maildir, cli, tmp_path):
    cli.teach(tmp_path, 80)
    async with running(home, maildir) as person:
        assert "The filter says" not in person.screen()
        await person.until(lambda: person.app.snapshot.filter)
        await person.press("w")
        for text in ("The filter says", "Toward spam", "Toward ham", "Most alike"):
            await person.sees(text)
        await person.press("s")
        await person.until(lambda: "The filter says" not in person.screen())


async def test_the_app_says_when_it_is_done_and_what_comes_next(home, maildir, cli):
    async with running(home, maildir) as person:
        await person.sees("Spam is whatever you do not want")
    session = Session(home, maildir)
    session.teach(30)
    async with running(home, maildir) as person:
        await person.sees("To go: doubtful mail")
    while not session.now.is_done:
        assert len(session.decisions.steps) < 150
        session.teach(1)
    async with running(home, maildir) as person:
        await person.sees(f"Done. Next: m, to sweep {len(session.now.tally.to_sweep)} spam.")
    mbox = write_mbox(home.parent / "mail.mbox", [raw for raw, _ in sample()[:300]])
    async with running(home, mbox) as person:
        await person.sees("spam on your server.")
        await person.press("e")
        await person.sees("This will write all mail, as mbox.")
    assert cli.status(maildir)["done"]
    cli("sweep", maildir, "--yes")
    async with running(home, maildir) as person:
        await person.sees("Done. The inbox is clean.")
    records = cli.records(maildir)
    assert sum(record["label"] != answers()[record["message_id"]] for record in records) <= 6


async def test_fast_keys_land_on_the_message_shown_and_none_is_asked_twice(home, maildir):
    """Keys take turns, as one key at this pace is a held key. One that beats a paint is ignored."""
    async with running(home, maildir) as person:
        app, pressed = person.app, []
        for key, label in islice(cycle([("s", "spam"), ("h", "ham")]), 1000):
            if len(person.labels) >= 40:
                break
            await asyncio.sleep(0.06)
            pressed.append((app.label_screen.reader.drawn, label))
            app.post_message(Key(key, key))
        await person.pilot.pause()
        saved = [(entry.message, entry.label) for (entry,) in app.snapshot.decisions.steps.values()]
    shown = [id for id, _ in groupby(id for id, _ in pressed) if isinstance(id, str)]
    assert len(saved) >= 40
    assert set(saved) <= set(pressed)
    assert len(shown) == len(set(shown))
    assert [id for id, _ in saved] == shown[: len(saved)]


async def test_look_alikes_are_shown_labelled_and_undone_together(home, tmp_path):
    pitch = (
        "Act now to claim your exclusive reward before the offer closes at midnight tonight. " * 2
    )
    campaign = [
        message(f"Reward {n}", f"{pitch}We picked you from many loyal customers.") for n in range(5)
    ]
    async with running(home, write_mbox(tmp_path / "mail", campaign)) as person:
        await person.sees("4 look-alikes")
        await person.press("S")
        await person.sees("Label these 5 messages spam?")
        assert not person.labels
        await person.press("j", "x", "enter")
        await person.until(lambda: list(person.labels.values()) == ["spam"] * 4)
        await person.press("u")
        assert not person.labels


async def test_keys_can_be_rebound_and_help_follows(home, maildir):
    async with running(home, maildir, keys={"spam": "x", "help": "f1"}) as person:
        await person.press("s", "x")
        assert list(person.labels.values()) == ["spam"]
        await person.press("f1")
        await person.sees("x                Label this message spam")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"spma": "x"}, "no action `spma`"),
        ({"spam": "h"}, "both `spam` and `ham`"),
        ({"spam": "left"}, "for moving around"),
        ({"spam": "banana"}, "is not a key"),
    ],
)
def test_a_bad_key_is_explained(keys, cause):
    with pytest.raises(TriageError, match=cause):
        keymap(keys, Path("config.toml"))


async def test_redo_is_on_its_key_in_the_lists_and_in_the_palette(home, maildir):
    async with running(home, maildir) as person:
        await person.press("s", "h")
        both, next_up = person.labels, person.message
        await person.press("u", "u", "ctrl+r", "ctrl+r")
        await person.sees("Redone: ham")
        assert (person.labels, person.message.id) == (both, next_up.id)
        await person.press("l", "u", "u", "ctrl+r", "ctrl+p", *"redo")
        await person.sees("Bring back the step")
        assert len(person.labels) == 1
        await person.press("enter")
        await person.until(lambda: person.labels == both)


async def test_keys_that_a_person_had_chosen_win_over_redo_and_suspend(home, maildir):
    async with running(home, maildir, keys={"spam": "ctrl+r", "undo": "ctrl+z"}) as person:
        await person.press("ctrl+r", "ctrl+z")
        await person.sees("Undone: spam")
        await person.press("ctrl+y")
        await person.sees("Redone: spam")


async def test_the_theme_is_remembered(home, maildir):
    async with running(home, maildir) as person:
        await person.press("ctrl+p", *"theme")
        await person.sees("Change the colours")
        await person.press("enter", *"nord")
        await person.until(lambda: "nord" in person.screen() and "gruvbox" not in person.screen())
        await person.press("enter")
        await person.until(lambda: person.app.theme == "nord")
    async with running(home, maildir) as person:
        assert person.app.theme == "nord"


async def test_the_first_run_offers_what_it_finds_and_the_demo(maildir, monkeypatch):
    monkeypatch.setenv("HOME", str(maildir.parent))
    monkeypatch.delenv("MAIL", raising=False)
    for keys, chosen in ((["enter"], maildir), (["up", "enter"], DEMO)):
        app = WelcomeApp()
        async with app.run_test() as pilot:
            await Person(pilot).sees("Maildir: ")
            await pilot.press(*keys)
        assert app.return_value == chosen


async def test_caution_is_chosen_beside_its_figures_and_saved_with_the_settings(home, maildir, cli):
    cli.teach(maildir.parent, 60)
    (home / "config.toml").write_text('# mine\n[keys]\nspam = "x"\n')
    before = cli.status(maildir)["verdicts"]["spam"]
    async with running(home, maildir) as person:
        await person.press("c")
        await person.sees("Good mail lost")
        await person.press("k", "enter")
        await person.sees("Caution is now low.")
        shown = person.app.snapshot.tally.verdicts
    assert cli.status(maildir)["verdicts"] == shown
    assert shown["spam"] > before
    assert (home / "config.toml").read_text() == '# mine\ncaution = "low"\n\n[keys]\nspam = "x"\n'
