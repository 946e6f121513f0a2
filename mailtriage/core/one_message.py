"""One message on standard input. A mail program waits for this, so it reads no whole log or pool.

The label store, who wins and the filter are those of the core.
"""

from contextlib import closing
from typing import NamedTuple

from mailtriage.core.refitting import filter_for_delivery, follow_new_label
from mailtriage.core.who_wins import (
    Word,
    entry_in_force,
    folder_for,
    is_own_act,
    rule_for,
    verdict_on,
    word_on,
)
from mailtriage.learn.digest import digest
from mailtriage.learn.features import encode
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.verdict import Caution, Cutoffs, Verdict, score
from mailtriage.mail.message import Message
from mailtriage.store.entries import Entry, Label, Pick
from mailtriage.store.home import Home
from mailtriage.store.label_store import FiledMessage, LabelStore
from mailtriage.store.rules import Rule


class Classification(NamedTuple):
    verdict: Verdict
    score: float | None
    word: Word = None
    folder: str | None = None

    @property
    def header_value(self) -> str:
        parts = [self.verdict.value, f"score={0.5 if self.score is None else self.score:.6f}"]
        if self.word:
            parts.append("rule" if isinstance(self.word, Rule) else "labelled")
        if self.folder:
            parts.append('folder="{}"'.format(self.folder.replace('"', '\\"')))
        return "; ".join(parts)


def classify(home: Home, message: Message, caution: Caution) -> Classification:
    if not home.has_labels and not home.root.is_file():
        return Classification(Verdict.UNSURE, None)
    with closing(LabelStore(home)) as store:
        decided = decided_on(message, store)
        filter = filter_for_delivery(store)
    return classification(message, *decided, filter, caution)


def decided_on(message: Message, store: LabelStore) -> tuple[Word, Rule | None]:
    """The word that counts, and the rule that covers the message."""
    rule = rule_for(message.sent_by, store.rules([*message.sent_by.names()]))
    return word_on(entry_in_force(store.history_of(message.id)), rule), rule


def classification(
    message: Message, word: Word, rule: Rule | None, filter: LinearFilter | None, caution: Caution
) -> Classification:
    folder = folder_for(word, rule)
    if not filter or not filter.is_ready:
        return Classification(verdict_on(word, Cutoffs(), None), None, word, folder)
    margin = float(filter.margins(encode([digest(message)]))[0])
    verdict = verdict_on(word, filter.cutoffs.at(caution), margin)
    return Classification(verdict, score(margin), word, folder)


def label_piped(home: Home, message: Message, label: Label) -> bool:
    """It counts as a key, and is saved even if it repeats one. Gives whether the label is new."""
    with closing(LabelStore(home)) as store:
        is_new = record_piped(store, message, label)
        follow_new_label(store)
    return is_new


def record_piped(store: LabelStore, message: Message, label: Label) -> bool:
    before = entry_in_force(store.history_of(message.id))
    store.record([Entry(message.id, label, Pick.CHOSEN)], [FiledMessage(message.id, message)])
    return not (before and is_own_act(before) and before.label is label)
