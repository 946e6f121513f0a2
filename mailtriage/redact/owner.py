"""Whose mail it is: their addresses and names, and every way in which those get written."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mailtriage.mail.headers import Headers, header_text, names_and_addresses
from mailtriage.mail.roles import fold, unaccented
from mailtriage.mail.sites import is_shared, site_of

RARE = 0.01  # of the messages; a rarer address of delivery is a list's, or forged
USUAL = 0.2  # of the messages that come through no list
FEW_DIRECT = 0.1  # of the messages; so few of those may all be to someone else
MOST_NAMES = 50
VALUE_READ = 20_000  # bytes of an address header
LONG = 7  # characters; a shorter word is replaced only where it stands alone

_DELIVERED_TO = (b"delivered-to", b"x-original-to", b"envelope-to", b"x-delivered-to")
_BY_A_LIST = {b"list-post", b"x-beenthere"}  # not List-Id, which newsletters to the owner have too
_NO_NAMES = frozenset(
    """admin and client contact customer dear email for friend friends hello home info list mail me
    member mr mrs ms net office org com our owner post recipient recipients sales subscriber support
    supporter team the undisclosed user valued webmaster you your""".split()
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_SMALL = "a-z\u00df-\u024f\u03ac-\u03ce\u0430-\u045f"
_LETTER = f"[{_SMALL}]"  # of either case, in the patterns that it is for
_ALSO_WORDS = frozenset(
    """art bill black brown chase dawn faith frank grace grant green hill hope jack joy king long
    mark max may page pat price ray rich rob rose sue white will wood young""".split()
)
_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "ø": "oe", "å": "aa"})
_GMAIL = ("gmail.com", "googlemail.com")


@dataclass(frozen=True)
class Owner:
    addresses: tuple[str, ...]  # in lower case, without a `+tag`
    names: tuple[str, ...]  # whole, and their words

    @property
    def domains(self) -> list[str]:
        """Those that are theirs or their employer's, and not a provider's."""
        sites = dict.fromkeys(map(site_of, self.addresses))
        return [site for site in sites if "." in site and not is_shared(site)]

    def has(self, address: str) -> bool:
        return _as_gmail_reads(untagged(address)) in self._inboxes

    @cached_property
    def _inboxes(self) -> set[str]:
        return {*map(_as_gmail_reads, self.addresses)}


class Traces:
    """The owner's names, and all forms of their addresses but the plain one."""

    def __init__(self, owner: Owner) -> None:
        users = [address.partition("@")[0] for address in owner.addresses]
        users = [user for user in users if len(user) > 2 and user not in _NO_NAMES]
        names = [spelling for name in owner.names for spelling in _spellings(name)]
        brands = [name for domain in owner.domains if len(name := domain.split(".")[0]) > LONG]
        words = sorted(
            {*names, *users, *owner.domains, *brands}, key=lambda word: (-len(word), word)
        )
        long = [value for value in (*owner.addresses, *words) if len(value) >= LONG]
        # As in a bounce address, where `=` stands for the `@`.
        joined = [a.replace("@", sign) for a in owner.addresses for sign in ("=", " at ", "_at_")]
        encoded = sorted({form for value in long for form in _encoded(value)})
        self._forms = {form: re.escape(form) for form in joined}
        self._forms |= {word: _spelled(word) for word in words}
        self._forms |= {form: re.escape(form) for form in encoded}
        self._squeezed = [(form, _squeezed(form)) for form in self._forms]

    def find(self, text: str) -> Iterator[re.Match[str]]:
        """Only the forms that may be there go in the pattern, as one with all is very slow."""
        squeezed = _squeezed(text)
        likely = [self._forms[form] for form, letters in self._squeezed if letters in squeezed]
        return re.finditer("|".join(likely), text, re.IGNORECASE) if likely else iter(())


def _squeezed(text: str) -> str:
    """Without all that may differ between two ways of writing a form."""
    letters = "".join(fold(text).split()).encode(errors="replace")
    return letters.translate(None, b"._+-").decode()


def untagged(address: str) -> str:
    user, _, domain = address.lower().rpartition("@")
    return f"{user.partition('+')[0]}@{domain}"


def people_in(value: bytes) -> list[tuple[str, str]]:
    """The name and the address of each."""
    decoded = (map(header_text, pair) for pair in names_and_addresses(value[:VALUE_READ]))
    return [(name, address) for name, address in decoded if "@" in address]


