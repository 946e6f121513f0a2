import gzip
import shutil

import pytest

from mailtriage.index.database import Index
from mailtriage.index.indexer import update
from mailtriage.mail.sources import discover
from mailtriage.store.home import Home
from tests.support import message, snapshot, write_maildir, write_mbox


def folders(records):
    return {record["subject"]: record["folder"] for record in records}


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def emlx(raw, flags=0):
    properties = b"<plist><dict><key>flags</key><integer>%d</integer></dict></plist>" % flags
    return b'%d\n%s<?xml version="1.0"?>\n%s' % (len(raw), raw, properties)


def test_every_kind_of_source_opens_and_is_left_as_it_was(cli, tmp_path):
    root = tmp_path / "Boîte à courrier"
    write_mbox(made(root / "bird/Work.sbd/Plans"), [message("Bird")])
    (root / "bird/Work.sbd/Plans.msf").write_bytes(b"// <!-- <mdb:mork")
    write_mbox(made(root / "Family.mbox/mbox"), [message("Export")])
    made(root / "Club.mbox/0A/Data/Messages/1.emlx").write_bytes(emlx(message("Store")))
    packed = gzip.compress(write_mbox(tmp_path / "plain", [message("Packed")]).read_bytes())
    (root / "Old.mbox.gz").write_bytes(packed)
    write_mbox(
        root / "Takeout.mbox", [message("Gmail", headers="X-Gmail-Labels: Inbox,\n Trips\n")]
    )
    made(root / "saved/note.eml").write_bytes(message("Loose"))
    write_maildir(root / "sync/[Gmail]/Spam", [message("Nested")])
    write_maildir(tmp_path / "Maildir", [message("Top")])
    write_maildir(tmp_path / "Maildir/.Work.Re&AOc-us", [message("Dotted")])
    (tmp_path / "one.eml").write_bytes(message("Single"))
    paths = [root, tmp_path / "Maildir", tmp_path / "one.eml"]
    before = list(map(snapshot, paths))
    assert folders(cli.records(*paths)) == {
        "Bird": "bird/Work/Plans",
        "Export": "Family",
        "Store": "Club",
        "Packed": "Old",
        "Gmail": "Inbox, Trips",
        "Loose": "saved",
        "Nested": "sync/[Gmail]/Spam",
        "Top": "Inbox",
        "Dotted": "Work/Reçus",
        "Single": "one.eml",
    }
    assert list(map(snapshot, paths)) == before


def test_status_counts_all_that_is_skipped_by_reason(cli, tmp_path):
    root = tmp_path / "mail"
    write_maildir(root, [message("Kept"), message("Kept"), b""])
    write_maildir(root, [message("Gone")], flags="ST")
    write_maildir(root, [message("Unfinished")], flags="D")
    write_maildir(root / ".Gesendet", [message("Mine")])
    write_maildir(root / ".Corbeille", [message("Old")])
    write_mbox(
        root / "Archive",
        [
            message("DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA"),
            message("Expunged", headers="X-Mozilla-Status: 0009\n"),
            message("Talk", headers='X-Gmail-Labels: "a, b", Chat\n'),
        ],
    )
    (root / "7.emlx").write_bytes(emlx(message("Apple"), flags=2))
    (root / "backup.zip").write_bytes(b"PK\x03\x04")
    status = cli.status(root)
    assert (status["messages"], status["duplicates"]) == (1, 1)
    assert status["labelled"] == {"spam": 0, "ham": 0}
    assert status["skipped"] == {
        "bookkeeping": 1,
        "chats": 1,
        "deleted": 3,
        "drafts": 1,
        "empty": 1,
        "file that is a damaged or unfinished archive": 1,
        "sent": 1,
        "trash": 1,
    }


def test_the_option_overrides_the_config_which_overrides_the_guess(cli, tmp_path):
    root = write_maildir(tmp_path / "mail", [message("In")])
    write_maildir(root / ".Sent", [message("Out")])
    made(cli.home / "config.toml").write_text('[folders]\nSent = "mail"\n')
    assert cli.status(root)["skipped"] == {}
    assert cli.status(root, "--folder", "sent=trash")["skipped"] == {"trash": 1}


def test_a_label_follows_its_message_everywhere(cli, tmp_path):
    spam, other = message("Offer", "Buy.\nFrom us."), message("Other")
    cli("learn", "--spam", "-", input=spam)

    def labelled(path):
        return [
            r["subject"] for r in cli.records(path) if r["source"] != "predicted" and r["folder"]
        ]

    root = write_maildir(tmp_path / "mail", [spam, other])
    assert labelled(root) == ["Offer"]
    min((root / "cur").iterdir()).rename(made(root / ".Kept/cur/9.moved,U=4:2,RS"))
    assert folders(cli.records(root)) == {"Offer": "Kept", "Other": "Inbox"}
    assert labelled(root) == ["Offer"]
    shutil.rmtree(root)
    box = write_mbox(tmp_path / "box", [other, b"Status: RO\n" + spam.replace(b"\n", b"\r\n")])
    assert labelled(box) == ["Offer"]
    write_mbox(box, [spam])
    assert labelled(box) == ["Offer"]


@pytest.fixture
def index(home):
    index = Index(Home.default())
    yield index
    index.close()


def read(index, found):
    """How many messages had to be read, and the subjects now in the index."""
    counts = [0]
    update(index, found, lambda done, _: counts.append(done))
    rows = [
        row
        for group in index.groups(folder.number for folder in index.folders())
        for row in group.rows
    ]
    return counts[-1], sorted(s.subject for s in index.summaries(map(int, rows)).values())


def test_only_new_mail_is_read_and_a_rewrite_is_noticed(index, tmp_path):
    a, b, c, d = map(message, "ABCD")
    box = write_mbox(tmp_path / "box", [a, b])
    found = discover([box]).folders
    assert read(index, found) == (2, ["A", "B"])
    assert read(index, found) == (0, ["A", "B"])
    write_mbox(box, [a, b, c])
    assert read(index, found) == (1, ["A", "B", "C"])
    write_mbox(box, [a, c, d, message("Longer")])
    assert read(index, found)[1] == ["A", "C", "D", "Longer"]
    box.unlink()
    assert read(index, found) == (0, [])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"A shopping list\n", "is not mail"),
        (b"!BDN\0\0", "readpst"),
        (b"PK\x03\x04", "damaged or unfinished archive"),
        (gzip.compress(b"From ")[:12], "damaged gzip"),
    ],
    ids=["missing", "empty", "text", "PST", "zip", "gzip"],
)
def test_what_cannot_be_read_gets_one_line_and_creates_nothing(cli, tmp_path, content, words):
    path = tmp_path / "th\x1bing"
    if content is not None:
        path.write_bytes(content)
    before = set(tmp_path.iterdir())
    (line,) = cli("status", path, expect=1).stderr.decode().splitlines()
    assert words in line
    assert str(tmp_path) in line
    assert "\x1b" not in line
    assert set(tmp_path.iterdir()) == before
