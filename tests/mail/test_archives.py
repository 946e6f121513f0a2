"""A Takeout opens as Google delivers it, and gives what its unpacked mbox gives."""

import gzip
import io
import json
import random
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from mailtriage.index.database import Index
from mailtriage.index.indexer import update
from mailtriage.mail.sources import discover
from mailtriage.mail.usual_places import usual_mailboxes
from mailtriage.store.home import Home
from tests.support import message

ALL_MAIL = "Takeout/E-Mail/Alle E-Mails einschließlich Spam und Papierkorb.mbox"
NOISE = random.Random(0).randbytes(300_000)
OTHER_PRODUCTS = {
    "Takeout/archive_browser.html": b"<html></html>",
    "Takeout/Drive/photo.jpg": b"\xff\xd8" + NOISE,
    "Takeout/Drive/letter.docx": b"PK\x03\x04",
    "Takeout/E-Mail/Einstellungen/Filter.json": b"{}",
}
both_formats = pytest.mark.parametrize("suffix", ["zip", "tgz"])


def gmail(subject, labels="Inbox", body="Some text."):
    start = f"From 1@xxx Mon Jan 05 10:00:00 +0000 2026\nX-Gmail-Labels: {labels}\n"
    return start.encode() + message(subject, body) + b"\n"


def plain(subject):
    return b"From ann@example.com Mon Jan  5 10:00:00 2026\n" + message(subject) + b"\n"


MAIL = gmail("Lunch") + gmail("Pills", "Spam") + gmail("Mine", "Sent")


def long_mail(count):
    return b"".join(gmail(f"Number {n}", body=NOISE[n : n + 10_000].hex()) for n in range(count))


def pack(path, files):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for name, content in files.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    member.write(content)
    elif path.suffix == ".gz":
        path.write_bytes(gzip.compress(b"".join(files.values()), 6))
    else:
        with tarfile.open(path, "w:gz", compresslevel=6) as archive:
            for name, content in files.items():
                info = tarfile.TarInfo(name)
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    return path


def counts(cli, *paths):
    status = cli.status(*paths)
    return status["messages"], status["skipped"]


def labels(cli, path):
    return {record["subject"]: record["label"] for record in cli.records(path)}


def unpacked(cli):
    return {path: path.stat().st_mtime_ns for path in cli.home.glob("cache/unpacked/**/*")}


@both_formats
def test_an_archive_gives_what_its_mbox_gives(cli, tmp_path, suffix):
    archive = pack(tmp_path / f"takeout-001.{suffix}", OTHER_PRODUCTS | {ALL_MAIL: MAIL})
    box = tmp_path / ALL_MAIL.rpartition("/")[2]
    box.write_bytes(MAIL)
    cli("learn", "--filed", archive)
    assert labels(cli, archive) == {"Lunch": "ham", "Pills": "spam"}
    first = unpacked(cli)
    assert cli.status(archive) | {"mailboxes": []} == cli.status(box) | {"mailboxes": []}
    records = [json.dumps(cli.records(path)).replace(str(path), "") for path in (archive, box)]
    assert records[0] == records[1]
    assert unpacked(cli) == first
    archive.unlink()
    cli.status(box)
    assert not unpacked(cli)


@both_formats
def test_a_part_with_no_mail_is_counted(cli, tmp_path, suffix):
    parts = [
        pack(tmp_path / f"parts/1.{suffix}", OTHER_PRODUCTS),
        pack(tmp_path / f"parts/2.{suffix}", {f"{n}.json": b"{}" for n in range(600)}),
        pack(tmp_path / f"parts/3.{suffix}", {ALL_MAIL: MAIL}),
    ]
    expected = (
        2,
        {"file that is an archive with no mail": 1, "large archive with no mail": 1, "sent": 1},
    )
    assert counts(cli, *parts) == counts(cli, tmp_path / "parts") == expected
    assert b"no mail" in cli("status", parts[0], expect=1).stderr


@both_formats
def test_a_member_has_the_role_of_its_name_and_is_no_path(cli, tmp_path, suffix):
    outside = tmp_path / "outside.mbox"
    files = {
        "Takeout/Mail/Junk.mbox": plain("Junk"),
        "Courrier indésirable/2025.mbox": plain("Pourriel"),
        "Sent.mbox": plain("Mine"),
        str(outside): plain("Absolute"),
        "../../../../outside.mbox": plain("Upwards"),
        "Takeout/Drive/saved.eml": message("Saved"),
        "Takeout/Drive/old.mbox.gz": gzip.compress(plain("Old")),
    }
    archive = pack(tmp_path / f"mail.{suffix}", files)
    cli("learn", "--filed", archive)
    expected = {"Junk": "spam", "Pourriel": "spam", "Absolute": "ham", "Upwards": "ham"}
    assert labels(cli, archive) == expected
    assert counts(cli, archive) == (4, {"possible mail left in an archive": 2, "sent": 1})
    assert not outside.exists()


