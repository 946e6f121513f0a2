import json

import pytest

from mailtriage.core import events
from mailtriage.core.snapshot import Mark
from mailtriage.errors import TriageError
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.message import Message
from mailtriage.mail.sender import parse_name
from mailtriage.store.entries import Label
from mailtriage.store.rules import Action, Rule
from tests.core.driving import Session
from tests.rules.mail import FORGED, header, on_list, sent_by
from tests.support import message, write_maildir, write_mbox


def test_the_most_specific_rule_decides_in_every_command(cli, tmp_path):
    cli("rule", "--spam", "shop.example", "--ham", "Orders@Shop.example")
    cli("rule", "--ham", "help.shop.example", "--file", "list:deals.shop.example", "Deals")
    expected = {
        sent_by("ads@shop.example"): "spam; rule",
        sent_by("ads@eu.mail.SHOP.example"): "spam; rule",
        sent_by("orders@shop.example"): "ham; rule",
        sent_by("ann@help.shop.example"): "ham; rule",
        on_list("ads@shop.example", "Deals.shop.example"): 'ham; rule; folder="Deals"',
        on_list("orders@shop.example", "deals.shop.example"): "ham; rule",
        sent_by("orders@shop.example", "Forged", FORGED): "spam; rule",
        sent_by("ads@myshop.example"): "unsure",
        sent_by("ads@shop.example.org"): "unsure",
        message("Named", sender='"orders@shop.example" <x@elsewhere.example>'): "unsure",
    }
    assert {raw: header(cli, raw) for raw in expected} == expected
    verdicts = {Message(raw).id: value.partition(";")[0] for raw, value in expected.items()}
    box = write_maildir(tmp_path / "Maildir", expected)
    lines = [line.split("\t") for line in cli("classify", box).stdout.decode().splitlines()]
    assert {id: verdict for verdict, _, id, *_ in lines} == verdicts
    assert {record["id"]: record["verdict"] for record in cli.records(box)} == verdicts
    status = cli.status(box)
    assert status["verdicts"] == {"spam": 3, "ham": 4, "unsure": 3}
    assert (status["by_rule"], status["labelled_elsewhere"]) == ({"spam": 3, "ham": 4}, 0)
    tags = cli("export", "--format", "notmuch", "--output", "-").stdout.decode()
    assert (tags.count("+spam"), tags.count("+ham"), tags.count("+Deals")) == (3, 4, 1)


def test_a_keep_rule_does_not_cover_a_forgery(cli):
    cli("rule", "--ham", "shop.example")
    assert header(cli, sent_by("orders@shop.example", headers=FORGED)) == "unsure"


def test_a_key_beats_a_rule_and_a_rule_beats_an_import(cli, tmp_path):
    keyed, imported = sent_by("a@shop.example", "Keyed"), sent_by("a@shop.example", "Imported")
    cli("learn", "--ham", "-", input=keyed)
    cli("learn", "--ham", write_mbox(tmp_path / "good.mbox", [imported]))
    cli("rule", "--spam", "a@shop.example")
    assert (header(cli, keyed), header(cli, imported)) == ("ham; labelled", "spam; rule")
    records = cli.records(write_maildir(tmp_path / "Maildir", [keyed, imported]))
    assert {r["subject"]: (r["label"], r["source"]) for r in records} == {
        "Keyed": ("ham", "user"),
        "Imported": ("spam", "rule"),
    }
    assert b"overrules 1 " in cli("learn", "--ham", tmp_path / "good.mbox").stderr
    cli("rule", "--remove", "a@shop.example")
    assert header(cli, imported) == "ham; labelled"


def test_rules_are_listed_replaced_removed_and_undone_and_outlast_the_cache(cli):
    def listed():
        return cli("rule").stdout.decode().splitlines()

    assert listed() == []
    cli("rule", "--spam", "a@shop.example")
    cli("rule", "--file", "a@shop.example", "Shops/Big")
    assert json.loads(cli("rule", "--json").stdout)[0]["folder"] == "Shops/Big"
    cli("rule", "--remove", "a@shop.example")
    assert b"has no rule" in cli("rule", "--remove", "a@shop.example", expect=1).stderr
    assert listed() == []
    cli("rule", "--undo")
    assert listed() == ["file\ta@shop.example\tShops/Big"]
    cli("rule", "--undo")
    (cli.home / "cache").rename(cli.home / "gone")
    assert listed() == ["spam\ta@shop.example"]


@pytest.mark.parametrize("domain", ["gmail.com", "@yahoo.co.uk", "co.uk", "comcast.net"])
def test_a_domain_that_the_public_shares_asks_first(cli, domain):
    assert b"--yes" in cli("rule", "--spam", "a@b.example", "--spam", domain, expect=1).stderr
    assert not cli.home.exists()
    cli("rule", "--spam", domain, "--yes")


@pytest.mark.parametrize(
    "folder", ["../out", "/tmp/x", "~/x", "cur", "a/new", "Junk", "Trash", "INBOX", "a\nb", " "]
)
def test_mail_is_filed_only_in_an_ordinary_folder(cli, folder):
    cli("rule", "--file", "a@shop.example", folder, expect=1)
    assert not cli.home.exists()


