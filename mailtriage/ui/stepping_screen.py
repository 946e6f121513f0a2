"""What the screens that decide share: rules, undo, redo, and taking back a stray key."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from mailtriage.core import events
from mailtriage.core.ruling import (
    filing_folders,
    filing_rule,
    junking_warning,
    shared_domain_warning,
)
from mailtriage.errors import TriageError
from mailtriage.store.entries import Pick
from mailtriage.store.rules import Action, Rule
from mailtriage.ui.base import TriageScreen, bind
from mailtriage.ui.message_pane import MessagePane
from mailtriage.ui.progress import rules_line, whom


class SteppingScreen(TriageScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bind(
        "redo", "junk", "keep", "file", "unsubscribe", show=False
    )
    can_label = True
    pane: MessagePane

    def say(self, text: str | Content) -> None:
        """Show the decisions as they now stand, and a line on what happened."""
        raise NotImplementedError

    def chosen_senders(self) -> list[str]:
        """Whom a key for a rule is about."""
        return [self._address] if self._address else []

    def unsubscribe_link(self) -> str:
        return self.pane.question.view.unsubscribe if self.pane.question else ""

    def after_rules(self, rules: Sequence[Rule]) -> None:
        self.say(rules_line(rules, self.triage.snapshot))

    @property
    def _address(self) -> str:
        question = self.pane.question
        return question.sender.address if question else ""

    def action_junk(self) -> None:
        self.make_rules([Rule(sender, Action.SPAM) for sender in self._senders_seen()])

    def action_keep(self) -> None:
        self.make_rules([Rule(sender, Action.HAM) for sender in self._senders_seen()])

    def action_file(self) -> None:
        from mailtriage.ui.asking import FolderScreen

        if not (senders := self._senders_seen()):
            return
        now = self.triage.snapshot

        def rules_for(folder: str) -> list[Rule]:
            return [filing_rule(sender, folder, now.setup.roles) for sender in senders]

        used = [rule.folder for rule in now.decisions.rules.in_force.values() if rule.folder]
        folders = [*reversed(used), *filing_folders(now.pool)]
        self.app.push_screen(
            FolderScreen(whom(senders), used[-1] if used else "", folders, rules_for),
            lambda folder: self.make_rules(rules_for(folder)) if folder else None,
        )

    def action_unsubscribe(self) -> None:
        question = self.pane.question
        if link := self.unsubscribe_link():
            self.app.copy_to_clipboard(link)
            self.say("The link to unsubscribe was sent to your terminal's clipboard.")
        elif question and question.view.is_likely_forged:
            self.say("No link is offered, as this message may be forged.")
        else:
            self.say("There is no link to unsubscribe.")

    def make_rules(self, rules: Sequence[Rule]) -> None:
        from mailtriage.ui.asking import ConfirmScreen

        if not rules:
            return
        warning = next(filter(None, map(shared_domain_warning, rules)), "")
        if rules[0].action is Action.SPAM:
            warning = warning or self._reason_not_to_junk([rule.sender for rule in rules])
        if warning:
            question = ConfirmScreen(f"{warning} Go on?")
            self.app.push_screen(question, lambda yes: self._save_rules(rules) if yes else None)
        else:
            self._save_rules(rules)

    def _reason_not_to_junk(self, senders: Sequence[str]) -> str:
        shown, app = self.pane.question, self.triage
        suspect = shown.sender if shown and shown.view.is_likely_forged else None
        return junking_warning(senders, suspect, app.snapshot.pool, app.core.storage)

    def _senders_seen(self) -> list[str]:
        if not self.was_seen():
            return []
        if not (senders := self.chosen_senders()):
            self.say("There is no sender here to make a rule for.")
        return senders

    def _save_rules(self, rules: Sequence[Rule]) -> None:
        if self.save(events.Ruled(rules)):
            self.triage.take_back = self.take_step_back
            self.after_rules(rules)

    def save(self, event: events.Event) -> bool:
        try:
            self.triage.apply(event)
        except TriageError as error:
            self.show_problem(f"Not saved. {error}")
            return False
        return True

    def action_undo(self) -> None:
        if self._step("undo", "undone", events.Undone()):
            self.triage.take_back = partial(self._reverse, events.Redone())

    def action_redo(self) -> None:
        if self._step("redo", "redone", events.Redone()):
            self.triage.take_back = partial(self._reverse, events.Undone())

    def take_step_back(self) -> None:
        self._reverse(events.Undone(was_stray=True))

    def _reverse(self, event: events.Event) -> None:
        try:
            self.triage.apply(event)
        except TriageError as error:
            self.show_problem(f"A stray key could not be taken back. {error}")
            return
        self.say("A stray key was taken back.")

    def _step(self, verb: str, done: str, event: events.Event) -> bool:
        try:
            now = self.triage.apply(event)
        except TriageError as error:
            self.say(f"Not {done}. {error}")
            return False
        if rules := now.last_rules:
            senders = whom([rule.sender for rule in rules])
            self.say(f"{done.title()}: {senders}, {rules[0].doing}.")
        elif step := now.last_step:
            many = f" on {len(step):,} messages" if len(step) > 1 else ""
            origin = ", from your moves" if step[0].pick is Pick.MOVED else ""
            self.say(f"{done.title()}: {step[0].label or 'skip'}{many}{origin}.")
        else:
            self.say(f"There is nothing to {verb}.")
        return bool(now.last_rules or now.last_step)
