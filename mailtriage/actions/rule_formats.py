"""The rules for a mail server: as a Sieve script, or as Gmail's filters."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mailtriage.index.database import Index
from mailtriage.mail.arrival import iso_time
from mailtriage.mail.sender import LIST, Sender, is_address, is_list, specificity
from mailtriage.store.rules import Action, Rule, Rules

MOST_TERMS = 20  # in a Gmail filter; one that is too long fails without a word

_DMARC = 'header :contains "authentication-results" "dmarc=%s"'
_PLAIN_IN_GMAIL = re.compile(r"\w[\w.@=%+'-]*")


class Exported(NamedTuple):
    text: str
    notes: list[str]


def as_sieve(rules: Rules, junk: str, index: Index) -> Exported:
    """Only the first rule that matches acts.

    Sieve cannot tell the receiver's DMARC result from a relay's. So mail that has both a pass and a
    failure is not kept by its rule, and not junked by a wider one either.
    """
    lines = [
        "# Rules from mailtriage, the most specific first.",
        'require ["fileinto", "mailbox"];',
    ]
    for number, rule in enumerate(_most_specific_first(rules)):
        test = _sieve_test(rule.sender)
        action = f"fileinto :create {_quoted(rule.folder or junk)}; stop;"
        if rule.action is not Action.SPAM:
            may_be_real = f"anyof(not {_DMARC % 'fail'},\n              {_DMARC % 'pass'})"
            test = f"allof({test},\n        {may_be_real})"
            action = f"if not {_DMARC % 'fail'} {{ {action if rule.folder else 'keep; stop;'} }}"
        lines += ["", f"{'elsif' if number else 'if'} {test} {{", f"    {action}", "}"]
    return Exported("\n".join(lines) + "\n", [])


def _sieve_test(name: str) -> str:
    if is_list(name):
        id = name.removeprefix(LIST)
        in_brackets = f'header :contains "list-id" {_quoted(f"<{id}>")}'
        return f'anyof({in_brackets}, header :is "list-id" {_quoted(id)})'
    if is_address(name):
        return f'address :all :is "from" {_quoted(name)}'
    # A domain holds no wildcard of its own.
    return f'address :domain :matches "from" [{_quoted(name)}, {_quoted(f"*.{name}")}]'


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))


def as_gmail(rules: Rules, junk: str, index: Index) -> Exported:
    """Gmail applies every filter that matches, so each leaves out the rules that beat it."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    feed.set("xmlns:apps", "http://schemas.google.com/apps/2006")
    SubElement(feed, "title").text = "Mail Filters"
    SubElement(feed, "id").text = "tag:mail.google.com,2008:filters:"
    SubElement(feed, "updated").text = iso_time(int(time.time()))
    notes, exceptions = [], _exceptions(rules, index)
    for rule in _most_specific_first(rules):
        others = sorted(exceptions[rule.sender])
        if any('"' in name or "*" in name for name in (rule.sender, *others)):
            notes.append(f"Left out {rule.sender}: Gmail cannot quote it, or an exception to it.")
        elif len(others) >= MOST_TERMS:
            notes.append(f"Left out {rule.sender}: it has too many exceptions for a Gmail filter.")
        else:
            entry = SubElement(feed, "entry")
            SubElement(entry, "category", term="filter")
            SubElement(entry, "title").text = "Mail Filter"
            SubElement(entry, "content")
            for name, value in _properties(rule, others, junk):
                SubElement(entry, "apps:property", name=name, value=value)
    actions = {rule.action for rule in rules.in_force.values()}
    if Action.SPAM in actions:
        notes.append(f"A filter cannot send mail to Spam. Junked senders get the label {junk}.")
    if Action.HAM in actions:
        notes.append("A filter cannot test DMARC. Gmail also keeps forgeries of kept senders.")
    indent(feed)
    return Exported(tostring(feed, "utf-8", xml_declaration=True).decode() + "\n", notes)


def _properties(rule: Rule, others: list[str], junk: str) -> Iterator[tuple[str, str]]:
    words = [f"-{_gmail_term(name)}" for name in others]
    if is_list(rule.sender):
        words.insert(0, _gmail_term(rule.sender))
    else:
        yield "from", _gmail_word(rule.sender)
    if words:
        yield "hasTheWord", " ".join(words)
    if rule.action is Action.HAM:
        yield "shouldNeverSpam", "true"
    else:
        yield from (("shouldArchive", "true"), ("label", rule.folder or junk))


def _gmail_term(name: str) -> str:
    if is_list(name):
        return f"list:{_gmail_word(name.removeprefix(LIST))}"
    return f"from:{_gmail_word(name)}"


def _gmail_word(text: str) -> str:
    return text if _PLAIN_IN_GMAIL.fullmatch(text) else f'"{text}"'


def _exceptions(rules: Rules, index: Index) -> dict[str, set[str]]:
    """For each rule, those that beat it and do something else.

    Who writes to which list is known only from the mail that has been read.
    """
    in_force, found = rules.in_force, defaultdict(set)
    met = [sender for sender, _ in index.senders_like(in_force, range(index.last_row() + 1))]
    named = [Sender(n if is_address(n) else f"@{n}") for n in in_force if not is_list(n)]
    for sender in (*met, *named):
        matching = [in_force[name] for name in sender.names() if name in in_force]
        for rule in matching:
            if rule.doing != matching[0].doing:
                found[rule.sender].add(matching[0].sender)
    return found


def _most_specific_first(rules: Rules) -> list[Rule]:
    return sorted(
        sorted(rules.in_force.values()), key=lambda r: specificity(r.sender), reverse=True
    )


RULE_FORMATS: dict[str, Callable[[Rules, str, Index], Exported]] = {
    "sieve": as_sieve,
    "gmail": as_gmail,
}
