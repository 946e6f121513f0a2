"""The gate's rules at exact times."""

from pathlib import Path

import pytest

from mailtriage.ui.key_gate import STEPS, KeyGate, KeyKind, Press
from mailtriage.ui.keys import keymap, kinds_of_keys

KINDS = kinds_of_keys(keymap({}, Path()))


def outcome(*reads):
    """The keys that stand after these reads, each a wait in milliseconds and then its keys."""
    gate, now, acted = KeyGate(), 0.0, []
    for wait, keys in reads:
        now += wait / 1000
        acted += gate.release(now)
        names = [key.replace(" ", "space") for key in keys]
        ruling = gate.admit(
            [Press(name, None, KINDS.get(name, KeyKind.OTHER), now) for name in names]
        )
        if ruling.take_back:
            acted.remove([press for press in acted if press.kind in (*STEPS, KeyKind.OPEN)][-1])
        acted += ruling.passed
    return "".join(press.key for press in acted + gate.release(now + 1))


def held(key, delay, gap):
    return [(1000, key), (delay, key), *[(gap, key)] * 30]


@pytest.mark.parametrize(
    ("delay", "gap"), [(250, 33), (500, 30), (660, 40), (500, 90), (500, 110), (30, 30)]
)
@pytest.mark.parametrize("key", "suqy")
def test_a_held_key_acts_once(key, delay, gap):
    assert outcome(*held(key, delay, gap)) == key


@pytest.mark.parametrize("key", "su")
@pytest.mark.parametrize(
    "reads",
    [
        [(500, 6), *[(200, 6)] * 5],
        [(500, 1), *[(200, 6)] * 5],
        [(500, 1), *[(33, 1)] * 10, (300, 9)],
        [(500, 1), *[(33, 1)] * 10, (300, 1), (1, 8)],
        [(500, 1), *[(33, 1)] * 10, (2000, 60)],
        [(500, 1), *[(33, 1)] * 10, (200, 1), (33, 1)],
    ],
)
def test_a_key_held_over_an_uneven_link_acts_once(key, reads):
    assert outcome((0, key), *[(wait, key * count) for wait, count in reads]) == key


def test_presses_before_and_after_a_hold_count():
    assert outcome((0, "s"), (300, "s"), (500, "ssssss"), (200, "ssssss")) == "ss"
    assert outcome(*held("s", 500, 30), (150, "s"), (150, "s"), (60, "s")) == "sss"
    assert outcome(*held("s", 500, 30), (1500, "ss")) == "ss"


@pytest.mark.parametrize("word", ["hush", "sun", "hub ", "us"])
def test_a_burst_that_both_labels_and_undoes_is_text(word):
    assert outcome((0, word)) == outcome(*[(10, letter) for letter in word]) == ""


@pytest.mark.parametrize("keys", ["shshs", "ssh"])
def test_a_burst_of_labels_soon_after_a_label_gives_one_more(keys):
    assert outcome((0, "s"), (300, keys)) == "ss"


def test_a_held_key_keeps_moving():
    assert outcome(*held("j", 500, 30), (30, "l")) == "j" * 32 + "l"


@pytest.mark.parametrize("gap", [150, 180, 300, 700])
def test_a_steady_pace_loses_no_key(gap):
    assert outcome(*[(gap, "s")] * 20) == "s" * 20


@pytest.mark.parametrize("after", [[(60, "s")], [(60, "s"), (60, "s")], [(20, "sssss")]])
def test_a_bounce_does_not_take_back_the_press_before_it(after):
    assert outcome((0, "s"), (300, "s"), *after) == "ss"


def test_a_stalled_link_that_trickles_labels_once():
    assert outcome(*[(20, key) for key in "shshshsh"]) == "s"


def test_a_quick_command_after_a_label_is_not_text():
    assert outcome((0, "s"), (15, "q")) == "sq"


@pytest.mark.parametrize("first", "shnuSHlremq/?y")
@pytest.mark.parametrize(("size", "gap"), [(1, 1), (1, 40), (2, 100), (7, 130), (50, 400)])
def test_text_in_pieces_does_nothing(first, size, gap):
    text = f"{first}o she says, hush: my queue is full. Undo it, yes"
    assert outcome(*[(gap, text[at : at + size]) for at in range(0, len(text), size)]) == ""


def test_a_late_piece_made_of_labelling_keys_is_still_text():
    assert outcome((0, "please hu"), (600, "sh"), (600, " now")) == ""


def test_keys_just_before_and_after_text_count():
    assert outcome((0, "s"), (150, "some text"), (150, "h")) == "sh"
