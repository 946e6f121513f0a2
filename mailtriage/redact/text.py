"""Finding personal details in a text, and replacing them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from urllib.parse import unquote

from mailtriage.mail.sites import has_known_ending
from mailtriage.redact import numbers, phrases
from mailtriage.redact.disguises import ESCAPE, has_too_many_layers, undisguised, unescaped
from mailtriage.redact.found import Found, Span, apart, blotted_out, replaced
from mailtriage.redact.owner import Owner, Traces, untagged
from mailtriage.redact.stand_ins import Detail, StandIns

RANDOMNESS = 0.2  # changes of case or to digits for each character: base64 has 0.4, and prose 0.05
CHANGES_IN_A_HOST = 5  # of the same kind, in a subdomain that is a code
SHORT = 300  # characters; such texts recur: hosts, a list's headers, the last hops of delivery

_UNSPACED = r"\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # these end a link or an address
_LETTER = rf"[^\W{_UNSPACED}]"
_IN_LINK = rf"[^\s<>\"\0{_UNSPACED}]"
_HOST = rf"(?:(?:{_LETTER}|[%-]){{1,63}}\.){{1,10}}"
_WRAPPED = rf"{_IN_LINK}*\n(?:> ?)*(?!https?:|www\.)(?={_IN_LINK}*?\w[=&/%]\w)"
_ENDING = rf"(?:(?:{_WRAPPED})*{_IN_LINK}*(?<![.,;:!?)\]']))?"
_LINK = re.compile(
    r"(?:(?<![a-z\d])(?P<scheme>[a-z][a-z0-9+-]{1,15}:[/\\]{2,3})(?:[^\s/?#<>\"\0]{0,200}@)?"
    rf"(?P<host>\[[\w:.]+\]|(?:{_LETTER}|[%.-])*)"
    rf"|(?<![a-z\d@-])(?<![a-z\d]\.)(?P<bare>{_HOST}[a-z]{{2,24}}|\d+(?:\.\d+){{3}})"
    rf"(?=(?::\d{{1,5}})?[/?]\S))(?P<rest>{_ENDING})",
    re.IGNORECASE,
)
_SIGN_OF_LINK = re.compile(
    r":[/\\]{2}|\.(?:[a-z]{2,24}|\d+\.\d+\.\d+)(?::\d{1,5})?[/?]", re.IGNORECASE
)
_IN_USER = rf"(?:{_LETTER}|[.+=%$!#&*~^'-])"
_AT = r"(?:[@\uff20]| ?[\[(]at[\])] ?)"
_ADDRESS = re.compile(
    rf"(?<!{_IN_USER})(\"[^\"\n]{{1,64}}\"|{_IN_USER}++){_AT}"
    rf"({_HOST}(?:{_LETTER}|-)+|localhost|\[[\w.:]+\])(?:\?\w+={_ENDING})?"
)
_SIGN_OF_ADDRESS = re.compile(r"@|\uff20|\[at|\(at")
# As Mailman writes them. A plain word before `at` is more likely prose.
_SPELLED_OUT = re.compile(r"(?<![\w.])([a-z]+[._\d][\w.]*+) at ((?:[a-z\d-]+\.)+[a-z]{2,})")
_SIGN_OF_SPELLING = re.compile(r" at [a-z\d-]+\.[a-z\d-]")
# With `dot` spelled out too, any name will do, unless the talk is of "a dot com".
_IN_WORDS = re.compile(
    r"(?<![\w.-])([\w.-]++(?: dot [\w-]++){0,3}) at (?!(?:an?|the|this|that) )"
    r"([\w-]++(?:(?: dot |\.)[\w-]++){0,3} dot (?:com|org|net|edu|gov|example|[a-z]{2}))\b",
    re.IGNORECASE,
)
_DOT = re.compile(" dot ", re.IGNORECASE)
_MAILTO_QUERY = re.compile(rf"(?<=mailto:){_ADDRESS.pattern}")
_WORDS = re.compile(r"[^\s\0]+")
_CODE = re.compile(r"[A-Za-z\d+/_=-]{16,}")
_CHANGE = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")


class TextRedactor:
    def __init__(self, owner: Owner) -> None:
        self.owner, self.stand_ins = owner, StandIns()
        self._owners_traces = Traces(owner)
        self.names_owner = lru_cache(50_000)(self._names_owner)
        self._search_once = lru_cache(20_000)(self._search)

    def text(self, text: str) -> str:
        plain, found = self._search_once(text) if len(text) < SHORT else self._search(text)
        return replaced(plain, [0, len(plain)], found)[0] if found else plain

    def _search(self, text: str) -> tuple[str, list[Found]]:
        plain = undisguised(text)
        return plain, self._find(plain)

    def pieces(self, texts: Sequence[str]) -> list[str]:
        """Of one text, such as a page's words between its tags. A detail may span several."""
        texts = [*map(undisguised, texts)]
        starts, whole = [0, *accumulate(map(len, texts))], "".join(texts)
        found = []
        if len(texts) > 1:
            found = [f for f in self._find(whole) if starts[bisect_right(starts, f.start)] < f.end]
        # Read apart too, since a word that touches its neighbour would not be known.
        rest = blotted_out(whole, found)
        separate = "\n".join(rest[a:b] for a, b in pairwise(starts))
        shifted = [start + number for number, start in enumerate(starts)]
        for start, end, replace in self._find(separate):
            gaps = (bisect_right(shifted, place) - 1 for place in (start, end - 1))
            found.append(Found(start - next(gaps), end - next(gaps), replace))
        return replaced(whole, starts, found)

    def _names_owner(self, text: str) -> bool:
        return any(self._owners_traces.find(text))

    def link(self, target: str) -> str:
        """For what is known to be one, whatever its form."""
        target = "".join(undisguised(target).split())
        scheme, _, rest = target.partition(":")
        if scheme.lower() == "mailto" and (match := _ADDRESS.match(unquote(rest))):
            return "mailto:" + self.address(f"{match[1]}@{match[2]}")
        if match := _LINK.match(f"https:{target}" if target.startswith("//") else target):
            return self._link(match, match.string[match.start("rest") :])
        return f"#{self.stand_ins.of(Detail.LINK, target)}" if target.strip("#") else target

    def _find(self, text: str) -> list[Found]:
        """What one finder has taken, the later ones do not see."""
        found: list[Found] = []
        finders = self._links, self._mailtos, self._escaped, self._addresses, self._spelled_out
        for finder in (*finders, self._in_words, self._codes, self._traces):
            if more := list(finder(text)):
                text, found = blotted_out(text, more), found + more
        for detail, spans_in in _SPAN_FINDERS.items():
            if spans := sorted(spans_in(text), key=_longest_first):
                more = apart([self._found_span(detail, span) for span in spans])
                text, found = blotted_out(text, more), found + more
        return found

    def _links(self, text: str) -> Iterator[Found]:
        for match in _matches(_LINK, _SIGN_OF_LINK, text):
            if match["scheme"] or _is_host(match["bare"]):
                yield Found(*match.span(), partial(self._link, match, match["rest"]))

    def _escaped(self, text: str) -> Iterator[Found]:
        """Words in URL encoding or the like, if they hide a detail."""
        for match in _WORDS.finditer(text) if ESCAPE.search(text) else ():
            word = match[0]
            if not ESCAPE.search(word) or len(plain := unescaped(word)) >= len(word):
                continue
            if has_too_many_layers(plain):
                yield Found(*match.span(), partial(self.stand_ins.of, Detail.CODE, word))
            elif self._find(plain):
                yield Found(*match.span(), partial(self.text, plain))

    def _mailtos(self, text: str) -> Iterator[Found]:
        return map(self._found_address, _MAILTO_QUERY.finditer(text) if "mailto:" in text else ())

    def _addresses(self, text: str) -> Iterator[Found]:
        return map(self._found_address, _matches(_ADDRESS, _SIGN_OF_ADDRESS, text))

    def _spelled_out(self, text: str) -> Iterator[Found]:
        return map(self._found_address, _matches(_SPELLED_OUT, _SIGN_OF_SPELLING, text))

    def _in_words(self, text: str) -> Iterator[Found]:
        for match in _matches(_IN_WORDS, _DOT, text):
            address = _DOT.sub(".", f"{match[1]}@{match[2]}")
            yield Found(*match.span(), partial(self.address, address))

    def _found_address(self, match: re.Match[str]) -> Found:
        return Found(*match.span(), partial(self.address, f"{match[1]}@{match[2]}"))

    def _codes(self, text: str) -> Iterator[Found]:
        """Only their sender knows what they stand for, and often it is the reader."""
        for match in _CODE.finditer(text):
            if len(_CHANGE.findall(match[0])) >= RANDOMNESS * len(match[0]):
                yield Found(*match.span(), partial(self.stand_ins.of, Detail.CODE, match[0]))

    def _traces(self, text: str) -> Iterator[Found]:
        for match in self._owners_traces.find(text):
            yield Found(*match.span(), partial(self.owners_stand_in, match[0]))

    def _found_span(self, detail: Detail, span: Span) -> Found:
        return Found(*span[:2], partial(self.stand_ins.of, detail, span[2]))

    def owners_stand_in(self, trace: str) -> str:
        return self.stand_ins.of(Detail.OWNER, "".join(trace.casefold().split()))

    def _link(self, match: re.Match[str], rest: str) -> str:
        host = self._host(match["host"] or match["bare"] or "")
        path = f"/{self.stand_ins.of(Detail.LINK, rest)}" if rest.strip("/") else rest
        return f"{match['scheme'] or ''}{host}{path}"

    def address(self, address: str) -> str:
        """Another's keeps its domain. A message id is treated as one too."""
        if self.owner.has(address):
            return f"{self.owners_stand_in(untagged(address))}@example.invalid"
        user, _, domain = address.lower().rpartition("@")
        host = (self._host(domain) if user else "") or "invalid"
        return f"{self.stand_ins.of(Detail.ADDRESS, address.lower())}@{host}"

    def _host(self, host: str) -> str:
        labels = re.split(r"[^\w.:\[\]-]", unquote(host))[0].split(".")
        for place, label in enumerate(labels[:-2]):
            if len(_CHANGE.findall(label)) >= CHANGES_IN_A_HOST and ":" not in label:
                labels[place] = self.stand_ins.of(Detail.CODE, label)
        return self.text(".".join(labels))


_SPAN_FINDERS = {
    Detail.IP: numbers.ip_addresses,
    Detail.CARD: numbers.card_numbers,
    Detail.PHONE: numbers.phone_numbers,
    Detail.STREET: phrases.street_addresses,
    Detail.CODE: phrases.secrets,
}


def _matches(pattern: re.Pattern[str], sign: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """A quicker `finditer`. Every match must have the sign on its first line."""
    done = 0
    while signed := sign.search(text, done):
        line_start = text.rfind("\n", done, signed.start()) + 1
        if not (match := pattern.search(text, max(done, line_start))):
            return
        yield match
        done = match.end()


def _is_host(name: str) -> bool:
    """And not a product such as Node.js or ASP.NET."""
    ending = name.rpartition(".")[2]
    if name.lower().startswith("www.") or ending.isdigit() or ending == "example":
        return True
    return ending.islower() and has_known_ending(name.lower())


def _longest_first(span: Span) -> tuple[int, int]:
    return span[0], -span[1]
