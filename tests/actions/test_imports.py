"""What `learn` takes, what it leaves out, and what it says about both."""

import gzip
import os

import pytest

from tests.actions.test_learn import labels, log
from tests.support import message, write_maildir, write_mbox

SEPARATOR = b"From ann@example.com Mon Jan  5 10:00:00 2026\n"


def takeout(path, *names):
    mail = [message(f"{path.stem} {name}", headers=f"X-Gmail-Labels: {name}\n") for name in names]
    return write_mbox(path, mail)


def table(result):
    return [" ".join(line.split()) for line in result.stderr.decode().splitlines()[1:]]


def test_a_takeout_s_labels_stand_for_folders(cli, tmp_path):
    box = takeout(tmp_path / "All.mbox", "Inbox", "Spam", "Sent", "Trash")
    result = cli("learn", "--ham", box)
    assert result.stdout == b"1 new ham, 3 left out by folder or flag\n"
    assert table(result) == [
        "All: Inbox 0 1",
        "All: Sent 0 0 1 sent",
        "All: Spam 0 0 1 junk",
        "All: Trash 0 0 1 trash",
    ]


def test_a_whole_account_is_not_learned_as_spam(cli, tmp_path):
    root = write_maildir(tmp_path / "Maildir", [message("Good")])
    write_maildir(root / ".Junk", [message("Bad")])
    for name in ("INBOX", "Spam"):
        write_maildir(tmp_path / "Mail/work" / name, [message(name)])
    for account in (root, tmp_path / "Mail", takeout(tmp_path / "All.mbox", "Inbox", "Spam")):
        assert b"--filed" in cli("learn", "--spam", account, expect=1).stderr
    cli("learn", "--spam", *(tmp_path / "Mail/work").iterdir(), expect=1)
    cli("learn", "--spam", "-", input=(tmp_path / "All.mbox").read_bytes(), expect=1)
    write_maildir(tmp_path / "emptied/.Junk", [])
    cli("learn", "--spam", write_maildir(tmp_path / "emptied", [message("Good")]), expect=1)
    assert cli.status(root)["labelled"] == {"spam": 0, "ham": 0}
    trap = write_maildir(tmp_path / "trap/INBOX", [message("Trapped")])
    assert cli("learn", "--spam", trap, root / ".Junk").stdout == b"2 new spam\n"


def test_a_folder_that_is_named_is_taken_but_roles_beneath_it_count(cli, tmp_path):
    one_label = [takeout(tmp_path / "Spam.mbox", "Spam"), takeout(tmp_path / "mine.mbox", "Sent")]
    for name in ("Trash", "Trash/Old", "Trash/Sent", "lone/Junk"):
        write_maildir(tmp_path / name, [message(name)])
    cli("learn", "--ham", *one_label, tmp_path / "Trash", tmp_path / "lone")
    assert set(labels(cli)) == {"Spam Spam", "mine Sent", "Trash", "Trash/Old"}


def test_mail_that_also_lies_in_trash_is_not_ham_unless_trash_is_named(cli, tmp_path):
    root = write_maildir(tmp_path / "Maildir", [message("Kept"), message("Deleted")])
    write_maildir(root / ".Junk", [message("Spam")])
    trash = write_maildir(root / ".Trash", [message("Deleted"), message("Spam")])
    assert "Inbox 0 1 1 also in trash" in table(cli("learn", "--filed", root))
    cli("learn", "--ham", root)
    assert labels(cli) == {"Kept": ("ham", "imported"), "Spam": ("spam", "imported")}
    cli("learn", "--ham", root, trash)
    assert labels(cli)["Deleted"] == ("ham", "imported")


def test_learn_follows_the_config_and_the_option(cli, tmp_path):
    for name in ("INBOX", "Held/Old", "Mine"):
        write_maildir(tmp_path / "box" / name, [message(name)])
    cli.home.mkdir()
    (cli.home / "config.toml").write_text('[folders]\nHeld = "junk"\n')
    cli("learn", "--filed", *tmp_path.glob("box/**/cur/*"), "--folder", "Mine=sent")
    assert labels(cli) == {"Held/Old": ("spam", "imported"), "INBOX": ("ham", "imported")}


