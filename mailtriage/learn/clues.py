"""Why the filter thinks what it does: its real weights, shared out among things a person knows."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mailtriage.learn.digest import HIDING, digest, head_lines
from mailtriage.learn.features import BODY, HEAD, LENGTHS, SHAPE, Floats, block_products
from mailtriage.learn.grams import gram_hashes
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.shape import shape_hashes
from mailtriage.mail.authentication import results
from mailtriage.mail.links import host_of
from mailtriage.mail.message import Message
from mailtriage.mail.sites import has_known_ending, site_of

PUNCTUATION = ".,;:!?\"'()<>[]*“”‘’"
PHRASE_WORDS = 3
PHRASE_CHARACTERS = 32
WORDING, LAYOUT = "its wording", "its layout"

_WORD = re.compile(rb"[^ ]+ ?")
_PLAIN_WORD = re.compile(r"[$€£]?\d[\d.,]{0,7}%?|(?:[^\W\d_]|[^\x00-\x7f]|\b['’-]\b)+")
_HOST = re.compile(rb"(?<![\w@.-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,20}(?![\w.@=-])")
_EVERYDAY = frozenset(
    """about after all also and any are been before but can could did does don't each for from had
    has have her here him his how i'm into it's its just may more most not one only other our out
    over said she should some such than that the their them then there these they this those very
    was were what when where which who why will with would you your
    das dem den der die ein eine für ist mit nicht sie und von
    avec dans des est les pas pour que qui sur une vous con del las los para por una""".split()
)
_TOPICS = {  # the headers that speak of each
    "sender": b"from reply-to return-path sender organization x-sender dkim-signature",
    "recipients": b"to cc",
    "list": b"list-id list-unsubscribe list-post precedence errors-to",
    "thread": b"in-reply-to references thread-index",
    "program": b"x-mailer user-agent x-mimeole message-id",
    "route": b"received x-originating-ip",
    "checks": b"authentication-results",
}
_TOPIC_OF = {header: topic for topic, headers in _TOPICS.items() for header in headers.split()}


class Clue(NamedTuple):
    text: str
    push: float  # toward spam if positive


class Clues(NamedTuple):
    """The strongest first."""

    topics: list[Clue]  # with the bias, their pushes add up to the margin
    phrases: list[Clue]  # the telling parts of its wording


def clues(filter: LinearFilter, message: Message) -> Clues:
    seen, names = digest(message), _topic_names(message)
    pushes: dict[str, float] = defaultdict(float)
    by_byte, start = _byte_pushes(filter.weights[HEAD], seen.head.ljust(4)), 0
    for header, line in head_lines(message):
        end = start + sum(len(word) + 1 for word in line.split())
        topic = "its hidden text" if header == HIDING else names.get(_TOPIC_OF.get(header), LAYOUT)
        pushes[topic] += float(by_byte[start:end].sum())
        start = end
    (layout,) = block_products(filter.weights[SHAPE], shape_hashes([seen.shape]))
    pushes[LAYOUT] += LENGTHS[SHAPE] * float(layout) + float(by_byte[start:].sum())
    by_byte = _byte_pushes(filter.weights[BODY], seen.body.ljust(4))
    pushes[WORDING] = float(by_byte.sum())
    words = [
        Clue(word[0].decode(errors="ignore").strip(), float(by_byte[slice(*word.span())].sum()))
        for word in _WORD.finditer(seen.body)
    ]
    return Clues(sorted(map(Clue._make, pushes.items()), key=_weakness), _telling_phrases(words))


def _weakness(clue: Clue) -> float:
    return -abs(clue.push)


def _topic_names(message: Message) -> dict[str | None, str]:
    headers, sender = message.headers, message.sent_by
    program = (headers.text(b"x-mailer") or headers.text(b"user-agent"))[:PHRASE_CHARACTERS]
    checks = {r.method.decode().upper(): r.outcome.decode() for r in reversed(results(headers))}
    route = _first_site(message)
    return {
        "sender": f"the sender {sender.address}" if sender.address else "its sender",
        "recipients": "whom it is addressed to",
        "list": f"the list {sender.list_id}" if sender.list_id else "being bulk mail",
        "thread": "being a reply",
        "program": f"being written with {program}" if program else "the program that sent it",
        "route": f"its route through {route}" if route else "its route",
        "checks": ", ".join(f"{method} {checks[method]}" for method in sorted(checks)),
    }


def _first_site(message: Message) -> str:
    """The earliest server on its way that has a public name."""
    for hop in reversed(message.headers.fields.get(b"received", [])[-10:]):
        for host in _HOST.findall(hop[:300].lower().partition(b" with ")[0]):
            if has_known_ending(host.decode()):
                return site_of(host.decode())
    return ""


def _telling_phrases(words: list[Clue]) -> list[Clue]:
    """No two share a word."""
    found, used = [], set[str]()
    for phrase in sorted(_phrases(words), key=_weakness):
        parts = set(filter(_is_telling, phrase.text.split()))
        if used.isdisjoint(parts):
            found.append(phrase)
            used |= parts
    return found


def _phrases(words: list[Clue]) -> Iterator[Clue]:
    """Runs within a clause that begin and end with a telling word. A link stands for its site."""
    for start, first in enumerate(words):
        link = first.text.strip(PUNCTUATION)
        if link.startswith(("http://", "https://")) and (host := host_of(link)):
            yield Clue(site_of(host), first.push)
        run: list[str] = []
        push = 0.0
        for text, more in words[start : start + PHRASE_WORDS]:
            word = text.strip(PUNCTUATION)
            if not _PLAIN_WORD.fullmatch(word):
                break
            run, push = [*run, word], push + more
            if _is_telling(run[0]) and _is_telling(word) and any(map(str.isalpha, "".join(run))):
                yield Clue(" ".join(run)[:PHRASE_CHARACTERS], push)
            if not text.endswith(word):
                break


def _is_telling(word: str) -> bool:
    return len(word.encode()) > 2 and word not in _EVERYDAY and any(map(str.isalnum, word))


def _byte_pushes(weights: Floats, text: bytes) -> Floats:
    """A 4-gram counts once, so its weight is split among its occurrences and their bytes."""
    hashes = gram_hashes(text)
    distinct, places, repeats = np.unique(hashes, return_inverse=True, return_counts=True)
    shares = weights[hashes] / repeats[places] / np.sqrt(len(distinct))
    return np.convolve(shares, np.full(4, 0.25)).astype(np.float32)
