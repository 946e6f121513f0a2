"""A move in the person's own mail program is a label, and nothing else that moves mail is."""

import shutil

import pytest

from tests.actions.mail import held, like
from tests.support import message, write_maildir, write_mbox
from tests.ui.driving import running

ONE, TWO, OTHER = message("One"), message("Two"), message("Other")


@pytest.fixture
def root(tmp_path):
    for name in ("INBOX", "Junk", "Trash", "Archive", "Unused"):
        write_maildir(tmp_path / "mail" / name, [])
    return tmp_path / "mail"


def path_of(raw, folder):
    return next(path for path in folder.glob("cur/*") if path.read_bytes() == raw)


def move(raw, source, target):
    path_of(raw, source).unlink()
    write_maildir(target, [])
    (target / f"cur/1767229999.{abs(hash(raw))}.phone:2,S").write_bytes(raw)


def moved(cli, *paths):
    return {r["subject"]: r["label"] for r in cli.records(*paths) if r["source"] == "moved"}


def test_moves_each_way_are_labels_and_the_latest_act_wins(cli, root):
    write_maildir(root / "INBOX", [ONE])
    write_maildir(root / "Junk", [TWO, OTHER])
    cli("rule", "--ham", "ann@example.com")
    assert moved(cli, root) == {}
    move(ONE, root / "INBOX", root / "Junk")
    move(TWO, root / "Junk", root / "Archive")
    assert moved(cli) == {"One": "spam", "Two": "ham"}
    assert cli("classify", input=ONE).stdout.endswith(b"labelled\n")
    move(ONE, root / "Junk", root / "INBOX")
    move(TWO, root / "Archive", root / "Junk")
    cli("learn", "--ham", "-", input=TWO)
    assert moved(cli) == {"One": "ham"}
    assert cli.status()["labelled"] == {"spam": 0, "ham": 2}


@pytest.mark.parametrize("copied_first", [True, False])
def test_a_sync_caught_halfway_is_a_label_only_once_it_has_finished(cli, root, copied_first):
    write_maildir(root / "INBOX", [ONE, OTHER])
    shutil.rmtree(root / "Junk")
    cli("index", root)
    halves = [lambda: write_maildir(root / "Junk", [ONE]), path_of(ONE, root / "INBOX").unlink]
    halves[not copied_first]()
    assert moved(cli) == {}
    halves[copied_first]()
    assert moved(cli) == {"One": "spam"}


def empty_junk(root):
    for path in root.glob("Junk/cur/*"):
        path.unlink()


def rename_junk(root):
    (root / "Junk").rename(root / "Review")
    write_maildir(root / "Junk", [message("The server has filled it again")])


def empty_junk_into_an_unused_folder(root):
    for raw in (ONE, TWO):
        move(raw, root / "Junk", root / "Unused")


def rename_to_junk(root):
    shutil.rmtree(root / "Junk")
    (root / "Archive").rename(root / "Junk")


def move_and_lose_cache(root):
    move(ONE, root / "Junk", root / "INBOX")
    shutil.rmtree(root.parent / "home/cache")


def delete(root):
    move(ONE, root / "Junk", root / "Trash")


@pytest.mark.parametrize(
    "change",
    [
        empty_junk,
        rename_junk,
        empty_junk_into_an_unused_folder,
        rename_to_junk,
        move_and_lose_cache,
        delete,
    ],
)
def test_what_is_not_a_move_is_not_a_label(cli, root, change):
    write_maildir(root / "INBOX", [TWO])
    write_maildir(root / "Archive", [OTHER])
    write_maildir(root / "Junk", [ONE, TWO])
    cli("index", root)
    change(root)
    assert cli.status()["labelled"] == {"spam": 0, "ham": 0}


def test_junk_that_is_renamed_and_then_used_again_labels_only_the_move(cli, root):
    write_maildir(root / "Junk", [ONE, TWO])
    cli("index", write_maildir(root / "INBOX", [OTHER]).parent)
    (root / "Junk").rename(root / "Old")
    move(OTHER, root / "INBOX", root / "Junk")
    assert moved(cli) == {"Other": "spam"}