def test_the_table_stays_short_and_harmless_with_many_folders(cli, tmp_path):
    (tmp_path / "bird").mkdir()
    for number in range(100):
        write_mbox(tmp_path / f"bird/Project {number}", [message(f"P{number}")])
    takeout(tmp_path / "bird/\x1b[2J\nodd", "Spam/" + "long" * 100)
    result = cli("learn", "--filed", tmp_path / "bird")
    assert result.stdout == b"1 new spam, 100 new ham\n"
    assert len(table(result)) == 12
    assert "and 90 more folders 0 90" in table(result)
    assert b"\x1b" not in result.stderr
    assert max(map(len, table(result))) < 80


def test_each_file_is_learned_under_the_option_before_it(cli, tmp_path):
    junk = write_maildir(tmp_path / "Maildir/.Junk", [message("A"), SEPARATOR + message("B")])
    write_maildir(junk, [message("Deleted")], flags="ST")
    good = [tmp_path / "c.eml", tmp_path / "d.eml"]
    for path in good:
        path.write_bytes(message(path.stem))
    result = cli("learn", "--spam", *junk.glob("cur/*"), f"--ham={good[0]}", good[1])
    assert result.stdout == b"2 new spam, 2 new ham, 1 left out by folder or flag\n"
    assert "Junk 2 0 1 deleted" in table(result)
    assert cli("learn", "--filed", junk / "cur").stdout.startswith(b"2 already known, 1 left out")
    assert cli("learn", "--forget", *good).stdout == b"2 forgotten\n"
    cli("learn", good[0], "--ham", good[1], expect=2)


def test_several_piped_messages_are_an_import(cli, tmp_path):
    piped = write_mbox(tmp_path / "three", map(message, "ABC")).read_bytes()
    cli("learn", "--ham", "-", input=message("A"))
    assert cli("learn", "--spam", "-", input=piped).stdout == (
        b"2 new spam, 1 kept as labelled by key\n"
    )
    assert labels(cli) == {"A": ("ham", "user"), **dict.fromkeys("BC", ("spam", "imported"))}
    assert cli("learn", "--forget", "-", input=piped).stdout == b"3 forgotten\n"


def test_one_piped_message_stays_one_whatever_it_quotes(cli, tmp_path):
    patch = f"From {'a' * 40} Mon Sep 17 00:00:00 2001\n{message('Fix').decode()}"
    attached = f"--b\nContent-Type: message/rfc822\n\n{(SEPARATOR + message()).decode()}\n--b--"
    mail = [
        message("Prose", f"Hello.\n\nFrom now on, less.\n\n{patch}"),
        message("Forward", attached, headers='Content-Type: multipart/mixed; boundary="b"\n'),
    ]
    for raw in mail:
        assert cli("learn", "--spam", "-", input=SEPARATOR + raw).stdout == b"1 new spam\n"
    box = write_maildir(tmp_path / "box", mail)
    assert cli("learn", "--spam", box).stdout == b"2 already known\n"


def test_piping_a_message_again_is_a_new_act(cli):
    cli("learn", "--spam", "-", input=message())
    assert cli("learn", "--spam", "-", input=message()).stdout == b"1 already known\n"
    assert len(log(cli)) == 2


def test_an_export_s_verdicts_are_labels_only_if_their_folder_is_named(cli, tmp_path):
    for name in ("predicted-spam", "predicted-ham/2024", "old/unsorted"):
        write_maildir(tmp_path / "out" / name, [message(name)])
    for option in ("--filed", "--spam", "--ham"):
        result = cli("learn", option, tmp_path / "out")
        assert result.stdout == b"3 left out, as sorted by mailtriage\n"
    assert b"new" not in cli("learn", "--filed", tmp_path / "out/predicted-ham").stdout
    assert cli("learn", "--spam", tmp_path / "out/predicted-spam").stdout == b"1 new spam\n"


