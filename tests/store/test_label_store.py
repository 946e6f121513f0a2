from contextlib import closing

from mailtriage.core.decisions import Decisions
from mailtriage.mail.message import Message
from mailtriage.store.entries import Entry, Label, Pick
from mailtriage.store.home import Home
from mailtriage.store.label_store import FiledMessage, LabelStore
from tests.support import message

RAW = message("Contested")
ID = Message(RAW).id


def record(store, label, pick):
    return store.record([Entry(ID, label, pick)], [FiledMessage(ID, Message(RAW))])


def test_a_key_pressed_while_an_import_runs_wins_until_it_is_undone(cli, home):
    with closing(LabelStore(Home(home))) as store:
        key = record(store, Label.HAM, Pick.UNCERTAIN)
        record(store, Label.SPAM, Pick.IMPORTED)  # the import had looked before the key
        assert Decisions().after(store.entries_after(0)).label_of(ID) is Label.HAM
        assert cli("classify", input=RAW, expect=1).stdout.endswith(b"labelled\n")
        store.undo(key, [ID])
        assert Decisions().after(store.entries_after(0)).label_of(ID) is Label.SPAM
        assert cli("classify", input=RAW, expect=0).stdout.endswith(b"labelled\n")


def test_forgetting_erases_an_undone_label_too(cli, home):
    with closing(LabelStore(Home(home))) as store:
        store.undo(record(store, Label.SPAM, Pick.UNCERTAIN), [ID])
    assert ID.encode() in (home / "labels.sqlite3").read_bytes()
    assert cli("learn", "--forget", "-", input=RAW).stdout == b"1 forgotten\n"
    files = filter(lambda path: path.is_file(), home.rglob("*"))
    assert not [path for path in files if ID.encode() in path.read_bytes()]


def test_a_label_is_flushed_past_the_drives_cache(home):
    with closing(LabelStore(Home(home))) as store:
        assert store.query("PRAGMA fullfsync") == [(1,)]
        assert store.query("PRAGMA synchronous") == [(2,)]
