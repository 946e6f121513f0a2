"""Keys as bytes in a real pseudo-terminal: a key labels what the person saw."""

import os
import signal
import sys
import time
from contextlib import closing

import pytest

from mailtriage.core.decisions import Decisions
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore
from tests.support import message, snapshot, write_mbox

MESSAGE = b"Date    "
SPAM, HAM = "✗ spam".encode(), "✓ ham".encode()
IGNORED = b"Keys were ignored"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses a pseudo-terminal")


def steps(home):
    """The label of each step that stands."""
    with closing(LabelStore(Home(home))) as store:
        return [step[0].label for step in Decisions().after(store.entries_after(0)).steps.values()]


def hold(app, key, until):
    app.press(key, until)
    for gap in (0.3, *[0.02] * 50):
        app.idle(gap)
        os.write(app.fd, key)
    app.idle(1)


@pytest.mark.parametrize("keys", [b"shshs", b"ssh", b"jsjh"])
def test_keys_that_arrive_together_label_the_message_on_screen(open_app, maildir, home, keys):
    with open_app(maildir) as app:
        app.press(keys, IGNORED)
    assert steps(home) == ["spam"]


def test_keys_typed_before_the_first_message_label_nothing(open_app, maildir, home):
    with open_app(maildir, typed_ahead=b"s") as app:
        app.press(b"h", HAM)
    assert steps(home) == ["ham"]


def test_keys_that_queue_while_the_app_is_stopped_label_one_message(open_app, maildir, home):
    with open_app(maildir) as app:
        app.idle(0.3)
        app.process.send_signal(signal.SIGSTOP)
        os.waitpid(app.process.pid, os.WUNTRACED)
        for key in (b"s", b"h", b"h"):
            os.write(app.fd, key)
            time.sleep(0.2)
        app.process.send_signal(signal.SIGCONT)
        app.wait_for(IGNORED)
    assert (steps(home), app.process.returncode) == (["spam"], 0)


def test_a_key_that_waits_for_a_slow_save_does_not_label_the_next(open_app, maildir, home):
    with open_app(maildir) as app, closing(LabelStore(Home(home))) as other:
        other.db.execute("BEGIN IMMEDIATE")
        for key in (b"s", b"h"):
            app.idle(0.4)
            os.write(app.fd, key)
        app.idle(0.5)
        other.db.execute("ROLLBACK")
        app.wait_for(IGNORED)
    assert steps(home) == ["spam"]


def test_the_same_key_soon_after_each_paint_always_counts(open_app, maildir, home):
    with open_app(maildir) as app:
        for _ in range(10):
            app.idle(0.15)
            os.write(app.fd, b"s")
            app.wait_for(MESSAGE, 30)
    assert steps(home) == ["spam"] * 10


def test_a_held_key_labels_undoes_or_redoes_one_step(open_app, maildir, home):
    with open_app(maildir) as app:
        for _ in range(3):
            app.press(b"h", MESSAGE)
        hold(app, b"s", MESSAGE)
        assert steps(home) == ["ham", "ham", "ham", "spam"]
        hold(app, b"u", MESSAGE)
        assert steps(home) == ["ham", "ham", "ham"]
        app.press(b"u", MESSAGE)
        hold(app, b"\x12", MESSAGE)
        assert steps(home) == ["ham", "ham", "ham"]


def test_a_key_behind_a_move_in_the_list_labels_nothing(open_app, maildir, home):
    with open_app(maildir) as app:
        app.press(b"h", HAM)
        app.press(b"u", MESSAGE)
        app.press(b"ls", b"pasted text")
        app.idle(1)
        app.press(b"l", rb"Verdict")
        app.press(b"jsjs", IGNORED)
        app.press(b"\x1b", b"Looking for the first")
    assert steps(home) == []


def test_look_alikes_are_not_labelled_unseen(open_app, tmp_path, home):
    pitch = "Act now to claim your exclusive reward before the offer closes at midnight. " * 3
    mbox = write_mbox(tmp_path / "mail", [message(f"Reward {n}", pitch) for n in range(5)])
    with open_app(mbox, until=b"4 look-alikes") as app:
        app.press(b"S\r", IGNORED)
        assert steps(home) == []
        app.press(b"S", b"Label these 5")
        app.idle(0.5)
        app.press(b"\r", SPAM)
    assert steps(home) == ["spam"]


def test_pasted_text_does_nothing(open_app, maildir, home):
    before = snapshot(maildir)
    sentence = "he said, my dear: quit sweeping!\rUndo it, yes. Café? ".encode() + b"\xff"
    pastes = [[letter.encode() + sentence] for letter in "shnuqmeS"]
    pastes += [[b"s" + sentence * 40, b"sh", sentence * 30], [b"\x1b[200~s\x1b[201~"]]
    pastes += [[b"hush"], [b"sun"], [b"hub "]]
    pastes += [[letter, sentence] for letter in (b"s", b"u", b"q", b"m")]
    with open_app(maildir) as app:
        app.press(b"h", HAM)
        for pieces in pastes:
            app.idle(0.4)
            for piece in pieces:
                os.write(app.fd, piece)
                time.sleep(0.005)
        app.idle(1.2)
        app.press(b"n", "· skip".encode())  # only the label screen skips
    assert steps(home) == ["ham", None]
    assert snapshot(maildir) == before


def test_text_goes_into_the_search_box(open_app, maildir, home):
    with open_app(maildir) as app:
        app.press(b"/", b"a phrase")
        app.press(b"sshqzx\rs", b"Nothing matches")
    assert steps(home) == []


def test_a_terminal_too_small_for_the_message_labels_nothing(open_app, maildir, home):
    with open_app(maildir, size=(5, 20), until=b"too small") as app:
        app.idle(1)
        os.write(app.fd, b"s")
        app.idle(0.5)
        app.resize((24, 80))
        app.wait_for(MESSAGE)
        app.press(b"h", HAM)
    assert steps(home) == ["ham"]
