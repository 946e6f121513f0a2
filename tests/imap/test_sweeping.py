"""`sweep --account`, against a real Dovecot."""

import random
import shutil

import pytest

from tests.actions.mail import like
from tests.imap.accounts import everything, relay, set_up, settings
from tests.support import message, snapshot, write_mbox
from tests.sweep.sequences import mailtriage
from tests.sweep.servers import dovecot, mbsync

SPAM, HAM = [like("spam", number) for number in range(8)], like("ham")
SWEEP = "sweep", "--account", "home"


@pytest.fixture
def account(server, taught):
    account = server.account("Unwanted", "Junk", "Archive")
    set_up(taught.home, account)
    return account


def test_a_sweep_moves_only_the_right_mail_and_can_be_undone(lesser_server, taught, tmp_path):
    account = lesser_server.account("Unwanted", "Junk", "Archive")
    set_up(taught.home, account)
    twin = SPAM[0] + b"But this is another message.\n"
    nameless = b"".join(x for x in SPAM[5].splitlines(True) if not x.startswith(b"Message-ID"))
    account.deliver("INBOX", [twin, SPAM[0], nameless, HAM])
    account.deliver("INBOX", [SPAM[1]], r"(\Seen)")
    account.deliver("INBOX", [SPAM[2]], r"(\Flagged)")
    account.deliver("INBOX", [message("Deleted, and not yet expunged")], r"(\Deleted)")
    account.deliver("Archive", [SPAM[3]])  # since the export was made
    export = write_mbox(tmp_path / "export.mbox", [*SPAM[:5], nameless, HAM])
    before, local = everything(account), snapshot(export)
    said = taught(*SWEEP, export).stdout
    for line in (
        b"to move to Unwanted on 127.0.0.1: 3",
        b"flagged or answered: 1",
        b"label it again: 1",
        b"Not found on the server: 1",
    ):
        assert line in said
    assert everything(account) == before
    assert b"Moved 3 messages" in taught(*SWEEP, "--yes").stdout
    after = everything(account)
    assert after["Unwanted"] == (sorted([*SPAM[:2], nameless]), [[], [], [rb"\Seen"]])
    assert after["INBOX"][1] == [[], [], [rb"\Deleted"], [rb"\Flagged"]]
    assert b"Moved" not in taught(*SWEEP, "--yes").stdout
    assert snapshot(export) == local
    export.unlink()
    assert taught("sweep", "--undo").stdout == b"Moved 3 messages back.\n"
    assert everything(account) == before
    assert b"no sweep to undo" in taught(*SWEEP, "--undo", expect=1).stderr


def test_swept_mail_is_not_learned_as_ham_from_an_old_export(taught, account, tmp_path):
    account.deliver("INBOX", [*SPAM[:2], HAM])
    export = write_mbox(tmp_path / "export.mbox", [*SPAM[:2], HAM])
    taught(*SWEEP, export, "--yes")
    said = taught("learn", "--filed", export).stdout
    assert b"1 new ham, 2 left out, as moved there by a sweep" in said


def test_a_move_back_on_the_server_is_a_label_and_a_later_key_wins(taught, account, tmp_path):
    account.deliver("INBOX", SPAM[:2])
    taught(*SWEEP, write_mbox(tmp_path / "export.mbox", SPAM[:2]), "--yes")
    account.command("Unwanted", SPAM[0], "MOVE", "INBOX")
    assert b"Moved" not in taught(*SWEEP, "--yes").stdout
    assert [r["label"] for r in taught.records() if r["source"] == "moved"] == ["ham"]
    taught("learn", "--spam", "-", input=SPAM[0])
    taught("learn", "--ham", "-", input=SPAM[1])
    assert b"Moved 2 messages" in taught(*SWEEP, "--yes", "--rescue").stdout
    assert (account.mail("Unwanted"), account.mail("INBOX")) == ([SPAM[0]], [SPAM[1]])


def test_nothing_else_that_happens_on_the_server_is_a_label(taught, account, tmp_path):
    account.imap.create("Everything")
    account.deliver("INBOX", SPAM[:4])
    account.deliver("Archive", SPAM[1:2])  # the person's own copy
    export = write_mbox(tmp_path / "export.mbox", SPAM[:4])
    assert b"copies that you have made" in taught(*SWEEP, export, "--yes", "--to", "Held").stdout
    for raw in SPAM[:2]:
        account.command("Held", raw, "STORE", "+FLAGS", r"(\Deleted)")
    account.imap.expunge()
    account.imap.select("INBOX")
    account.imap.rename("Held", "Renamed")
    account.deliver("INBOX", [again := b"Received: by mx; 5 Jan 2026 10:00 +0000\n" + SPAM[0]])
    taught(*SWEEP, "--yes")
    assert not [record for record in taught.records() if record["source"] == "moved"]
    assert account.mail("Unwanted") == [again]