def test_a_sender_is_read_as_people_write_one():
    assert {
        typed: parse_name(typed)
        for typed in ("Ann <Ann@Example.org>", "*@example.org", "bücher.example.", "LIST:<A.b>")
    } == {
        "Ann <Ann@Example.org>": "ann@example.org",
        "*@example.org": "example.org",
        "bücher.example.": "xn--bcher-kva.example",
        "LIST:<A.b>": "list:a.b",
    }
    for typed in (
        "",
        "com",
        "ann",
        "a@b, c@d",
        "list:",
        "a@*.org",
        "a*@b.org",
        "a@b.org;",
        "a\n@b.org",
        "https://a.org",
    ):
        with pytest.raises(TriageError):
            parse_name(typed)


def test_senders_are_counted_with_their_state_rule_and_link(cli, tmp_path):
    link = "List-Unsubscribe: <mailto:no@shop.example>,\n <https://shop.example/u/\n 1>\n"
    bait = "List-Unsubscribe: <https://bait.example/>\n"
    later = "Received: by x; 1 Feb 2026 10:00 +0000\n"
    box = tmp_path / "Maildir"
    write_maildir(box, [sent_by("Ads@shop.example", f"Sale {n}", link) for n in range(2)], flags="")
    write_maildir(
        box, [on_list("ann@mail.shop.example", "chat.example"), sent_by("bo@example.org")]
    )
    write_maildir(box / ".Junk", [sent_by("ads@shop.example", "Bait", later + FORGED + bait)])
    write_maildir(box / ".Sent", [message("To Bo")])
    cli("rule", "--ham", "list:chat.example")

    def senders(*options):
        return json.loads(cli("senders", box, "--json", *options).stdout)

    ads, ann, bo = senders()
    assert ads == {
        "sender": "ads@shop.example",
        "messages": 3,
        "unread": 2,
        "spam": 1,
        "last": "2026-02-01T10:00:00Z",
        "written_to": False,
        "rule": None,
        "folder": None,
        "unsubscribe": "https://shop.example/u/1",
    }
    assert (ann["rule"], bo["written_to"], bo["unsubscribe"]) == ("ham", True, None)
    assert [(s["sender"], s["messages"]) for s in senders("--by", "domain")] == [
        ("shop.example", 4),
        ("example.org", 1),
    ]
    assert [s["sender"] for s in senders("--by", "list")] == ["list:chat.example"]
    assert b"ads@shop.example" in cli("senders").stdout


def test_unread_mail_is_known_in_an_mbox_and_a_takeout(cli, tmp_path):
    states = {
        "Status: RO\n": 0,
        "Status: O\n": 1,
        "X-Mozilla-Status: 0001\n": 0,
        "X-Mozilla-Status: 0000\n": 1,
        "X-Gmail-Labels: Inbox,Opened\n": 0,
        "X-Gmail-Labels: Posteingang,Ungelesen\n": 1,
    }
    mail = [sent_by(f"{n}@example.org", headers=state) for n, state in enumerate(states)]
    found = json.loads(cli("senders", write_mbox(tmp_path / "mail", mail), "--json").stdout)
    assert [sender["unread"] for sender in found] == [*states.values()]


def test_the_app_asks_no_more_about_a_ruled_sender_and_undo_goes_back_in_order(home, maildir):
    session = Session(home, maildir)
    first = session.settle()
    session.label(Label.HAM)
    second = session.settle()
    session.core.apply(events.Ruled([Rule(second.sender.address, Action.SPAM)]))
    assert session.now.question is not second
    assert second.sender.address not in {q.sender.address for q in session.teach(15)}
    session.core.close()

    session = Session(home, maildir)
    for _ in range(15):
        session.undo()
    assert len(session.now.marked(Mark.RULED_SPAM))
    session.undo()
    assert not len(session.now.marked(Mark.RULED_SPAM))
    assert session.decisions.label_of(first.id) is Label.HAM
    session.redo()
    assert [*session.decisions.rules.in_force] == [second.sender.address]


def test_an_open_app_follows_a_rule_made_elsewhere_and_applies_it_to_new_mail(home, maildir, cli):
    session = Session(home, maildir)
    cli("rule", "--spam", "shop.example")
    session.settle()
    write_maildir(maildir, [sent_by("ads@shop.example")])
    session.read_mail()
    assert len(session.now.marked(Mark.RULED_SPAM)) == 1


def test_a_large_junked_sender_does_not_swamp_the_filter(home, maildir):
    session = Session(home, maildir)
    session.teach(40)
    before = set(session.now.given(Verdict.HAM).tolist())
    good = session.question(min(before)).filed.message
    copy = good.raw.replace(good.sent_by.address.encode(), b"flood@shop.example")
    write_maildir(
        maildir, [copy.replace(b"Message-ID: <", b"Message-ID: <%d." % n) for n in range(900)]
    )
    session.core.apply(events.Ruled([Rule("flood@shop.example", Action.SPAM)]))
    session.read_mail()
    session.settle()
    assert len(session.now.marked(Mark.RULED_SPAM)) == 900
    assert not before & set(session.now.given(Verdict.SPAM).tolist())
    assert len(before & set(session.now.given(Verdict.HAM).tolist())) > 0.75 * len(before)