def find_owner(received: Iterable[Headers], sent: Iterable[Headers], given: Sequence[str]) -> Owner:
    """`given` are names and addresses that the person states."""
    delivered: Counter[str] = Counter()
    written_to: Counter[str] = Counter()
    names: dict[str, Counter[str]] = defaultdict(Counter)
    total = direct = 0
    for headers in received:
        is_direct = _BY_A_LIST.isdisjoint(headers.fields)
        total, direct = total + 1, direct + is_direct
        stamped = (people_in(headers.raw(field)) for field in _DELIVERED_TO)
        delivered.update({untagged(address) for people in stamped for _, address in people})
        for field in (b"to", b"cc"):
            for name, address in people_in(headers.raw(field)):
                written_to[untagged(address)] += is_direct
                names[untagged(address)][name] += 1
    senders = [person for headers in sent for person in people_in(headers.raw(b"from"))]
    addresses = [untagged(value) for value in (*given, *(a for _, a in senders)) if "@" in value]
    addresses += [address for address, count in delivered.most_common() if count >= RARE * total]
    usual = [a for a, count in written_to.most_common(5) if count and count >= USUAL * direct]
    if not addresses and (not usual or direct < FEW_DIRECT * total):
        # Replacing a list's name by mistake is better than leaving the owner's.
        in_any_mail = Counter({address: called.total() for address, called in names.items()})
        usual += [a for counts in (+written_to, in_any_mail) for a, _ in counts.most_common(1)]
    addresses = [*dict.fromkeys([*addresses, *usual])]
    stated = [value for value in (*given, *(name for name, _ in senders)) if "@" not in value]
    called = sum((names[address] for address in addresses), Counter[str]())
    found = _names(stated, called, addresses)
    whole = {name for name in found if " " in name and (name in stated or called[name] > 1)}
    addresses += [a for a in names if a not in addresses and not whole.isdisjoint(names[a])][:10]
    return Owner(tuple(addresses), tuple(found))


def _names(stated: Sequence[str], called: Counter[str], addresses: Sequence[str]) -> list[str]:
    """Spam calls its reader anything, so a word must be common, or show in an address."""
    called = Counter({name: count for name, count in called.items() if name and "@" not in name})
    users = " ".join(address.partition("@")[0] for address in addresses)
    whole = [*stated, *(name for name, _ in called.most_common(MOST_NAMES))]
    words = [word for name in stated for word in _WORD.findall(name)]
    words += [word for word in _WORD.findall(users) if len(word) > 3]
    for name, count in called.most_common(MOST_NAMES):
        is_common = count >= called.total() / 10
        words += [word for word in _WORD.findall(name) if is_common or word.lower() in users]
    several = [name for name in whole if len(name.split()) > 1]
    found = {name.casefold(): name for name in reversed([*stated, *several, *words])}
    return sorted(name for name in found.values() if name.strip() and not _is_no_name(name))


def _is_no_name(name: str) -> bool:
    words = _WORD.findall(name.lower())
    return bool(words) and _NO_NAMES.issuperset(words)


def _spelled(word: str) -> str:
    """Its dots and spaces may differ, and a line may break inside a long one."""
    is_spaced_script = any(letter.lower() != letter.upper() for letter in word)
    if len(word) < LONG and is_spaced_script:
        letters = r"\.?".join(map(re.escape, word.replace(".", "")))
        start = f"(?:(?<!{_LETTER})|(?-i:(?<![{_SMALL}])(?=.[{_SMALL}])(?![{_SMALL}])))"  # JSmith
        capital = f"(?-i:(?![{_SMALL}]))" if word.lower() in _ALSO_WORDS else ""
        if len(word) <= 3:
            return f"(?<!{_LETTER}){capital}{letters}(?!{_LETTER})"
        return f"{start}{capital}{letters}(?=s?(?!{_LETTER}))"
    gap = r"\.?\n?" if is_spaced_script else r"\s?"
    pieces = (gap.join(map(re.escape, piece)) for piece in re.split(r"[\s.]+", word) if piece)
    return r"[\s._+-]{0,3}".join(pieces)


def _encoded(value: str) -> Iterator[str]:
    """In hexadecimal, and in base64 at each of its three alignments."""
    yield value.encode().hex()
    for data in {value.encode(), value.lower().encode()}:
        for start in range(3):
            whole = data[start : start + (len(data) - start) // 3 * 3]
            if len(whole) >= 6:
                yield base64.b64encode(whole).decode()


def _spellings(name: str) -> set[str]:
    """With UTF-8 misread as Latin-1, and a Chinese or Korean name without its surname."""
    found = {name, unaccented(name), name.translate(_WRITTEN_OUT)}
    if name.lower() != name.upper():
        return found | {name.encode().decode("latin-1")}
    return found | {name[1:]} if len(name) == 3 and name.isalpha() else found


def _as_gmail_reads(address: str) -> str:
    user, _, domain = address.rpartition("@")
    return f"{user.replace('.', '')}@{_GMAIL[0]}" if domain in _GMAIL else address