def test_mail_that_was_seen_in_junk_and_taken_out_stays(taught, account, tmp_path):
    account.deliver("Unwanted", SPAM[:1])
    taught(*SWEEP, write_mbox(tmp_path / "export.mbox", SPAM[:1]))
    account.command("Unwanted", SPAM[0], "MOVE", "INBOX")
    assert b"not by a sweep" in taught(*SWEEP, "--yes").stdout


def test_rules_and_rescues_go_by_where_the_mail_is_now(taught, account, tmp_path):
    bills = [message(f"Bill {number}", sender="till@shop.example") for number in range(2)]
    junked_since = like("ham", 1)
    taught("rule", "--file", "shop.example", "Büro/Bills")
    (profile := tmp_path / "profile").mkdir()
    write_mbox(profile / "INBOX", [*bills, junked_since])
    write_mbox(profile / "Junk", [HAM, SPAM[0]])
    write_mbox(profile / "Archive", [SPAM[1]])
    account.deliver("INBOX", [bills[0], SPAM[0]])
    account.deliver("Archive", [bills[1], SPAM[1]])
    account.deliver("Unwanted", [HAM, junked_since])
    before = everything(account)
    assert b"will be made" in taught(*SWEEP, profile, "--yes", "--rescue").stdout
    assert {folder: mail for folder, (mail, _) in everything(account).items()} == {
        "B&APw-ro.Bills": [bills[0]],
        "INBOX": sorted([HAM, SPAM[0]]),
        "Archive": [bills[1]],
        "Unwanted": sorted([junked_since, SPAM[1]]),
    }
    assert "B&APw-ro.Bills" in account.folders("lsub")
    taught(*SWEEP, "--undo")
    assert everything(account) == before


def test_a_mail_programs_copy_of_our_moves_is_no_label(taught, account, tmp_path):
    def synced(inbox, junk):
        write_mbox(profile / "INBOX", [HAM, *inbox])
        write_mbox(profile / "Junk", [SPAM[7], *junk])

    (profile := tmp_path / "profile").mkdir()
    synced(SPAM[:1], [])
    account.deliver("INBOX", SPAM[:1])
    taught(*SWEEP, profile, "--yes")
    synced([], SPAM[:1])
    taught(*SWEEP, "--undo")
    synced(SPAM[:1], [])
    assert not [record for record in taught.records() if record["source"] == "moved"]
    assert b"Moved 1" in taught(*SWEEP, "--yes").stdout


def test_a_sweep_can_be_undone_after_mbsync_has_brought_it_here(taught, account, tmp_path):
    sync = mbsync(account, tmp_path / "mail", tmp_path / "mbsyncrc")
    account.deliver("INBOX", SPAM[:1])
    sync()
    for options in (["--yes", "--to", "Junk"], ["--undo"]) * 2:
        assert b"Moved 1 message" in taught(*SWEEP, tmp_path / "mail", *options).stdout
        sync()
    assert not [record for record in taught.records() if record["source"] == "moved"]


def test_either_of_two_deliveries_can_be_moved_back_even_before_an_undo(taught, account, tmp_path):
    twins = [b"Received: id %d; 5 Jan 2026 10:00 +0000\n%s" % (n, SPAM[0]) for n in (1, 2)]
    account.deliver("INBOX", twins)
    taught(*SWEEP, write_mbox(tmp_path / "export.mbox", twins), "--yes")
    account.imap.select("Unwanted")
    account.imap.uid("MOVE", "1", "INBOX")
    account.imap.uid("STORE", "2", "+FLAGS", r"(\Deleted)")
    taught("sweep", "--undo", expect=1)
    assert b"Moved" not in taught(*SWEEP, "--yes").stdout
    assert [r["label"] for r in taught.records() if r["source"] == "moved"] == ["ham"]


def test_a_takeouts_labels_say_where_mail_was_and_all_mail_is_a_view(taught, tmp_path):
    labels = ["Inbox,Work", "Work,Unread", "Archived", "Archived"]
    takeout = tmp_path / "All mail Including Spam and Trash.mbox"
    start = b"From 1@xxx Mon Jan 05 10:00:00 +0000 2026\nX-GM-THRID: 1\nX-Gmail-Labels: %s\n%s\n"
    takeout.write_bytes(b"".join(start % (x.encode(), SPAM[n]) for n, x in enumerate(labels)))
    with dovecot(settings("MOVE UIDPLUS X-GM-EXT-1")) as server:
        account = server.account("Unwanted", "Work", "Everything")
        set_up(taught.home, account)
        account.deliver("Everything", SPAM[:4])
        account.deliver("INBOX", [SPAM[0], SPAM[3]])
        account.deliver("Work", SPAM[:2])
        said = taught(*SWEEP, takeout, "--yes").stdout
        assert b"only in All Mail" in said
        assert b"30 days" in said
        assert account.mail("Unwanted") == sorted(SPAM[:2])
        assert (account.mail("INBOX"), account.mail("Work")) == ([SPAM[3]], [SPAM[0]])
        assert len(account.mail("Everything")) == 4


