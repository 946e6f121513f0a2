"""Every message under a path is read or counted, and one bad entry never stops the rest."""

import bz2
import gzip
import json
import lzma
import os
import random
import shutil
import subprocess
import sys

import pytest

from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.mail.sources import discover
from mailtriage.store.home import Home
from tests.support import COMMAND, message, write_maildir, write_mbox

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
NOISE = random.Random(0).randbytes(100_000)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def as_mbox(*messages):
    return b"".join(b"From - Mon Jan  5 10:00:00 2026\n" + raw + b"\n" for raw in messages)


def read(cli, path):
    """The subjects that are offered, and what is skipped."""
    return sorted(record["subject"] for record in cli.records(path)), cli.status(path)["skipped"]


def folders(cli, path):
    return {record["subject"]: record["folder"] for record in cli.records(path)}


@pytest.fixture
def root(tmp_path):
    return write_maildir(tmp_path / "mail", [message("Kept")])


def test_mail_in_hidden_and_odd_places_is_read(cli, root):
    write_maildir(root / ".inbox.directory/Family", [message("KMail")])
    write_maildir(root / ".git", [message("List")])
    write_maildir(root / "cur/Misplaced", [message("Inside")])
    write_maildir(root / "Projects/new", [message("Named new")])
    put(root / "new/old/1", message("Deeper"))
    put(root / ".hidden/.saved", as_mbox(message("Hidden")))
    put(root / "MailData/letter", message("Not Apple's"))
    put(root / "work/Attachments/1.eml", message("Attachments"))
    put(root / "work/Messages/1.eml", message("Messages"))
    names = ["courier jobs", "dovecot-list", "old.dat", "subscriptions"]
    for name in names:
        write_mbox(root / name, [message(name)])
    odd = ["KMail", "List", "Inside", "Named new", "Deeper", "Hidden", "Not Apple's"]
    assert read(cli, root) == (sorted(["Kept", "Attachments", "Messages", *odd, *names]), {})
    assert cli.status(root)["duplicates"] == 0


def test_evolutions_cache_keeps_its_folders(cli, tmp_path):
    root = tmp_path / "folders"
    put(root / "INBOX/cur/0a/17", message("One"))
    put(root / "INBOX/cur/3f/18", message("Two"))
    put(root / "Trash/cur/0a/3", message("Gone"))
    assert folders(cli, root) == {"One": "INBOX", "Two": "INBOX"}
    assert cli.status(root)["skipped"] == {"trash": 1}


def test_mail_that_no_client_shows_is_counted(cli, root):
    put(root / "cur/.1767225600.M9.host", message("Dotted"))
    put(root / "tmp/1767225600.M8.host", message("Arriving"))
    write_maildir(root / ".stversions/INBOX", [message("Old")])
    assert read(cli, root) == (
        ["Kept"],
        {
            "hidden in a Maildir": 1,
            "unfinished delivery": 1,
            "folder of snapshots or deleted files": 1,
        },
    )


def test_programs_own_files_are_neither_read_nor_counted(cli, root):
    put(root / "Junk.mozmsgs/a%40b.wdseml", message("Search copy"))
    put(root / "V10/MailData/Signatures/AllSignatures.plist", b"<plist/>")
    put(root / "V10/MailData/Envelope Index", NOISE)
    put(root / "A1.mailsignature", b"Message-Id: <A1>\nContent-Type: text/html\n\n<p>Ann")
    put(root / ".git/patches/1", message("Patch"))
    put(root / ".notmuch/xapian/postlist.glass", NOISE)
    put(root / ".imap/dovecot.index.cache", b"\1\0\0\nFrom: a\nTo: b\nSubject: c\n")
    put(root / "cur/.DS_Store", NOISE)
    put(root / "._1.eml", NOISE)
    put(root / "subscriptions", b"Junk\n")
    assert read(cli, root) == (["Kept"], {})


