"""A plan: which messages a sweep would move, where to, and why others stay."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Generic, TypeVar

from mailtriage.core.decisions import Decisions
from mailtriage.core.judging import Judged
from mailtriage.core.who_wins import rule_for
from mailtriage.mail.clean import one_line
from mailtriage.plurals import and_more
from mailtriage.store.journal import JournalEntry, Stage
from mailtriage.sweep.places import AnyCopy, Target

C = TypeVar("C", bound=AnyCopy, covariant=True)

NAMED = 20  # messages listed under each reason for staying


class MoveKind(StrEnum):
    JUNK = "Spam"
    FILE = "Mail with a rule"
    RESCUE = "Good mail in Junk"


@dataclass(frozen=True)
class Move(Generic[C]):
    judged: Judged
    source: C
    target: Target
    kind: MoveKind

    @property
    def route(self) -> tuple[str, Path, Path]:
        return self.judged.summary.id, self.source.folder, self.target.folder

    def still_holds(self, decisions: Decisions) -> bool:
        id, sender = self.judged.summary.id, self.judged.summary.sent_by
        rule = rule_for(sender, decisions.rules)
        return (decisions.word_on(id, sender), rule) == (self.judged.word, self.judged.rule)

    def as_begun(self, sweep: int, after_label: int) -> JournalEntry:
        return JournalEntry(
            message=self.judged.summary.id,
            junked=self.kind is MoveKind.JUNK,
            source=self.source.folder,
            target=self.target.folder,
            stage=Stage.MOVING,
            sweep=sweep,
            after_label=after_label,
            filed=self.kind is MoveKind.FILE,
        )


AnyMove = Move[AnyCopy]


@dataclass(frozen=True)
class SweepPlan(Generic[C]):
    to_junk: list[Move[C]] = field(default_factory=list)
    filings: list[Move[C]] = field(default_factory=list)  # from the inbox, by rules
    rescues: list[Move[C]] = field(default_factory=list)  # good mail in Junk
    staying: dict[str, list[Judged]] = field(default_factory=lambda: defaultdict(list))  # by reason
    refusals: dict[str, int] = field(default_factory=lambda: defaultdict(int))  # of whole folders
    notes: list[str] = field(default_factory=list)

    @property
    def outgoing(self) -> list[Move[C]]:
        """The moves that one yes approves. Rescues take another."""
        return [*self.to_junk, *self.filings]

    def add(self, move: Move[C]) -> None:
        if move.kind is MoveKind.JUNK:
            self.to_junk.append(move)
        elif move.kind is MoveKind.FILE:
            self.filings.append(move)
        else:
            self.rescues.append(move)

    def among(self, approved: Sequence[AnyMove]) -> list[Move[C]]:
        """Its moves that an earlier plan had too."""
        routes = {move.route for move in approved}
        return [move for move in (*self.outgoing, *self.rescues) if move.route in routes]

    def least_sure_first(self) -> list[Move[C]]:
        """The filter's verdicts, then the rules', then the labels."""

        def sureness(move: Move[C]) -> tuple[bool, bool, float]:
            judged = move.judged
            return bool(judged.entry), bool(judged.word), abs(judged.margin or 0)

        return sorted((*self.outgoing, *self.rescues), key=sureness)

    def lines(self, *, with_moves: bool = True, with_staying: bool = True) -> list[str]:
        lines = []
        if not self.to_junk:
            held = self.staying or self.refusals
            lines.append("No spam will be moved." if held else "There is no spam to move.")
        bound: dict[tuple[MoveKind, Target], list[Judged]] = defaultdict(list)
        for move in (*self.outgoing, *self.rescues):
            bound[move.kind, move.target].append(move.judged)
        for (kind, target), messages in bound.items():
            lines.append(f"{kind}, to move to {one_line(target.whereabouts)}: {len(messages):,}")
            if target.is_new:
                lines.append("That folder does not exist yet, and will be made.")
            if with_moves:
                lines += [*map(_line, messages), ""]
        for reason, messages in self.staying.items():
            lines.append(f"Staying, as {reason}: {len(messages):,}")
            if with_staying:
                lines += [*and_more([*map(_line, messages[:NAMED])], len(messages)), ""]
        return [*lines, *self.notes]

    def refusal_lines(self) -> list[str]:
        return [
            one_line(f"{count:,} cannot be moved. {reason}")
            for reason, count in self.refusals.items()
        ]


AnyPlan = SweepPlan[AnyCopy]


def _line(judged: Judged) -> str:
    why = "labelled" if judged.entry else "rule" if judged.word else f"{judged.score:.4f}"
    return f"  {why:<8}  {judged.summary.line}"
