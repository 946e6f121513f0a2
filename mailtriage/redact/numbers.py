"""Phone numbers, card numbers and IP addresses in a text. A pattern proposes, a library decides."""

import ipaddress
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import phonenumbers
from stdnum import luhn

from mailtriage.redact.found import Span

LONGEST_PHONE = 24  # characters
# A number with no country code is read as each of these would. They cover the world's lengths.
_REGIONS = ("US", "GB", "DE", "FR", "IT", "ES", "NL", "JP", "IN", "BR", "AU", "CN")
_SIGNS = r" \xa0\u2009\u202f()./\u2010-\u2015\uff0d-"
# These start with a digit, as a pattern that does so is found several times as fast.
_DIGITS = re.compile(rf"\d(?:[{_SIGNS}]{{0,3}}\d){{6,40}}")
# The same, across lines and the cells of a table.
_WRAPPED = re.compile(rf"\d(?:[\s>{_SIGNS}]{{0,16}}\d){{8,40}}")
_THIN = str.maketrans("\u2009\u202f", "  ")
_GROUP = re.compile(r"\d+")
_DATE = re.compile(r"(?:(?:19|20)\d\d([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2(?:19|20)\d\d)(?!\d)")
_NO_PHONE = re.compile(
    r"""(?:19|20)\d\d\ ?[-\u2013]\ ?(?:19|20)\d\d   # years
      | ^\d\d?\.\d\d\ ?[-\u2013]\ ?\d\d?\.\d\d$      # hours
      | ^(?:[1-9]\d?(?:\.\d{3})+|\d\d?\.\d+)$        # amounts
    """,
    re.VERBOSE,
)
_IP_4 = re.compile(r"\d(?<!\d\d)\d{0,2}([.-])\d{1,3}\1\d{1,3}\1\d{1,3}(?!\d)")
_SIGN_OF_IP_6 = re.compile(r":(?:[\da-f]{1,4}:){5}|::", re.I)  # a time has neither
_IP_6 = re.compile(
    r"(?<![^\W_])(?:[\da-f]{0,4}:){2,7}(?:\d{1,3}(?:\.\d{1,3}){3}|[\da-f]{1,4})(?!\w)", re.I
)


def ip_addresses(text: str) -> Iterator[Span]:
    """Also with dashes, as in the names that providers give their customers' lines."""
    for match in _IP_4.finditer(text):
        if value := _ip(".".join(str(int(part)) for part in match[0].split(match[1]))):
            yield (*match.span(), value)
    for match in _IP_6.finditer(text) if _SIGN_OF_IP_6.search(text) else ():
        if len(match[0]) > 6 and (value := _ip(match[0]) or _ip(match[0].removeprefix(":"))):
            yield (*match.span(), value)


def card_numbers(text: str) -> Iterator[Span]:
    for run in _WRAPPED.finditer(text):
        if len(run[0]) < 13:
            continue
        groups, done = list(_GROUP.finditer(text, *run.span())), 0
        for first, end in combinations(range(len(groups) + 1), 2):
            digits = "".join(group[0] for group in groups[first:end])
            is_grouped = all(len(group[0]) >= 3 for group in groups[first:end])
            if 13 <= len(digits) <= 19 and is_grouped and first >= done and luhn.is_valid(digits):
                yield groups[first].start(), groups[end - 1].end(), digits
                done = end


def phone_numbers(text: str) -> Iterator[Span]:
    for at, run in _runs(_WRAPPED, text) if "\n" in text or "\t" in text else ():
        joined = " ".join(run.replace(">", " ").split())
        if joined != run and len(joined) < LONGEST_PHONE:
            for start, end, value in _phones_in(joined):
                if (start, end) == (0, len(joined)):
                    yield at, at + len(run), value
    for at, run in _runs(_DIGITS, text):
        for start, end, value in _phones_in(run.translate(_THIN)):
            yield at + start, at + end, value


def _runs(digits: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    """Where each starts, and its text, with the `+` or `(` before it."""
    for match in digits.finditer(text):
        before = text[max(match.start() - 2, 0) : match.start()]
        start = match.start() - len(before) + len(before.rstrip("+("))
        yield start, text[start : match.end()]


@lru_cache(10_000)
def _ip(text: str) -> str:
    try:
        return str(ipaddress.ip_address(text))
    except ValueError:
        return ""


@lru_cache(100_000)
def _phones_in(run: str) -> list[Span]:
    run = _NO_PHONE.sub(_blank, _DATE.sub(_blank, run)) if run[0] != "+" else run
    found: list[Span] = []
    # In the first reading a number need only have a possible length, as made-up ones do.
    readings = [("US", phonenumbers.Leniency.POSSIBLE)]
    readings += [(region, phonenumbers.Leniency.VALID) for region in _REGIONS]
    for region, leniency in readings:
        if sum(map(str.isdigit, run)) < 7:
            break
        for match in list(phonenumbers.PhoneNumberMatcher(run, region, leniency)):
            is_whole = not any(map(str.isdigit, run[: match.start] + run[match.end :]))
            if is_whole or leniency != phonenumbers.Leniency.POSSIBLE:
                found.append((match.start, match.end, str(match.number.national_number)))
                run = run[: match.start] + "#" * (match.end - match.start) + run[match.end :]
    is_written_as_one = run.lstrip("(")[0] in "+0０" or any(sign in run for sign in "()")
    if not found and is_written_as_one and sum(map(str.isdigit, run)) >= 9:  # of some other country
        return [(0, len(run), "".join(_GROUP.findall(run)))]
    return found


def _blank(match: re.Match[str]) -> str:
    return "#" * len(match[0])
