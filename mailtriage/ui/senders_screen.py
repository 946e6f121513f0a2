"""Senders, largest first: one key decides on all of a sender's mail."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Tab, Tabs

from mailtriage.core.senders import (
    By,
    SenderFacts,
    Senders,
    SenderView,
    group_senders,
    unsubscribe_link,
    with_rules,
)
from mailtriage.core.setup import Setup
from mailtriage.core.storage import Storage
from mailtriage.learn.features import Rows
from mailtriage.plurals import counted
from mailtriage.store.rules import Action, Rule
from mailtriage.ui.advice import step_after_rules
from mailtriage.ui.base import TURNING, bind
from mailtriage.ui.keys import KEYS
from mailtriage.ui.message_text import local_time, unsubscribe_line
from mailtriage.ui.paragraphs import Paragraph
from mailtriage.ui.progress import rules_line
from mailtriage.ui.relabel_screen import RelabelScreen
from mailtriage.ui.sender_list import SenderList
from mailtriage.ui.split_screen import SplitScreen
from mailtriage.ui.stepping_screen import SteppingScreen

RULES = "rules"
FIRST_COUNTED = 5000  # messages, while the mailbox is being read; with fewer the order is chance
SUBJECTS_SHOWN = {False: 3, True: 8}  # on a narrow screen, and on a wide one
_WHEN_EMPTY = {
    By.LIST.value: "No message comes from a mailing list.",
    RULES: "There are no rules yet. Go to another tab, and decide on a sender.",
}


class SendersScreen(SplitScreen[None], SteppingScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *bind("junk", "keep", "file", "undo"),
        *bind("remove", "mark", show=False),
        Binding(KEYS["spam"].keys, "junk", "Junk the sender", False, priority=True, id="spam"),
        Binding(KEYS["ham"].keys, "keep", "Keep the sender", False, priority=True, id="ham"),
        Binding(KEYS["skip"].keys, "move('down')", "Go on", False, priority=True, id="skip"),
        Binding("enter", "mail", "Their mail", tooltip="List all of this sender's mail"),
        *TURNING,
        *bind("sweep", on="app.", show=False),
        Binding(KEYS["export"].keys, "app.export(True)", "Export the rules", False, id="export"),
    ]
    listing: SenderList

    def __init__(self) -> None:
        super().__init__()
        self.listing = SenderList()
        self.tab = By.ADDRESS.value
        self._grouped_from: Rows | None = None
        self._link = ""

    def compose_top(self) -> ComposeResult:
        tabs = Tabs(*(Tab(name.title(), id=name) for name in (*(by.value for by in By), RULES)))
        tabs.can_focus = False
        yield tabs

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        self.tab, self.listing.view = event.tab.id or "", None
        self.listing.set_items(np.arange(0))
        self.workers.cancel_node(self)
        self._grouped_from = None
        self.show_snapshot()

    def on_screen_resume(self) -> None:
        self._follow_snapshot()

    def show_snapshot(self) -> None:
        now = self.triage.snapshot
        rows, known = now.pool.rows, self._grouped_from
        has_grown = len(rows) > max(FIRST_COUNTED, 0 if known is None else 1.5 * len(known))
        if rows is not known and (now.has_all_mail or has_grown):
            self._group()
        self._follow_snapshot()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """With one message filling the screen, a key would seem to be about that message."""
        if self.is_zoomed and action in ("junk", "keep", "file", "remove"):
            return False
        return super().check_action(action, parameters)

    def say(self, text: str | Content) -> None:
        self._follow_snapshot()
        self.caption.put(text)

    def action_undo(self) -> None:
        super().action_undo()
        for rule in self.triage.snapshot.last_rules[:1]:
            self.listing.go_to(rule.sender)

    def chosen_senders(self) -> list[str]:
        return [sender.name for sender in self.listing.chosen()]

    def unsubscribe_link(self) -> str:
        return self._link

    def after_rules(self, rules: Sequence[Rule]) -> None:
        self.triage.take_back = self.keeping_place(self.take_step_back)
        self.drop_marks()
        self._follow_snapshot()
        now = self.triage.snapshot
        if not self.listing.go_to_next_undecided() and self.tab != RULES:
            next_step = step_after_rules(now, self.triage.key_for)
            self.say(Content.assemble(("All decided. ", "bold"), next_step))
        else:
            self.say(rules_line(rules, now))

    def action_remove(self) -> None:
        if not self.was_seen() or not (chosen := self.listing.chosen()):
            return
        own = [s.name for s in chosen if s.rule and s.rule.sender == s.name]
        if own:
            self.make_rules([Rule(name, Action.REMOVE) for name in own])
        elif rule := chosen[0].rule:
            self.say(f"That rule is on {rule.sender}. Remove it under Rules.")
        else:
            self.say("There is no rule to remove.")

    def action_mail(self) -> None:
        if sender := self.listing.sender:
            self.app.push_screen(RelabelScreen(f"Mail from {sender.name}", sender.rows))

    def action_sort(self) -> None:
        self.listing.sort_by_next()

    def action_reverse(self) -> None:
        self.listing.is_reversed ^= True
        self.listing.set_items(self.listing.items[::-1])

    def after_listing(self) -> None:
        now, key, marks = self.triage.snapshot, self.triage.key_for, len(self.listing.marks)
        words = counted(len(self.listing.items), "rule" if self.tab == RULES else "sender")
        if self.is_zoomed:
            words = "This is the sender's latest message. Go back to decide on the sender."
        elif marks:
            words = f"{marks:,} of {words} marked. One key decides them all."
        elif self.tab == RULES:
            words += f" · {key('remove')} removes one. {step_after_rules(now, key)}"
        elif not now.has_all_mail:
            words += " so far. The list follows as the mailbox is read."
        else:
            words += " · A rule holds for past and future mail. Only a sweep moves any."
        self.caption.put(Content(words))

    def preview_key(self) -> object:
        view = self.listing.view
        return None if view is None else view.senders, super().preview_key()

    def preview(self) -> None:
        sender, self._link = self.listing.sender, ""
        latest = self.browser.question(int(sender.rows[0])) if sender and len(sender.rows) else None
        if sender and latest:
            self._link = unsubscribe_link(
                sender.rows, self.triage.snapshot, self.triage.core.storage
            )
            self.pane.show(latest, list(self._about(sender)))
        elif sender:
            self.pane.show_lines([("subject", sender.name), ("muted", "It has no mail here.")])
        else:
            words = _WHEN_EMPTY.get(self.tab, "No mail has been read yet. It will appear here.")
            self.pane.show_lines([("muted", "Counting…" if self.listing.view is None else words)])

    def _about(self, sender: SenderFacts) -> Iterator[Paragraph]:
        yield Paragraph([("subject", sender.name)])
        if sender.written_to:
            yield Paragraph([("good", "✓ You have written to them")])
        if self._link:
            yield unsubscribe_line(self._link, self.triage.key_names)
        rows = sender.rows[: SUBJECTS_SHOWN[self.has_class("-wide")]].tolist()
        summaries = self.triage.core.storage.index.summaries(rows)
        for summary in filter(None, map(summaries.get, rows)):
            date = local_time(summary.received, "%Y-%m-%d")
            yield Paragraph([("", summary.subject or "(no subject)")], f"{date}  ", is_clipped=True)
        yield from (Paragraph([]), Paragraph([("muted", "Their latest message:")]))

    def _group(self) -> None:
        now, tab = self.triage.snapshot, self.tab
        self._grouped_from = now.pool.rows

        def group(setup: Setup) -> None:
            with Storage(setup.home) as storage:
                if tab == RULES:
                    found = with_rules(now, storage)
                else:
                    found = group_senders(now, storage, By(tab))
            self.tell(self._show, found)

        self.in_background(group)

    def _show(self, senders: Senders) -> None:
        count = len(self.listing.items)
        self.listing.show(SenderView(senders, self.triage.snapshot))
        if not count or count != len(self.listing.items):
            self.after_listing()

    def _follow_snapshot(self) -> None:
        now, view = self.triage.snapshot, self.listing.view
        if view is None or (view.now.marks is now.marks and view.now.verdicts is now.verdicts):
            return
        self.listing.view = SenderView(view.senders, now)
        self.listing.refresh()
        self.follow_cursor()
