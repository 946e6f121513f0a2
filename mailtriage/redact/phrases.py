"""Details that only the words around them give away: street addresses, short codes, passwords."""

import re
from collections.abc import Iterator

from mailtriage.redact.found import Span


def _one_of(words: str) -> str:
    """Capitalised or in capitals. In small letters, most of these are prose."""
    return "(?:{})".format("|".join([*words.split(), *words.upper().split()]))


_SPACE = r"[ \xa0]{1,2}"
_BREAK = r"(?:\.?,\s{0,30}|\.?\s{1,30})"  # between the lines of an address
_NAME = r"[A-Z][A-Za-z'’-]{0,20}+\.?"
_STREET = _one_of(
    """Avenue Ave Boulevard Blvd Circle Close Court Crescent Ct Drive Dr Gardens Highway Hwy Lane Ln
    Parkway Pkwy Place Plaza Road Rd Square Street St Terrace Way"""
)
# As in a heading, a time, a hard drive or the Wall Street Journal.
_NO_STREET = rf"(?!{_one_of('A And By For In Of On The To AM PM GB MB Hard Wall')}\b)"
_FLAT = rf"(?:{_one_of('Apartment Apt Floor Flat Ste Suite Unit')}\.? ?#?|# ?)\d{{1,5}}[A-Z]?\b"
_POSTCODE = r"(?:\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"
_TOWN = rf"(?:{_BREAK}{_NAME}){{1,5}}?{_BREAK}{_POSTCODE}"
_AFTER_STREET = rf"(?:\.?,?{_SPACE}[NS][EW]\b)?(?:{_BREAK}{_FLAT})?(?:{_TOWN})?"
_EUROPEAN_TOWN = rf"(?:{_BREAK}\d{{4,5}} [A-ZÄÖÜÉ][\w-]+)?"
# 12 Mill Lane, or 12 rue du Moulin.
_NUMBER_FIRST = re.compile(
    rf"[1-9](?<![\w.,:/$£€%]\d)\d{{0,4}}[A-Da-d]?,?{_SPACE}(?:"
    rf"(?:{_NO_STREET}(?:{_NAME}|\d{{1,3}}(?i:st|nd|rd|th)){_SPACE}){{1,4}}{_STREET}\b{_AFTER_STREET}"
    r"|(?:[Rr]ue|avenue|boulevard|allée|chemin|impasse|quai) (?:de la |de l'|des? |du |d')?"
    rf"[A-ZÉ][\w-]+(?: [A-ZÉ][\w-]+)?{_EUROPEAN_TOWN})"
)
_STREET_ENDING = r"(?:tra(?:ß|ss)e|tr\.|traat|weg|gasse|allee|platz|laan|gatan|vej) ?\d"
_SIGN_OF_NUMBER_LAST = re.compile(_STREET_ENDING)
# Mühlenweg 12, or Bremer Straße 12.
_NUMBER_LAST = re.compile(
    rf"\b[A-ZÄÖÜ](?:[\w-]{{2,30}}?| ?[\w-]{{2,30}} S)"
    rf"{_STREET_ENDING}\d{{0,3}}[a-z]?\b{_EUROPEAN_TOWN}"
)
_BOX = re.compile(rf"P\.? ?O\.? ?(?:Box|BOX) \d{{1,6}}\b(?:{_TOWN})?")

_KIND_OF_CODE = (
    r"(?:(?:verification|security|confirmation|authentication|activation|access|login|log-in"
    r"|sign-in|one-time|single-use|reset|recovery) code|passcode|one-time password|(?-i:PIN|OTP))"
)
# Not a price, a year, or a part of a date.
_CODE = r"(?<![\w$#/.:])(?!(?:19|20)\d\d\b)(?P<secret>\d{3}[ -]\d{3}|\d{4,8})(?!\w|[.,:/-]\d)"
_SIGNS_OF_SECRET = ("code", "pin", "otp", "password")
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # A few words may come between: "Use this code to sign in: 123456".
        rf"\b(?:{_KIND_OF_CODE}|(?:your|this|following) code)\b[:.]?"
        rf"(?:\s*+[^\s\d]){{0,60}}?\s*+{_CODE}",
        rf"{_CODE} is your (?:\w+ ){{0,3}}(?:code|{_KIND_OF_CODE})\b",
        # It ends its line, unlike a word of prose. On a line of its own, it must have a digit too.
        r"\bpass(?:word|code)(?: is)? ?:(?:[ \t\xa0]*+|\s*+(?=\S{0,40}\d))"
        r"(?P<secret>[^\s\0]{4,40})(?=[ \t]*(?:\n|\Z))",
    )
]


def street_addresses(text: str) -> Iterator[Span]:
    """With the flat, the town and the postcode, if those follow."""
    patterns = [_NUMBER_FIRST, _BOX]
    if _SIGN_OF_NUMBER_LAST.search(text):
        patterns.append(_NUMBER_LAST)
    for pattern in patterns:
        for match in pattern.finditer(text):
            yield (*match.span(), " ".join(re.findall(r"\w+", match[0].casefold())))


def secrets(text: str) -> Iterator[Span]:
    """One-time codes, PINs and passwords that the text calls so."""
    lowered = text.lower()
    if any(sign in lowered for sign in _SIGNS_OF_SECRET):
        for pattern in _SECRETS:
            for match in pattern.finditer(text):
                yield (*match.span("secret"), match["secret"])