def test_a_home_among_the_mail_is_not_read(cli, root, tmp_path):
    cli.environment["MAILTRIAGE_HOME"] = str(root / ".mailtriage")
    packed = put(tmp_path / "other.gz", gzip.compress(as_mbox(message("Elsewhere"))))
    cli("index", packed)
    assert any((root / ".mailtriage/cache/unpacked").iterdir())
    assert read(cli, root) == (["Kept"], {})


def test_compressed_messages_and_mailboxes_are_read(cli, root):
    for suffix, compress in COMPRESSORS.items():
        write_maildir(root, [compress(message(suffix))])
        put(root / f"Old.mbox.{suffix}", compress(as_mbox(message(f"Old {suffix}"))))
    expected = dict.fromkeys(COMPRESSORS, "mail")
    expected |= {f"Old {suffix}": "Old" for suffix in COMPRESSORS}
    assert folders(cli, root) == {"Kept": "mail", **expected}


def test_a_compressed_message_is_read_only_to_the_size_limit(cli, root):
    gigabytes = zstd.compress(b"word " * 2_000_000) * 5000
    write_maildir(root, [zstd.compress(message("Bomb")) + gigabytes])
    assert cli.status(root)["messages"] == 2


def test_noise_is_counted_and_never_learned(cli, root):
    starts = [b"Dovecot-LZ4\r*\x9b\xc5\0\1\0\0", b"\x04\x22\x4d\x18\x64\x40", b"CRYPTED\3\7\2"]
    write_maildir(root, [start + b"\n" + message() for start in starts])
    write_maildir(root, [NOISE, b"-----BEGIN PGP MESSAGE-----\n\nhQEMA\n"])
    write_maildir(root, [compress(message())[:-9] for compress in COMPRESSORS.values()])
    write_maildir(root, [message("Stray", "A\0B\1")])
    assert read(cli, root) == (["Kept", "Stray"], {"encrypted or binary": 5, "damaged": 4})
    cli("learn", "--ham", root)
    assert cli.status(root)["labelled"] == {"spam": 0, "ham": 2}


@pytest.mark.parametrize("suffix", ["gz", "xz"])
def test_a_truncated_mailbox_is_counted_until_it_is_whole(cli, root, suffix):
    whole = COMPRESSORS[suffix](as_mbox(message("Long", NOISE.hex())))
    box = put(root / f"Archive.mbox.{suffix}", whole[:-5000])
    assert read(cli, root) == (["Kept"], {"damaged": 1})
    assert b"damaged or unfinished" in cli("status", box, expect=1).stderr
    box.write_bytes(whole)
    assert read(cli, root) == (["Kept", "Long"], {})


def test_bad_links_and_pipes_are_counted(cli, root):
    for directory in (root, root / "cur"):
        (directory / "self").symlink_to("self")
        (directory / "dangling").symlink_to("nowhere")
    (root / "up").symlink_to("..")
    os.mkfifo(root / "cur/pipe")
    assert read(cli, root) == (
        ["Kept"],
        {"link that loops": 1, "unreadable": 3, "unreadable file or folder": 2},
    )


def status_bound_by_modes(path):
    """Root may read anything, unless it gives that up."""
    prefix = []
    if os.getuid() == 0:
        prefix = [shutil.which("setpriv") or pytest.skip("root needs setpriv for this")]
        powers = "-dac_override,-dac_read_search"
        prefix += [f"--bounding-set={powers}", f"--inh-caps={powers}"]
    command = [*prefix, *COMMAND, "status", path, "--json"]
    status = json.loads(subprocess.check_output(command, timeout=60))
    return status["messages"], status["skipped"]


