"""Turns a template into words.

{a|b}    one of the options; may nest
{3..9}   a number in that range
####     that many digits
$name    a line from that pool, the same one all through a thread
$name2   a different line from the same pool
"""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from sample_data.dice import Dice

OPTIONS = r"(?:[^{}]|\{\d+\.\.\d+\})*"  # may hold a range, but no inner choice
CHOICE = re.compile(rf"\{{({OPTIONS}\|{OPTIONS})\}}")
RANGE = re.compile(r"\{(\d+)\.\.(\d+)\}")
DIGITS = re.compile(r"#{2,}")
SLOT = re.compile(r"\$([a-z_]+)\d?")


def choose(template: str, dice: Dice) -> str:
    """Settle the `{a|b}` choices and leave the rest open, as a campaign's copies need."""
    while CHOICE.search(template):
        template = CHOICE.sub(lambda match: dice.deal(match[1].split("|")), template)
    return template


class Wording:
    """Fills the templates of one thread, and remembers what each slot stood for."""

    def __init__(self, pools: Mapping[str, Sequence[str]], dice: Dice, start: datetime) -> None:
        self._pools = pools
        self._dice = dice
        self.soon = start + timedelta(days=dice.between(2, 6))
        while self.soon.weekday() > 4:
            self.soon += timedelta(days=1)
        self._slots = {"$today": _day(start), "$soon": _day(self.soon)}

    def fill(self, template: str) -> str:
        dice = self._dice
        text = RANGE.sub(lambda match: str(dice.between(int(match[1]), int(match[2]))), template)
        text = SLOT.sub(self._slot, choose(text, dice))
        # Digits come last, or "$last##" would name a different slot.
        return DIGITS.sub(lambda match: dice.token(len(match[0]), "0123456789"), text)

    def _slot(self, match: re.Match[str]) -> str:
        if match[0] not in self._slots:
            pool = self._pools[match[1]]
            line = self._dice.deal(pool)
            # A reshuffle can deal the same line twice, and nobody should reply to themselves.
            while len(pool) > 3 and line in self._slots.values():
                line = self._dice.deal(pool)
            self._slots[match[0]] = self.fill(line)
        return self._slots[match[0]]


def _day(moment: datetime) -> str:
    weekday, month, day = moment.ctime().split()[:3]  # unlike strftime, ctime ignores the locale
    return f"{weekday} {day} {month}"
