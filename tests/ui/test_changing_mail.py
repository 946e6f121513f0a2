"""The mail and the home change behind the app's back."""

import json
import shutil

from mailtriage.core.browser import Browser, ListName
from tests.support import message, sample, write_maildir, write_mbox
from tests.ui.driving import running


async def test_an_emptied_mbox_that_grows_and_a_new_folder_join_the_queue(home, tmp_path):
    mbox = write_mbox(tmp_path / "spool", [message("First")])
    maildir = write_maildir(tmp_path / "Maildir", [message("Second")])
    write_maildir(maildir / ".Sent", [message("Mine")])
    async with running(home, mbox, maildir) as person:
        await person.press("h", "h")
        write_mbox(mbox, [])
        await person.sees("1 message ·")
        write_mbox(mbox, [message("After the emptying")])
        await person.sees("After the emptying")
        assert "written to" not in person.screen()
        await person.press("s")
        write_maildir(maildir / ".Friends", [message("In a new folder", sender="bo@example.org")])
        await person.sees("In a new folder")
        await person.sees("✓ You have written to this sender")
        await person.sees("3 messages · 1 spam, 2 ham")


async def test_a_disk_that_is_away_is_named_and_labelling_goes_on_after(home, tmp_path):
    disk = tmp_path / "disk"
    maildir = write_maildir(disk / "Maildir", [raw for raw, _ in sample()[:30]])
    async with running(home, maildir) as person:
        await person.label("ham")
        disk.rename(tmp_path / "away")
        await person.sees("Waiting for the mailbox")
        keys = 1
        while person.message:  # those that were read before it went
            await person.label("spam")
            keys += 1
        await person.sees("Labelling goes on when the mail is back")
        assert "Every message has a label" not in person.screen()
        (tmp_path / "away").rename(disk)
        await person.sees("Up to date")
        await person.until(lambda: person.message)
        await person.label("ham")
        assert len(person.labels) == keys + 1
        await person.sees("30 messages")


async def test_no_key_is_lost_when_an_mbox_is_compacted(home, tmp_path):
    mail = [raw for raw, _ in sample()[:24]]
    mbox = write_mbox(tmp_path / "mail", mail)
    async with running(home, mbox) as person:
        write_mbox(mbox, mail[1:])
        for _ in range(20):
            await person.until(lambda: person.message or "Every message" in person.screen())
            assert "Every message" not in person.screen()
            await person.label("ham")
        await person.sees("23 messages · 0 spam, 20 ham")


async def export_everything(person, path):
    await person.press("e", "down", "down", "down", "space", "tab", "space", "tab")
    await person.sees("This will write all mail, as jsonl")
    await person.press("ctrl+s")
    await person.sees("Written to")
    await person.press("escape")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


async def test_export_after_a_sweep_that_made_junk_agrees_with_the_command(
    home, tmp_path, cli, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    maildir = write_maildir(tmp_path / "Maildir", [raw for raw, _ in sample()[:60]])
    cli.teach(tmp_path, 50)
    async with running(home, maildir) as person:
        await person.press("m")
        await person.sees("will be made")
        await person.press("y")
        await person.sees("There is no spam to move")
        await person.press("escape")
        records = await export_everything(person, tmp_path / "mailtriage-export.jsonl")
        await person.until(lambda: len(person.app.snapshot.pool.junk))
        await person.sees("60 messages")
    assert len(records) == 60
    assert records == cli.records(maildir)


async def test_export_of_eml_files_takes_in_new_mail_and_keeps_it(home, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = tmp_path / "saved"
    folder.mkdir()
    (folder / "old.eml").write_bytes(message("Old"))
    async with running(home, folder) as person:
        await person.press("h")
        (folder / "new.eml").write_bytes(message("Came later"))
        await person.sees("Came later")
        records = await export_everything(person, tmp_path / "mailtriage-export.jsonl")
        await person.press("l")
        await person.sees("2 messages")
        assert "Came later" in person.screen()
        assert "no longer" not in person.screen()
    assert {record["subject"] for record in records} == {"Old", "Came later"}
    assert records == cli.records(folder)


async def test_deleting_the_cache_changes_nothing_that_the_app_shows(home, maildir, cli, tmp_path):
    async def shown():
        async with running(home, maildir, size=(140, 40)) as person:
            await person.until(lambda: person.app.snapshot.is_settled)
            browser, scores = Browser(person.app.core), person.app.snapshot.scores
            lists = {name: set(browser.ids_of(browser.listed(name).tolist())) for name in ListName}
            assert not lists[ListName.SPAM] & person.labels.keys()
            return scores.unlabelled, person.app.snapshot.tally.verdicts, lists

    cli.teach(tmp_path, 120)
    before = await shown()
    shutil.rmtree(home / "cache")
    assert await shown() == before
    assert before[0] == 180


async def test_a_message_that_another_program_forgets_is_read_again(home, tmp_path, cli):
    mbox = write_mbox(tmp_path / "mail", [message("Forgotten"), message("Other")])
    cli("learn", "--spam", "-", input=message("Forgotten"))
    async with running(home, mbox) as person:
        cli("learn", "--forget", "-", input=message("Forgotten"))
        await person.sees("0 spam, 0 ham")
        await person.press("h")
        await person.sees("Forgotten")
        await person.sees("2 messages")