def test_apple_mails_partial_copy_finds_the_whole_message(taught, account, tmp_path):
    parts = "--b\n\n{}\n--b\nContent-Type: application/zip\n{}\n{}\n--b--"
    head = "Content-Type: multipart/mixed; boundary=b\n"
    whole, other = (message("Zip", parts.format(x, "", "PK"), headers=head) for x in ("A", "B"))
    partial = message("Zip", parts.format("A", "X-Apple-Content-Length: 2\n", ""), headers=head)
    path = tmp_path / "V10/A1/INBOX.mbox/B2/Data/Messages/1.partial.emlx"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"%-10d\n%s" % (len(partial), partial))
    account.deliver("INBOX", [other, whole])
    taught("rule", "--spam", "ann@example.com")
    taught(*SWEEP, tmp_path / "V10", "--yes")
    assert account.mail("Unwanted") == [whole]
    taught("sweep", "--undo")
    assert account.mail("Unwanted") == []


def test_undo_finds_mail_in_a_folder_that_was_renumbered(taught, account, tmp_path):
    account.deliver("INBOX", SPAM[:2])
    taught(*SWEEP, write_mbox(tmp_path / "export.mbox", SPAM[:2]), "--yes", "--to", "Junk")
    account.imap.delete("Junk")
    account.imap.create("Junk")
    account.deliver("Junk", [HAM, SPAM[1]])
    assert b"1 could not be moved back" in taught("sweep", "--undo", expect=1).stdout
    assert (account.mail("INBOX"), account.mail("Junk")) == ([SPAM[1]], [HAM])
    account.deliver("Junk", SPAM[:1])
    assert taught("sweep", "--undo").stdout == b"Moved 1 message back.\n"


def test_after_a_cut_at_any_point_running_it_again_finishes(lesser_server, taught, tmp_path):
    export, pristine = write_mbox(tmp_path / "export.mbox", [*SPAM, HAM]), tmp_path / "pristine"
    taught("index", export)
    shutil.copytree(taught.home, pristine)
    chance = random.Random(0)

    def attempt(cut, *options):
        """Gives the commands that were sent."""
        line.commands, line.cut_at = [], cut and (cut, chance.random() < 0.5)
        said = mailtriage(*SWEEP, *options)
        if cut and "was lost" in said:
            held = {raw for mail, _ in everything(account).values() for raw in mail}
            assert held == {*SPAM, HAM, deleted}
            attempt(None, *options)
        else:
            assert "Moved" in said, said
        return line.commands

    cuts, deleted = [(None, None)], message("Deleted")
    with relay(lesser_server) as line:
        for sweep_cut, undo_cut in cuts:
            account = lesser_server.account("Unwanted")
            shutil.rmtree(taught.home)
            shutil.copytree(pristine, taught.home)
            set_up(taught.home, account, port=line.port)
            account.deliver("INBOX", [HAM, *SPAM])
            account.deliver("INBOX", [deleted], r"(\Deleted)")
            before = everything(account)
            sweep = attempt(sweep_cut, "--yes")
            assert account.mail("Unwanted") == sorted(SPAM)
            assert account.mail("INBOX") == sorted([HAM, deleted])
            undo = attempt(undo_cut, "--undo")
            assert everything(account) == before
            if not sweep_cut:  # every point from just before the first move, and a few earlier
                assert not [x for x in sweep + undo if x.split()[1] in (b"CLOSE", b"EXPUNGE")]
                late = [range(max(len(sent) - 15, 1), len(sent) + 1) for sent in (sweep, undo)]
                cuts += [*zip(*late, strict=False), (2, 2), (chance.randrange(3, 15), 5)]


def test_a_server_that_cannot_move_safely_is_refused(taught, tmp_path):
    with dovecot(settings("")) as server:
        account = server.account("Unwanted")
        set_up(taught.home, account)
        account.deliver("INBOX", SPAM[:1])
        export = write_mbox(tmp_path / "export.mbox", SPAM[:1])
        assert b"neither MOVE nor UIDPLUS" in taught(*SWEEP, export, "--yes", expect=1).stderr
        assert account.mail("INBOX") == SPAM[:1]
