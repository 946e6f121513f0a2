"""Whose word on a message counts. This is the only place that decides it.

Highest first: the person's latest act on that very message, the most specific rule, an import, the
filter.
"""

from mailtriage.learn.verdict import Cutoffs, Verdict
from mailtriage.mail.sender import Sender
from mailtriage.store.entries import Entry, History, Label, Pick
from mailtriage.store.rules import Action, Rule, Rules

Word = Entry | Rule | None  # what decides a message; None leaves it to the filter


def entry_in_force(history: History) -> Entry | None:
    """The entry that gives a message its label. A key beats an import, even a later one."""
    imported = None
    for entry in reversed(history):
        if entry.label and entry.pick is not Pick.IMPORTED:
            return entry
        if entry.label and not imported:
            imported = entry
    return imported


def rule_for(sender: Sender, rules: Rules) -> Rule | None:
    """Anyone can claim to be a trusted sender, so mail that fails DMARC can only be junked."""
    for name in sender.names():
        rule = rules.in_force.get(name)
        if rule and (rule.action is Action.SPAM or not sender.fails_dmarc):
            return rule
    return None


def word_on(entry: Entry | None, rule: Rule | None) -> Word:
    """An import that agrees with the rule stays a label."""
    if not rule or (entry and (is_own_act(entry) or entry.label is rule.label)):
        return entry
    return rule


def folder_for(word: Word, rule: Rule | None) -> str | None:
    """Where a message is to be filed. A label of ham says nothing against that."""
    return rule.folder if rule and word and word.label is Label.HAM else None


def is_own_act(entry: Entry | None) -> bool:
    """Whether the label is one that no import or rule can replace."""
    return entry is not None and entry.pick is not Pick.IMPORTED


def is_by_key(entry: Entry | None) -> bool:
    """Whether the person gave the label when its entry says. A move is recorded some time after."""
    return entry is not None and entry.pick not in (Pick.IMPORTED, Pick.MOVED)


def overrules_move(entry: Entry | None, last_entry_before_move: int) -> bool:
    """Whether the label is a later act of the person's than a move of the message."""
    return entry is not None and is_by_key(entry) and entry.seq > last_entry_before_move


def verdict_on(word: Word, cutoffs: Cutoffs, margin: float | None) -> Verdict:
    if word and word.label:
        return Verdict(word.label)
    return cutoffs.verdict(margin)
