"""An export as something to study, to share, and to take to another machine."""

import json
import shutil

import pytest

from tests.actions.mail import labelled, like
from tests.support import Cli, message, snapshot, write_maildir
from tests.ui.driving import running

LINK = "https://shop.example/offer/" + "a1b2" * 30


def rows(cli, *arguments):
    result = cli("export", *arguments, "--format", "jsonl", "--output", "-")
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_with_a_path_only_that_mailboxs_mail_goes_out_even_if_deleted(cli, tmp_path):
    here = write_maildir(tmp_path / "here", [message("Imported"), message("Piped")])
    cli("index", here)
    cli("learn", "--ham", min(here.glob("cur/*")))
    cli("learn", "--spam", "-", input=message("Piped"))
    cli("learn", "--spam", write_maildir(tmp_path / "there", [message("Other")]))
    for _ in range(2):
        assert {row["subject"] for row in rows(cli, here)} == {"Imported", "Piped"}
        for path in here.glob("cur/*"):
            path.unlink()
    assert len(rows(cli)) == 3


def test_a_labels_score_does_not_give_it_away(taught):
    taught("learn", "--ham", "-", input=(slip := like("spam")))
    (row,) = (row for row in rows(taught) if row["source"] == "user")
    trained_on_it = float(taught("classify", "-e", input=slip).stdout.split(b"=")[1][:8])
    assert row["score"] > 0.8 > trained_on_it


def test_rows_have_whole_links_and_a_chronological_split(taught, tmp_path):
    page = f'<a href="{LINK}">Shop</a>'
    head = "Content-Type: text/html\nList-Id: News <news.example>\n"
    taught("learn", "--spam", "-", input=message("Offer", page, headers=head))
    taught("export", "--format", "trec", "--split", "0.25", "--output", tmp_path / "out")
    train, test = (
        [*map(json.loads, (tmp_path / f"out/{name}.jsonl").read_bytes().splitlines())]
        for name in ("train", "test")
    )
    assert (len(train), len(test)) == (226, 75)
    assert max(row["received"] for row in train) <= min(row["received"] for row in test)
    (row,) = (row for row in train + test if row["subject"] == "Offer")
    facts = [row[name] for name in ("links", "to", "list_id", "pick")]
    assert facts == [[LINK], "bo@example.org", "news.example", "chosen"]
    assert row["labelled_at"] > row["received"]
    card = (tmp_path / "out/README.md").read_text()
    assert "  - split: test\n    path: test.jsonl\n" in card
    assert "| imported | 300 |" in card
    assert "Nothing was redacted" in card


@pytest.mark.parametrize("format", ["jsonl", "csv", "mbox", "maildir", "trec"])
def test_a_redacted_export_shows_what_it_replaces_and_holds_none_of_it(cli, tmp_path, format):
    mail = [*labelled("ham")[:5], message("Offer", f"Robin Nickname, see {LINK}")]
    box = write_maildir(tmp_path / "Robin", mail)
    cli("learn", "--ham", box)
    cli("rule", "--spam", "nickname@example.com")
    options = "--format", format, "--output", tmp_path / "out"
    said = cli("export", box, "--redact", "--me", "Nickname", *options).stderr
    assert b"robin@example.org" in said
    assert b"Prose can still identify people" in said
    files = snapshot(tmp_path / "out")
    written = b" ".join(path.name.encode() + data for path, (data, _) in files.items()).lower()
    assert b"offer" in written
    for secret in ("robin", "ashgrove", "nickname", "a1b2a1", *(row["id"] for row in rows(cli))):
        assert secret.encode() not in written