@pytest.mark.parametrize("sides", [("Junk", "INBOX"), ("INBOX", "Junk")])
@pytest.mark.parametrize("deleted_first", [True, False])
def test_a_second_delivery_and_a_deletion_are_no_move(cli, root, sides, deleted_first):
    first, second = (b"Received: id %d; 5 Jan 2026 10:00 +0000\n%s" % (n, ONE) for n in (1, 2))
    write_maildir(root / "Archive", [OTHER])
    old = path_of(first, write_maildir(root / sides[0], [first]))
    steps = [old.unlink, lambda: write_maildir(root / sides[1], [second])]
    for step in steps if deleted_first else steps[::-1]:
        cli("index", root)
        step()
    assert moved(cli) == {}


def test_junking_one_of_two_deliveries_is_a_label(cli, root):
    first, second = (b"Received: id %d; 5 Jan 2026 10:00 +0000\n%s" % (n, ONE) for n in (1, 2))
    write_maildir(root / "INBOX", [first, second])
    cli("index", root)
    move(first, root / "INBOX", root / "Junk")
    assert moved(cli) == {"One": "spam"}


def test_a_sweep_and_its_undo_are_no_labels_but_a_move_back_is(taught, root):
    write_maildir(root / "INBOX", [like("spam")])
    for command in (["sweep", root, "--yes"], ["sweep", "--undo"], ["sweep", "--yes"]):
        assert b"Moved 1" in taught(*command).stdout
        assert moved(taught) == {}
    move(like("spam"), root / "Junk", root / "INBOX")
    taught("status", root / "INBOX")  # which sees only one end of the move
    assert [*moved(taught, root).values()] == ["ham"]


def test_a_move_out_of_unsure_is_a_label_and_lying_there_is_not(cli, root):
    write_maildir(root / "Unsure", [ONE, TWO, OTHER])
    assert b"new ham" not in cli("learn", "--filed", root).stdout
    move(ONE, root / "Unsure", root / "INBOX")
    move(TWO, root / "Unsure", root / "Junk")
    assert moved(cli, root) == {"One": "ham", "Two": "spam"}


@pytest.mark.parametrize(("answer", "labels"), [("yes", 51), ("no", 0)])
def test_very_many_moves_wait_for_an_answer_and_are_never_reversed(taught, root, answer, labels):
    write_maildir(root / "Junk", [like("spam", number) for number in range(51)])
    taught("index", root)
    for path in root.glob("Junk/cur/*"):
        path.rename(root / "INBOX/cur" / path.name)
    assert b"You moved 51 messages out of Junk at once" in taught("status").stderr
    assert taught.status()["moves_waiting"] == 51
    assert moved(taught) == {}
    taught("learn", "--moves", answer)
    assert taught.status()["moves_waiting"] == 0
    assert sum(record["source"] == "moved" for record in taught.records()) == labels
    taught("sweep", "--yes")
    assert held(root / "Junk") == []


def move_unread(raw, source, target):
    path = path_of(raw, source)
    path.rename(target / "cur" / path.name)


@pytest.mark.parametrize("word", ["key", "rule", "rescue"])
@pytest.mark.parametrize(("answer", "verdict"), [("yes", b"spam"), ("no", b"ham")])
def test_junking_unread_mail_overrules_the_person_only_if_they_say(
    taught, root, word, answer, verdict
):
    write_maildir(root / "INBOX", [like("spam")], flags="")
    write_maildir(root / ("Junk" if word == "rescue" else "INBOX"), [ONE], flags="")
    taught("index", root)
    if word == "key":
        taught("learn", "--ham", "-", input=ONE)
    elif word == "rule":
        taught("rule", "--ham", "ann@example.com")
    else:
        path_of(ONE, root / "Junk").rename(root / "INBOX/cur/1767229999.phone:2,")
        assert moved(taught) == {"One": "ham"}
    for raw in (ONE, like("spam")):
        move_unread(raw, root / "INBOX", root / "Junk")
    asked, named = taught("status").stderr.splitlines()
    assert asked.startswith(b"You or another filter moved 1 message into Junk.")
    assert b"ann@example.com" in named and named.endswith(b" One")
    assert [*moved(taught).values()].count("spam") == 1
    assert taught("classify", "-e", input=ONE).stdout.startswith(b"ham")
    taught("learn", "--moves", answer)
    assert taught.status()["moves_waiting"] == 0
    assert taught("classify", "-e", input=ONE).stdout.startswith(verdict)


