import gzip
import shutil
import sqlite3
from contextlib import closing

from mailtriage.mail.message import Message
from mailtriage.store.packing import pack
from tests.support import message, write_maildir, write_mbox


def labels(cli):
    result = cli("export", "--format", "csv", "--output", "-")
    rows = [line.replace('"', "").split(",") for line in result.stdout.decode().splitlines()[1:]]
    return {row[6]: (row[1], row[2]) for row in rows}


def log(cli):
    with closing(sqlite3.connect(cli.home / "labels.sqlite3")) as db:
        return db.execute("SELECT * FROM log").fetchall()


def test_learning_twice_changes_nothing(taught, tmp_path):
    before = log(taught)
    assert taught.teach(tmp_path, 300).stdout == b"300 already known\n"
    assert log(taught) == before


def test_a_mailbox_labelled_whole_has_nothing_left_wrong(taught, maildir):
    status = taught.status(maildir)
    assert (status["predicted"], status["estimated_errors"]) == ({"spam": 0, "ham": 0}, 0)


def test_an_import_corrects_an_import_but_never_a_key(cli, tmp_path):
    box = write_maildir(tmp_path / "box", [message("Keyed"), message("Imported")])
    cli("learn", "--ham", box)
    as_piped = b"From ann@example.com Mon Jan  5 10:00:00 2026\nStatus: RO\n" + message("Keyed")
    cli("learn", "--ham", "-", input=as_piped)
    assert b"1 kept as labelled by key" in cli("learn", "--spam", box).stdout
    assert labels(cli) == {"Keyed": ("ham", "user"), "Imported": ("spam", "imported")}


def test_filed_mail_is_labelled_by_its_folder(cli, tmp_path):
    root = write_maildir(tmp_path / "Maildir", [message("Inbox"), message("Both")])
    for name in ("Junk", "Archive", "Sent", "Trash", "Drafts"):
        write_maildir(root / f".{name}", [message(name)])
    write_maildir(root / ".Junk", [message("Both")])
    write_maildir(root, [message("Deleted")], flags="ST")
    gmail = [message(f"G{n}", headers=f"X-Gmail-Labels: {n},Unread\n") for n in ("Spam", "Inbox")]
    cli("learn", "--filed", root, "--filed", write_mbox(tmp_path / "takeout.mbox", gmail))
    expected = {"Inbox": "ham", "Archive": "ham", "GInbox": "ham", "Junk": "spam", "GSpam": "spam"}
    assert {subject: label for subject, (label, _) in labels(cli).items()} == expected


def test_bad_requests_are_refused_and_leave_no_home(cli, tmp_path):
    cli("learn", expect=2)
    cli("learn", "--spam", "-", expect=1)
    cli("learn", "--spam", "-", "--ham", "-", input=message(), expect=1)
    cli("learn", "--spam", tmp_path / "missing", expect=1)
    assert not cli.home.exists()


def test_forgetting_leaves_no_trace_anywhere_in_the_home(taught, tmp_path):
    secret = message("Zanzibarquux", "xylophonequux is the word", sender="quux@example.com")
    other = message("Plughword", "plughword again")
    archive = tmp_path / "old.mbox.gz"
    archive.write_bytes(gzip.compress(write_mbox(tmp_path / "old.mbox", [secret]).read_bytes()))
    box = write_maildir(tmp_path / "box", [other])
    taught("learn", "--ham", archive, "--ham", box)
    taught("learn", "--spam", "-", input=message("So that both backups hold them"))
    traces = [b"quux", b"plughword"]
    for raw in (secret, other):
        traces += [pack(raw)[-40:], Message(raw).id.encode()]

    def found():
        files = [path.read_bytes() for path in taught.home.rglob("*") if path.is_file()]
        return [trace for trace in traces if any(trace in data for data in files)]

    assert found() == traces
    # An open connection, like the app's, keeps the write-ahead log from being removed.
    with closing(sqlite3.connect(taught.home / "labels.sqlite3")) as app:
        app.execute("SELECT 1 FROM log").fetchall()
        assert taught("learn", "--forget", "-", "--forget", box, input=secret).stdout == (
            b"2 forgotten\n"
        )
        assert found() == []
    assert taught.status(archive)["messages"] == 1
    shutil.rmtree(taught.home / "cache")
    assert sum(taught.status()["labelled"].values()) == 301