@pytest.mark.parametrize("format", ["jsonl", "csv", "mbox", "maildir", "trec"])
def test_labels_come_back_with_their_sources_and_verdicts_never_do(cli, tmp_path, format):
    def labels(machine):
        names = "id", "label", "source", "pick", "labelled_at"
        return sorted([row[name] for name in names] for row in rows(machine, box))

    mail = [message(name) for name in ("Moved", "Keyed", "Imported", "Verdict")]
    box = write_maildir(tmp_path / "mail", [*mail, message("Ruled", sender="x@shop.example")])
    cli("index", box)
    min(box.glob("cur/*")).rename(write_maildir(box / ".Junk", []) / "cur/moved")
    cli("learn", "--ham", "-", input=mail[1])
    cli("learn", "--ham", write_maildir(tmp_path / "sorted", mail[2:3]))
    cli("export", box, "--all", "--format", format, "--output", tmp_path / "out")
    other = Cli(tmp_path / "other")
    if format in ("jsonl", "csv"):
        assert b"no mail" in other("learn", "--filed", tmp_path / "out", expect=1).stderr
        other("index", box)
    assert b"2 left out, as verdicts" in other("learn", "--filed", tmp_path / "out").stdout
    assert labels(other) == labels(cli)
    assert sorted(row[2] for row in labels(other)) == ["imported", "moved", "user"]
    other("learn", "--spam", "-", input=mail[1])
    assert b"1 kept as labelled by key" in other("learn", "--filed", tmp_path / "out").stdout


def test_a_table_that_a_spreadsheet_has_saved_is_read_or_its_fault_is_named(cli, tmp_path):
    cli("index", write_maildir(tmp_path / "mail", [message()]))
    (id,) = (record["id"] for record in cli.records())
    table = tmp_path / "labels.csv"
    table.write_bytes(f"Source;ID;Label;Text\r\n;;;\r\nuser;{id};junk;é\r\n".encode("cp1252"))
    assert b"`label` must be spam or ham" in cli("learn", "--filed", table, expect=1).stderr
    table.write_bytes(table.read_bytes().replace(b"junk", b"spam"))
    assert cli("learn", "--filed", table).stdout == b"1 new spam\n"


def test_no_way_of_reading_an_export_makes_new_labels_at_home(cli, tmp_path):
    cli("learn", "--spam", write_maildir(tmp_path / "spam", [message("Prize")]))
    (out := tmp_path / "exports").mkdir()
    cli("export", "--format", "trec", "--output", out / "plain")
    cli("export", "--format", "trec", "--redact", "--output", out / "shared")
    for path in (out, out / "plain/data", out / "shared"):
        assert b"new" not in cli("learn", "--filed", path).stdout


def test_a_rule_comes_back_as_a_rule(cli, tmp_path):
    cli("rule", "--spam", "example.com", "--ham", "elsewhere.example")
    box = write_maildir(tmp_path / "mail", [message()])
    cli("export", box, "--format", "mbox", "--output", tmp_path / "out")
    shutil.rmtree(cli.home)
    cli("learn", "--filed", tmp_path / "out")
    status = cli.status(box)
    assert (status["rules"], status["by_rule"]["spam"], status["labelled"]["spam"]) == (1, 1, 0)


async def test_the_app_asks_before_a_redacted_export(taught, maildir, tmp_path):
    async with running(taught.home, maildir) as person:
        await person.press("e")
        person.app.screen.redacting.value = True
        person.app.screen.path_box.value = str(tmp_path / "out")
        await person.press("ctrl+s")
        await person.sees("Prose can still identify people")
        assert not (tmp_path / "out").exists()
        await person.press("y")
        await person.sees("Exported")
    assert b"ashgrove" not in (tmp_path / "out/ham.mbox").read_bytes().lower()


@pytest.mark.parametrize(("column", "value"), [("labelled_at", "9999-01-01"), ("weight", "inf")])
def test_a_value_that_no_export_could_hold_is_named_and_nothing_is_taken(
    cli, tmp_path, column, value
):
    (row,) = cli.records(write_maildir(tmp_path / "mail", [message()]))
    table = tmp_path / "labels.csv"
    table.write_text(f"id,label,source,{column}\n{row['id']},spam,user,{value}\n")
    assert f"`{column}` must be".encode() in cli("learn", "--filed", table, expect=1).stderr
    assert not rows(cli)
