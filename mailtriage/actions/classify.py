"""The delivery filter. It runs once for each message, so it imports as little as it can."""

from contextlib import closing
from typing import NamedTuple

from mailtriage.learn.digest import digest
from mailtriage.learn.features import encode
from mailtriage.learn.linear import LinearFilter, Verdict, score
from mailtriage.mail.message import Message
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore
from mailtriage.store.saved_filter import load_filter

QUICK_FIT = 2000  # labels; with more, a filter a few labels behind beats holding up delivery


class Classification(NamedTuple):
    verdict: Verdict
    score: float | None
    labelled: bool = False

    @property
    def header_value(self) -> str:
        known = 0.5 if self.score is None else self.score
        return f"{self.verdict}; score={known:.6f}" + "; labelled" * self.labelled


def classify(home: Home, raw: bytes) -> Classification:
    if home.root.is_file() or home.has_labels:
        message = Message(raw)
        with closing(LabelStore(home)) as store:
            label = store.label_of(message.id)
            filter = _filter(home, store.revision())
        margin = float(filter.margins(encode([digest(message)]))[0])
        verdict = Verdict(label) if label else filter.verdict(margin)
        return Classification(verdict, score(margin) if filter.is_ready else None, bool(label))
    return Classification(Verdict.UNSURE, None)


def _filter(home: Home, revision: str) -> LinearFilter:
    saved = load_filter(home)
    if saved and (saved[1] == revision or saved[0].spam + saved[0].ham > QUICK_FIT):
        return saved[0]
    from mailtriage.session.training import current_filter
    from mailtriage.session.workspace import NO_SOURCES, Setup, Workspace

    def fit() -> LinearFilter:
        with Workspace(Setup(home, NO_SOURCES, {})) as workspace:
            return current_filter(workspace)

    return rebuilding_cache(home, fit)
