import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailtriage.core.query import parse_query
from mailtriage.core.search import matching
from mailtriage.errors import TriageError
from mailtriage.index import shards
from mailtriage.mail.message import Message
from mailtriage.store.entries import Label
from tests.core.driving import Session
from tests.support import message, write_maildir

FILLER = " ".join(f"filler{number}" for number in range(20_000))


def arrived(*day):
    moment = datetime(*day, 12).astimezone()
    return f"Received: by x; {moment:%d %b %Y %H:%M %z}\n"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    root = tmp_path_factory.mktemp("search")
    box, cara = root / "Maildir", "Cara Ñúñez <cara@news.example.net>"
    prize = message("prize", "Do not reply: big money 🔥", headers=arrived(2025, 12, 31))
    write_maildir(box, [message("long", f"{FILLER} a needle, deep {FILLER}")], flags="")
    write_maildir(box, [message("russian", "Съешь ещё этих БУЛОК"), message("hindi", "नमस्ते दुनिया")])
    write_maildir(box, [message("japanese", "明日の会議は東京です。"), message("thai", "สวัสดีครับ")])
    write_maildir(box / ".Spam", [prize])
    headers = f"{arrived(2026, 3, 1)}Cc: dee@example.org\nList-Id: Rose club <roses.example>\n"
    roses = message(
        "roses", "Money for the Straße café: Acme® Rose™ seeds", sender=cara, headers=headers
    )
    write_maildir(box / ".Lists.Rose Club", [roses], flags="FS")
    session = Session(root / "home", box)
    (row,) = session.browser.rows_of([Message(prize).id]).tolist()
    session.label(Label.SPAM, session.question(row))
    return session


def subjects(session, query):
    now = session.now
    rows = matching(now, session.storage, now.pool.rows, parse_query(query), lambda *_: None)
    return " ".join(sorted(s.subject for s in session.storage.index.summaries(rows).values()))


@pytest.mark.parametrize(
    ("query", "found"),
    {
        "needle": "long",
        '"needle deep"': "long",
        '"deep needle"': "",
        "need": "",
        "need*": "long",
        "булок еще": "russian",
        "会議": "japanese",
        "東会": "",
        "ครับ": "thai",
        "दुनिया": "hindi",
        "🔥": "prize",
        "strasse CAFE": "roses",
        "from:nunez": "roses",
        "From:@news.example.net": "roses",
        'from:"cara ñúñez"': "roses",
        "from:money": "",
        "to:dee@example.org": "roses",
        "subject:(prize OR thai)": "prize thai",
        "list:roses.example": "roses",
        'folder:"Lists/Rose Club"': "roses",
        "label:rose-club": "roses",
        "in:junk": "prize",
        "folder:inbox money": "",
        "is:spam": "prize",
        "is:labelled OR is:flagged": "prize roses",
        "is:unread": "long",
        "before:2026": "prize",
        "after:2026/3/1": "roses",
        "after:2025-12-31 before:2026-03-01 money": "prize",
        "money -big": "roses",
        "money and not from:cara": "prize",
        "money and not big": "roses",
        "do not reply": "prize",
        '"acme rose seeds" in:anywhere -in:trash': "roses",
        "money big OR café": "prize roses",
        "needle or money AND big": "long prize",
        "(money big) OR {needle 会議}": "japanese long prize",
        "-(is:read)": "long",
        "^money NEAR(big)": "",  # FTS5's own syntax is only text
    }.items(),
)
def test_a_query_finds_what_it_asks_for(session, query, found):
    assert subjects(session, query) == found


@pytest.mark.parametrize(
    ("query", "told"),
    {
        "colour:red": "from: to: subject: list: folder: label:",
        "is:purple": "unread",
        "before:03/04/2026": "2026-03-31",
        "(a b": "not closed",
        "a) b": "never opened",
        "a OR": "lacks a word",
        "from:": "after from:",
        "$": "no letter",
        "(" * 500: "too many",
        "a " * 1001: "2,000",
    }.items(),
    ids=range(10),
)
def test_a_faulty_query_is_told_why(query, told):
    with pytest.raises(TriageError, match=told):
        parse_query(query)


def test_a_slip_in_a_folder_to_leave_out_is_an_error(session):
    assert subjects(session, "folder:rose-clbu") == ""
    with pytest.raises(TriageError, match="no folder or label rose-clbu"):
        subjects(session, "money -(folder:rose-clbu)")


PIECES = [*'(){}"-*: \0^+', "OR", "NOT", "from:", "is:", "before:", "0000", "money", "é", "会"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_query_is_answered_or_refused_in_words(session, query):
    try:
        found = subjects(session, query)
    except TriageError as error:
        assert str(error)
    else:
        assert set(found.split()) <= set(subjects(session, "*").split())


def test_search_follows_mail_that_comes_and_goes_across_shards(home, tmp_path, monkeypatch):
    for module in ("index.shards", "core.search"):
        monkeypatch.setattr(f"mailtriage.{module}.SHARD_ROWS", 4)
    box = write_maildir(tmp_path / "Maildir", [message(f"{n}", f"all only{n}x") for n in range(9)])
    session = Session(home, box)
    assert subjects(session, "all -only3x") == "0 1 2 4 5 6 7 8"
    assert len(list(home.glob("cache/search/*.sqlite3"))) == 9 // shards.SHARD_ROWS + 1
    write_maildir(box, [message("9", "all")])
    next(box.glob("cur/*.M5.*")).unlink()
    session.read_mail()
    assert subjects(session, "all") == "0 1 2 3 4 6 7 8 9"


def test_deleted_and_forgotten_mail_leaves_no_word_in_the_search_index(cli, tmp_path):
    def holds(word):
        return any(word in file.read_bytes() for file in cli.home.glob("cache/search/*"))

    mail = [message("One", "quokka"), message("Two", "wombat"), message("Three", "numbat")]
    box = write_maildir(tmp_path / "Maildir", mail)
    cli("index", box)
    assert holds(b"quokka")
    next(box.glob("cur/*.M0.*")).unlink()
    cli("index")
    assert (holds(b"quokka"), holds(b"wombat")) == (False, True)
    cli("learn", "--forget", "-", input=mail[1])
    assert not holds(b"wombat")


def test_an_export_takes_the_same_queries(cli, tmp_path):
    good = write_maildir(tmp_path / "Good", [message("Kept", "tulips"), message("Other", "roses")])
    cli("learn", "--ham", good)
    box = write_maildir(tmp_path / "Maildir", [message("Open", "tulips")])

    cli("index", box)

    def exported(query, *options):
        result = cli("export", "--format", "jsonl", "-o", "-", "--query", query, *options)
        return sorted(json.loads(line)["subject"] for line in result.stdout.splitlines())

    assert exported("tulips") == ["Kept"]
    assert exported("tulips", "--all") == ["Kept", "Open"]
    assert exported("is:ham folder:good", "--all") == ["Kept", "Other"]
    refused = cli("export", "--format", "csv", "-o", tmp_path / "x", "--query", "a:b", expect=1)
    assert b"subject:" in refused.stderr
    assert not (tmp_path / "x").exists()
