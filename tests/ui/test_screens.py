import json
import re
from email import message_from_bytes

from mailtriage.mail.message import Message
from mailtriage.store.entries import Label, Pick
from mailtriage.ui.welcome import WelcomeApp
from tests.core.driving import Session, truth
from tests.support import message, sample, write_maildir
from tests.ui.driving import Person, running


async def test_search_finds_words_deep_in_a_message_and_relabels_there(home, maildir):
    filler = "Nothing to see in this part of it. " * 100
    write_maildir(
        maildir, [message("Needle", f"{filler} Żubrówka {filler}", sender="Émile <e@example.com>")]
    )
    async with running(home, maildir) as person:
        await person.press("/")
        await person.sees("301 messages")
        await person.pilot.press(*"żubrówka from:émile")
        await person.sees("1 message ")
        assert not person.labels
        await person.press("enter", "s", "h")
        assert list(person.labels.values()) == ["ham"]
        await person.press("/", "q", "x", "j")
        await person.sees("Nothing matches")


async def test_each_list_holds_its_own_mail(home, maildir, cli, tmp_path):
    good = next(raw for raw, kind in sample()[300:] if kind == "ham" and b"List-Id" in raw)
    write_maildir(maildir / ".Junk", [good])
    cli.teach(tmp_path, 150)
    spam = cli.status(maildir)["verdicts"]["spam"]
    async with running(home, maildir) as person:
        await person.press("l", "tab")
        await person.sees("150 messages")
        await person.press("tab")
        await person.sees(f" {spam} messages")
        await person.press("tab", "tab")
        await person.sees("Nothing was skipped")
        await person.press("tab")
        await person.sees("·  Junk")
        await person.press("q", "n", "l", *["tab"] * 4)
        await person.sees("1 message ")


async def test_the_report_follows_labels_on_a_rows_mistakes_and_is_saved(
    home, maildir, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    cli.teach(tmp_path, 300)
    fold = json.loads(cli("report", "--json").stdout)["future"]["folds"][1]
    mistake = fold["mistakes"][0]
    good = fold["ham"] + (1 if mistake["label"] == "spam" else -1)
    async with running(home, maildir) as person:
        await person.until(lambda: person.app.snapshot.has_all_mail)
        await person.press("r")
        await person.sees("Of 1,000 new messages")
        await person.press("f")
        assert "Caution" in next(tmp_path.glob("mailtriage-report-*")).read_text(encoding="utf-8")
        await person.press("down", "enter")
        await person.sees("then spam not caught")
        await person.sees("From  ")
        await person.press("h" if mistake["label"] == "spam" else "s")
        assert person.labels[mistake["id"]] != mistake["label"]
        await person.press("escape")
        row = re.compile(rf"{fold['test_start'][:10]} .*/{good} ")
        await person.until(lambda: row.search(person.screen()))
        await person.press("d")
        await person.sees("1-ROCA")
        await person.press("minus")
        await person.sees("With k = 9, v = 2 ")
        await person.press("escape", "escape")
        await person.sees("300 messages")


async def test_one_key_in_the_report_starts_the_checks_that_it_lacks(home, maildir):
    Session(home, maildir).teach(40)
    async with running(home, maildir) as person:
        await person.press("r")
        await person.sees("Enter starts the checks")
        await person.press("enter")
        await person.sees("300 messages")
        picks = []
        for _ in range(4):
            picks.append(person.message.pick)
            await person.label(truth(person.message))
        assert picks[1:] == [Pick.CHECK] * 3


async def test_export_writes_once_and_never_overwrites(home, maildir, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    async with running(home, maildir) as person:
        await person.press("s", "e", "ctrl+s")
        await person.sees("Exported 1 spam")
        assert (tmp_path / "mailtriage-export-mbox/spam.mbox").stat().st_size
        await person.press("ctrl+s")
        await person.sees("Not exported")


async def test_sweep_moves_only_on_a_key_and_can_be_undone(home, maildir):
    async with running(home, maildir) as person:
        await person.press("s", "m")
        await person.sees("Spam, to move to")
        assert not (maildir / ".Junk").exists()
        await person.press("y")
        await person.sees("There is no spam to move")
        assert len(list(maildir.glob(".Junk/cur/*"))) == 1
        await person.press("U")
        await person.sees("Spam, to move to")
        assert len(list(maildir.glob("cur/*"))) == 300


async def test_sweep_spares_what_was_relabelled_meanwhile_and_rescues_good_mail(home, tmp_path):
    maildir = write_maildir(tmp_path / "Maildir", [message("Prize"), message("Newsletter")])
    write_maildir(maildir / ".Junk", [message("Invoice")])
    session = Session(home, maildir)
    for subject, label in (("Invoice", "ham"), ("Prize", "spam"), ("Newsletter", "spam")):
        (row,) = session.browser.rows_of([Message(message(subject)).id]).tolist()
        session.label(Label(label), session.question(row))

    def subjects(folder):
        files = folder.glob("cur/*")
        return {message_from_bytes(file.read_bytes())["Subject"] for file in files}

    async with running(home, maildir) as person:
        await person.press("m")
        await person.sees("Newsletter")
        await person.press("ctrl+p", *"list")
        await person.sees("List all mail")
        await person.press("enter")
        await person.sees("History")
        await person.press("tab")
        await person.until(lambda: person.app.screen.pane.question.view.subject == "Newsletter")
        await person.press("h", "escape")
        await person.sees("Spam, to move to")
        assert "Newsletter" not in person.screen()
        await person.press("y")
        await person.sees("There is no spam to move")
        await person.sees("Moved 1 message.")
        assert subjects(maildir / ".Junk") == {"Prize", "Invoice"}
        await person.press("i")
        await person.until(lambda: person.app.screen.plan and "Invoice" not in person.screen())
        assert subjects(maildir) == {"Newsletter", "Invoice"}
        assert subjects(maildir / ".Junk") == {"Prize"}


async def test_a_tilde_without_its_slash_is_explained_wherever_a_path_is_typed(home, maildir, cli):
    advice = "start the path with ~/"
    assert advice.encode() in cli("status", "~Maildir", expect=1).stderr
    async with running(home, maildir, size=(120, 30)) as person:
        await person.press("e")
        person.app.screen.path_box.value = "~corpus"
        await person.press("ctrl+s")
        await person.sees(advice)
    async with WelcomeApp().run_test() as pilot:
        pilot.app.query_one("Input").focus()
        await pilot.press(*"~Maildir", "enter")
        await Person(pilot).sees(advice)
