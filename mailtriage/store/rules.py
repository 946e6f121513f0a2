"""Rules: standing decisions on senders. Like the labels, they are kept as a log."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from mailtriage.store.entries import Label


class Action(StrEnum):
    SPAM = "spam"
    HAM = "ham"
    FILE = "file"
    REMOVE = "remove"  # ends the sender's rule
    UNDO = "undo"  # cancels the step that it has the number of


class Rule(NamedTuple):
    sender: str  # an address, a domain, or list:ID
    action: Action
    folder: str | None = None  # to file the mail in
    # The store fills these in.
    step: int = 0
    seq: int = 0
    time: int = 0  # nanoseconds since 1970

    @property
    def label(self) -> Label:
        """Mail that is worth filing is good mail."""
        return Label.SPAM if self.action is Action.SPAM else Label.HAM

    @property
    def doing(self) -> str:
        """In a word or three."""
        words = {Action.SPAM: "junk", Action.HAM: "keep", Action.FILE: f"file in {self.folder}"}
        return words.get(self.action, "no rule")


RuleStep = tuple[Rule, ...]  # all that one key or command decided


@dataclass(frozen=True, eq=False)
class Rules:
    in_force: Mapping[str, Rule] = field(default_factory=dict)  # by sender, the latest last
    steps: Mapping[int, RuleStep] = field(default_factory=dict)  # not undone; oldest first

    @classmethod
    def from_log(cls, log: Iterable[Rule]) -> "Rules":
        steps: dict[int, list[Rule]] = {}
        for rule in log:
            if rule.action is Action.UNDO:
                steps.pop(rule.step, None)
            else:
                steps.setdefault(rule.step, []).append(rule)
        in_force: dict[str, Rule] = {}
        for step in steps.values():
            for rule in step:
                in_force.pop(rule.sender, None)
                if rule.action is not Action.REMOVE:
                    in_force[rule.sender] = rule
        return cls(in_force, {number: tuple(step) for number, step in steps.items()})