def test_a_key_settles_a_move_that_another_filter_may_have_made(taught, root):
    write_maildir(root / "INBOX", [ONE], flags="")
    taught("rule", "--ham", "ann@example.com")
    taught("index", root)
    move_unread(ONE, root / "INBOX", root / "Junk")
    taught("sweep", "--yes", "--rescue")
    assert (held(root / "Junk"), taught.status()["moves_waiting"]) == ([ONE], 1)
    taught("learn", "--ham", "-", input=ONE)
    taught("sweep", "--yes", "--rescue")
    assert (held(root / "INBOX"), taught.status()["moves_waiting"]) == ([ONE], 0)


@pytest.mark.parametrize("left_behind", [b"0009", b"0001"], ids=["local", "IMAP"])
def test_thunderbirds_moves_count_once_whenever_it_compacts(cli, tmp_path, left_behind):
    def write(name, *mail):
        write_mbox(profile / name, [b"X-Mozilla-Status: %s\n%s" % pair for pair in mail])
        (profile / f"{name}.msf").touch()

    (profile := tmp_path / "profile").mkdir()
    write("Inbox", (b"0001", ONE), (b"0001", OTHER))
    write("Junk", (b"0001", TWO))
    cli("index", profile)
    write("Inbox", (left_behind, ONE), (b"0001", OTHER), (b"0001", TWO))
    write("Junk", (left_behind, TWO), (b"0001", ONE))
    assert moved(cli) == {"One": "spam", "Two": "ham"}
    write("Junk")  # emptied and compacted
    assert moved(cli) == {"One": "spam", "Two": "ham"}
    cli("learn", "--ham", "-", input=ONE)
    write("Inbox", (b"0001", OTHER), (b"0001", TWO))
    assert moved(cli) == {"Two": "ham"}
    # Into Junk by a slip, and straight back.
    write("Junk", (left_behind, OTHER))
    write("Inbox", (left_behind, OTHER), (b"0001", TWO), (b"0001", OTHER))
    assert moved(cli) == {"Two": "ham"}
    write("Inbox", (b"0001", TWO), (b"0001", OTHER))
    assert moved(cli) == {"Two": "ham"}


def test_apple_mails_moves_count(cli, tmp_path):
    def place(folder, number, raw):
        path = tmp_path / f"V10/A1/{folder}.mbox/B2/Data/{number // 1000}/Messages/{number}.emlx"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"%-10d\n%s" % (len(raw), raw))
        return path

    old = [place("INBOX", 1001, ONE), place("Junk", 1002, TWO)]
    cli("index", tmp_path / "V10")
    for path in old:
        path.unlink()
    place("Junk", 2001, ONE)
    place("INBOX", 2002, TWO)
    assert moved(cli) == {"One": "spam", "Two": "ham"}


async def test_the_app_greets_with_the_news_and_a_move_can_be_undone(taught, root):
    write_maildir(root / "INBOX", [ONE, TWO, OTHER, *(message(f"Old {n}") for n in range(51))])
    async with running(taught.home, root):
        pass
    move(ONE, root / "INBOX", root / "Junk")
    later = b"Received: by mx; Mon, 04 May 2026 10:00:00 +0000\n"
    taught("learn", "--spam", "-", input=later + like("spam"))
    write_maildir(root / "Archive", [later + like("spam"), later + message("Fresh", "Win now")])
    async with running(taught.home, root) as person:
        await person.sees("Welcome back. 2 new, 1 spam,")
        assert "Learned from 1 move." in person.screen()
        count = len(person.labels)
        await person.press("u")
        await person.sees("Undone: spam, from your moves.")
        assert len(person.labels) == count - 1
        for path in sorted(root.glob("INBOX/cur/*")):
            path.rename(root / "Junk/cur" / path.name)
        await person.sees("You moved 53 messages into Junk at once.")
        await person.press("M")
        await person.sees("and 48 more")
        await person.press("y")
        await person.sees("Learned from 53 moves")
    assert len(moved(taught, root)) == 53