def test_mail_that_our_verdict_filed_is_not_spam_unless_it_is_piped(cli, tmp_path):
    ours = "X-Mailtriage: spam; score=0.99\n"
    root = write_maildir(tmp_path / "Maildir", [message("Rescued", headers=ours)])
    missed = message("Missed", headers="X-Mailtriage: ham; score=0.01\n")
    junk = write_maildir(root / ".Junk", [message("Filed", headers=ours), missed])
    write_maildir(root / ".All Mail", [message("Filed")])
    assert "Junk 1 0 1 sorted by mailtriage" in table(cli("learn", "--filed", root))
    cli("learn", "--spam", junk, *junk.glob("cur/*"))
    assert labels(cli) == {"Rescued": ("ham", "imported"), "Missed": ("spam", "imported")}
    cli("learn", "--spam", "-", input=message("Filed", headers=ours))
    assert labels(cli)["Filed"] == ("spam", "user")


@pytest.mark.parametrize("name", ["Inbox.mbox", "Junk.mbox"])
def test_a_takeout_keeps_its_labels_whatever_it_is_called(cli, tmp_path, name):
    separator = b"From 123@xxx Mon Jan 05 10:00:00 +0000 2026\n"
    mail = [message(x, headers=f"X-Gmail-Labels: {x}\n") for x in ("Inbox", "Spam", "Sent")]
    (tmp_path / name).write_bytes(b"".join(separator + raw + b"\n" for raw in mail))
    cli("learn", "--filed", tmp_path / name)
    assert labels(cli) == {"Inbox": ("ham", "imported"), "Spam": ("spam", "imported")}


def packed(*subjects):
    return gzip.compress(b"".join(SEPARATOR + message(x) + b"\n" for x in subjects))


def test_all_under_a_directory_is_learned_or_said_to_be_passed_over(cli, tmp_path):
    root = tmp_path / "saved"
    (root / ".cache").mkdir(parents=True)
    (root / ".cache/1").write_bytes(message("Cached"))
    (root / "a.eml").write_bytes(message())
    (root / "mbox.1").write_bytes(packed(*"ABCDE"))
    (root / "cut.gz").write_bytes(packed("F")[:40])
    (root / "old.pst").write_bytes(b"!BDN....")
    result = cli("learn", "--filed", root)
    assert result.stdout == b"6 new ham\n"
    assert table(result)[-3:] == [
        "Passed over: 1 × file that is a damaged gzip file",
        "Passed over: 1 × file that is an Outlook PST or OST file",
        "Passed over: 1 × program's cache",
    ]


def test_a_stray_file_among_several_paths_is_counted(cli, tmp_path):
    junk = write_maildir(tmp_path / "Junk", [message("One"), message("Two")])
    (junk / "tmp/half").write_bytes(message("Half"))
    (junk / "notes.txt").write_text("hello")
    (junk / "dovecot-uidlist").write_text("3 V1 N2\n")
    (junk / "Inbox.msf").write_text("// <!-- <mdb:mork")
    long = SEPARATOR + message(body=os.urandom(60_000).hex())
    (junk / "cut.gz").write_bytes(gzip.compress(long)[:30_000])
    cli("learn", "--spam", *junk.iterdir(), junk / "absent", expect=1)
    cli("learn", "--spam", junk / "notes.txt", expect=1)
    result = cli("learn", "--spam", *junk.iterdir())
    assert result.stdout == b"2 new spam, 1 left out by folder or flag\n"
    assert table(result)[-3:] == [
        "Passed over: 1 × file that is a Thunderbird index",
        "Passed over: 2 × file that is not mail",
        "Passed over: 1 × unfinished delivery",
    ]


def test_a_piped_message_that_quotes_another_with_its_envelope_is_one_key(cli, tmp_path):
    inner = "From: bob@x.org\nDate: Tue, 2 Jan 2024 10:00:00 +0000\nSubject: x\n\nHi."
    piped = SEPARATOR + message("Outer", f"See:\n\n{SEPARATOR.decode()}{inner}")
    box = write_maildir(tmp_path / "box", [piped])
    assert cli("learn", "--spam", "-", input=piped).stdout == b"1 new spam\n"
    assert b"1 kept as labelled by key" in cli("learn", "--ham", box).stdout


def test_piped_mail_is_decompressed_and_noise_is_refused(cli):
    for noise in (packed("A")[:40], bytes(range(256)), b"PK\x03\x04zip", gzip.compress(b"\0\1")):
        assert b"tandard input" in cli("learn", "--spam", "-", input=noise, expect=1).stderr
    cli("learn", "--spam", "-", input=packed("A", "B"))
    assert labels(cli) == dict.fromkeys("AB", ("spam", "imported"))