def test_an_archive_given_as_ham_does_not_make_its_junk_ham(cli, tmp_path):
    archive = pack(tmp_path / "mail.zip", {"Junk.mbox": plain("Junk")})
    cli("learn", "--ham", archive, expect=None)
    assert cli.status(archive)["labelled"] == {"spam": 0, "ham": 0}


@pytest.mark.skipif(not (shutil.which("zip") and shutil.which("tar")), reason="needs zip and tar")
def test_links_and_encrypted_members_are_counted(cli, tmp_path):
    (tmp_path / "Indésirables.mbox").write_bytes(plain("Open"))
    (tmp_path / "Secret.mbox").write_bytes(plain("Secret"))
    (tmp_path / "Link.mbox").symlink_to("Secret.mbox")
    for command in (
        "zip -y a.zip Indésirables.mbox Link.mbox",
        "zip -P word a.zip Secret.mbox",
        "zip -P word b.zip Secret.mbox",
        "tar czf a.tgz Link.mbox Indésirables.mbox",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True, timeout=60)
    link = {"link in an archive": 1}
    assert counts(cli, tmp_path / "a.zip") == (1, link | {"encrypted file in an archive": 1})
    assert counts(cli, tmp_path / "a.tgz") == (1, link)
    assert b"encrypted archive. Unpack" in cli("status", tmp_path / "b.zip", expect=1).stderr


@both_formats
@pytest.mark.parametrize("damage", ["cut", "changed"])
def test_a_damaged_archive_leaves_nothing_behind(cli, tmp_path, suffix, damage):
    archive = pack(tmp_path / f"mail/takeout.{suffix}", {ALL_MAIL: long_mail(200)})
    whole = archive.read_bytes()
    archive.write_bytes(whole[:-4] if damage == "cut" else whole[:-900] + bytes(9) + whole[-891:])
    assert b"damaged or unfinished" in cli("status", archive, expect=1).stderr
    (tmp_path / "mail/Inbox").write_bytes(plain("Kept"))
    messages, skipped = counts(cli, tmp_path / "mail")
    assert (messages, sum(skipped.values()), unpacked(cli)) == (1, 1, {})


@pytest.mark.parametrize("suffix", ["zip", "tgz", "mbox.gz"])
def test_what_unpacks_to_absurdly_much_is_refused(cli, tmp_path, suffix):
    archive = pack(tmp_path / f"mail/big.{suffix}", {ALL_MAIL: MAIL + b"x" * 70_000_000})
    assert b"over 200 times its size" in cli("status", archive, expect=1).stderr
    assert not unpacked(cli)
    assert counts(cli, tmp_path / "mail") == (0, {"file that unpacks to too much": 1})


def test_what_the_disk_cannot_hold_is_refused_at_once(cli, tmp_path):
    info = tarfile.TarInfo(ALL_MAIL)
    info.size = 10**17
    archive = tmp_path / "takeout.tgz"
    archive.write_bytes(gzip.compress(info.tobuf() + long_mail(50)))
    assert b"MB are free" in cli("status", archive, expect=1).stderr
    assert not unpacked(cli)


@pytest.mark.parametrize("suffix", ["zip", "tgz", "mbox.gz"])
def test_mail_is_read_as_it_is_unpacked_and_a_stop_loses_none(cli, tmp_path, suffix):
    mail = long_mail(250)
    archive = pack(tmp_path / f"takeout.{suffix}", {ALL_MAIL: mail})

    def stop_at_first_mail(read, found):
        if read:
            raise KeyboardInterrupt

    index = Index(Home(cli.home))
    with pytest.raises(KeyboardInterrupt):
        update(index, discover([archive]).folders, stop_at_first_mail)
    index.close()
    assert sum(path.stat().st_size for path in unpacked(cli)) < len(mail) / 2
    assert counts(cli, archive) == (250, {})


def test_forgetting_leaves_no_unpacked_copy(cli, tmp_path):
    archive = pack(tmp_path / "takeout.zip", {ALL_MAIL: MAIL})
    cli("learn", "--filed", archive)
    cli("learn", "--forget", "-", input=message("Lunch"))
    assert not any(b"Lunch" in path.read_bytes() for path in cli.home.rglob("*") if path.is_file())
    assert labels(cli, archive) == {"Lunch": None, "Pills": "spam"}


def test_the_first_run_offers_downloaded_takeouts(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("MAIL", raising=False)
    names = ("takeout-1.zip", "takeout-2.tgz")
    offered = [pack(tmp_path / "Downloads" / name, {ALL_MAIL: MAIL}) for name in names]
    pack(tmp_path / "Downloads/takeout-3.zip", OTHER_PRODUCTS)
    assert list(usual_mailboxes()) == offered
    assert not cli.home.exists()