@pytest.mark.parametrize("mode", [0o000, 0o400])
def test_what_may_not_be_read_is_counted_until_it_may(root, mode):
    closed = [
        write_maildir(root / ".Private", [message("A")]),
        write_maildir(root / "Plain", [message("B")]),
        write_maildir(root / ".Work", [message("C")]) / "cur",
    ]
    files = [write_mbox(root / "box", [message("D")]), put(root / "new/1", message("E"))]
    put(root / ".Work/new/1", message("Still read"))
    for path in closed:
        path.chmod(mode)
    for path in files:
        path.chmod(0)
    assert status_bound_by_modes(root) == (2, {"unreadable": 2, "unreadable file or folder": 3})
    for path in closed + files:
        path.chmod(0o700)
    assert status_bound_by_modes(root) == (7, {})


def test_an_mbox_that_fails_after_it_was_found_is_counted_and_tried_again(root, home):
    box = write_mbox(root / "box", [message("Boxed")])
    with Core(Setup(Home(home), discover([root]))) as core:
        box.unlink()
        box.symlink_to("box")
        pool = read_mail(core).pool
        assert (len(pool.rows), pool.left_out) == (1, {"unreadable": 1})
        box.unlink()
        write_mbox(box, [message("Boxed")])
        pool = read_mail(core).pool
        assert (len(pool.rows), pool.left_out) == (2, {})


def test_thunderbirds_deleted_mail_is_skipped_in_either_store(cli, tmp_path):
    root = tmp_path / "bird"
    top = b"X-Mozilla-Status: %s\nX-Mozilla-Status2: %s\nReceived: by mx.example.org\n"
    expunged, on_server = top % (b"0009", b"00000000"), top % (b"0001", b"00200000")
    attachment = top % (b"0001", b"10000000")
    put(root / "INBOX", as_mbox(on_server + message("A"), attachment + message("Kept")))
    put(root / "Work/cur/1.eml", on_server + message("B"))
    put(root / "Work/cur/2.eml", expunged + message("C"))
    put(root / "saved/3.eml", on_server + message("D"))
    put(root / "saved/4.eml", b"Received: by mx.example.org\n" + expunged + message("Forged"))
    write_maildir(root / "Synced", [expunged + message("Flags in the name")])
    assert read(cli, root) == (["Flags in the name", "Forged", "Kept"], {"deleted": 4})


def test_gmails_labels_count_in_any_format_unless_the_sender_wrote_them(cli, root):
    label, received = b"X-Gmail-Labels: Sent\n", b"Received: by mx.example.org\n"
    for number, start in enumerate([label + received, received + label]):
        write_maildir(root, [start + message(f"Maildir {number}")])
        put(root / f"files/{number}.eml", start + message(f"File {number}"))
        put(root / f"box{number}", as_mbox(start + message(f"Mbox {number}")))
    assert read(cli, root) == (["File 1", "Kept", "Maildir 1", "Mbox 1"], {"sent": 3})


def test_protons_export_has_its_folders(cli, tmp_path):
    def envelope(payload):
        return json.dumps({"Version": 1, "Payload": payload}).encode()

    root = tmp_path / "export"
    custom = [{"ID": "x1==", "Name": "Bills", "Path": "Home, old/Bills", "Type": 3}]
    put(root / "labels.json", envelope([*custom, {"ID": "5", "Name": "All Mail", "Path": ""}]))
    filing = {"In": ["0", "5"], "Offer": ["4", "5"], "Bill": ["5", "x1=="], "Odd": None}
    filing |= {"Mine": ["2", "5", "6"], "Draft": ["1", "8"], "Gone": ["3", "5"]}
    for name, ids in filing.items():
        put(root / f"{name}.eml", message(name))
        put(root / f"{name}.metadata.json", envelope({"ID": name, "LabelIDs": ids}))
    found = folders(cli, root)
    assert found.keys() == {"In", "Offer", "Bill", "Odd"}
    assert found["In"].endswith("Inbox")
    assert found["Offer"].endswith("Spam")
    assert found["Bill"].endswith("Home, old/Bills")
    assert cli.status(root)["skipped"] == {"drafts": 1, "sent": 1, "trash": 1}
