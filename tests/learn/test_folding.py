import subprocess
import sys

import pytest

from mailtriage.learn.digest import digest
from mailtriage.learn.folding import folded
from mailtriage.mail.message import Message
from tests.support import message

DISGUISES = {
    "𝐅𝐫𝐞𝐞 ｃａｓｈ": "Free cash",
    "Ⓕⓡⓔⓔ 🅲🅰🆂🅷 🅝🅞🅦": "Free CASH NOW",
    "ꜰʀᴇᴇ": "free",
    "F\u0332r\u0332e\u0336e\u0332": "Free",
    "Frее саsh": "Free cash",
    "ВІG ΡRΙΖΕ": "BIG PRIZE",
    "Get your сору now": "Get your copy now",
    "Your banк accounт": "Your bank account",
}


@pytest.mark.parametrize(("disguised", "plain"), DISGUISES.items())
def test_a_disguised_text_is_learned_as_the_plain_one_and_shown_as_it_is(disguised, plain):
    found = Message(message(body=disguised))
    assert digest(found) == digest(Message(message(body=plain)))
    assert found.body.text == disguised


@pytest.mark.parametrize(
    "text",
    [
        "Он с утра у моря, а я нет",
        "Ο καιρός και το νερό",
        "She wrote to all of us yesterday: «я с тобой, а он нет»",
        "Новый iPhone и SMS с кодом для входа в систему",
        "Grüße, café, 会議",
    ],
)
def test_real_text_stays_itself(text):
    assert folded(text) == text


def test_ordinary_mail_loads_none_of_the_special_readers():
    code = """import sys
from mailtriage.learn.digest import digest, Message
digest(Message("To: a\\n\\nGr\\xfc\\xdfe".encode()))
assert not {"confusable_homoglyphs", "chardetng_py", "icalendar", "asn1crypto"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
