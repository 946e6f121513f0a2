"""Which rule covers each message in the index."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.who_wins import rule_for
from mailtriage.index.database import Index
from mailtriage.store.entries import Label
from mailtriage.store.rules import Rule, Rules


@dataclass(frozen=True, eq=False)
class Coverage:
    rules: Rules = field(default_factory=Rules)
    by_row: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))  # a seq, or 0

    @cached_property
    def _by_seq(self) -> dict[int, Rule]:
        return {rule.seq: rule for rule in self.rules.in_force.values()}

    def rule_at(self, row: int) -> Rule | None:
        return self._by_seq.get(int(self.by_row[row]))

    def calls(self, label: Label) -> NDArray[np.bool_]:
        """By row."""
        return np.isin(self.by_row, [seq for seq, r in self._by_seq.items() if r.label is label])

    def extended(self, index: Index, rules: Rules, size: int) -> "Coverage":
        """For these rules and so many rows. Only what is new in either is looked up."""
        old, new, known = self.rules.in_force, rules.in_force, len(self.by_row)
        by_row = np.pad(self.by_row, (0, size - known))
        changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
        for names, rows in ((changed, range(1, known)), (new.keys(), range(known, size))):
            for sender, its_rows in index.senders_like(names, rows) if names and rows else ():
                rule = rule_for(sender, rules)
                by_row[its_rows] = rule.seq if rule else 0
        return Coverage(rules, by_row)
