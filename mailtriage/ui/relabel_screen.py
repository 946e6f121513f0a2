"""A list of messages to read, mark and label."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static

from mailtriage.core import events
from mailtriage.learn.features import Rows
from mailtriage.plurals import counted
from mailtriage.store.entries import Label
from mailtriage.store.rules import Rule
from mailtriage.ui.base import bind
from mailtriage.ui.preview_screen import PreviewScreen
from mailtriage.ui.progress import mark
from mailtriage.ui.stepping_screen import SteppingScreen

MOST_MARKED = 10_000  # each label keeps a copy of its message
SAVED_AT_ONCE = 200


class RelabelScreen(PreviewScreen[None], SteppingScreen):
    BINDINGS: ClassVar[list[BindingType]] = bind("spam", "ham", "mark", "undo")

    def __init__(self, title: str = "", rows: Rows | None = None) -> None:
        super().__init__()
        self._title, self._first_rows = title, rows
        self._judged_with: object = None
        self._is_saving = False

    def compose_top(self) -> ComposeResult:
        yield Static(self._title, classes="bar heading", markup=False)

    def on_mount(self) -> None:
        if self._first_rows is not None:
            self.list_rows(self._first_rows)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self._is_saving and super().check_action(action, parameters)

    def show_snapshot(self) -> None:
        now = self.triage.snapshot
        if self._judged_with != (now.filter, now.pool):
            self._judged_with = now.filter, now.pool
            self.listing.judge_again()

    def after_listing(self) -> None:
        listing, key = self.listing, self.triage.key_for
        words = counted(len(listing.items), "message")
        if self.is_zoomed:
            words = f"{key('spam')} or {key('ham')} labels this message alone, and opens the next."
        elif listing.marks:
            words = f"{len(listing.marks):,} of {words} marked. "
            words += f"{key('spam')} or {key('ham')} labels them all."
        elif len(listing.items) > 1:
            words += f" · {key('mark_all')} marks all · {key('sort')} sorts · {key('why')} says why"
        self.caption.put(Content(words))

    def after_rules(self, rules: Sequence[Rule]) -> None:
        if self.chosen_rows():
            self.drop_marks()
        super().after_rules(rules)

    def say(self, text: str | Content) -> None:
        self.caption.put(text)
        self.listing.judge_again()
        self.follow_cursor()

    def chosen_rows(self) -> list[int]:
        """The marked messages, unless one is open."""
        return [] if self.is_zoomed else list(self.listing.marked.tolist())

    def chosen_senders(self) -> list[str]:
        rows = self.chosen_rows()
        return self.browser.addresses_of(rows) if rows else super().chosen_senders()

    def action_spam(self) -> None:
        self._label(Label.SPAM)

    def action_ham(self) -> None:
        self._label(Label.HAM)

    def _label(self, label: Label) -> None:
        if not self.was_seen():
            return
        if rows := self.chosen_rows():
            self._label_marked(rows, label)
        elif (question := self.pane.question) and self.save(events.Labelled(question, label)):
            self.triage.take_back = self.keeping_place(self.take_step_back)
            self.say(Content.assemble(mark(label), " ", question.view.subject))
            self.listing.move("down")

    def _label_marked(self, rows: list[int], label: Label) -> None:
        if len(rows) > MOST_MARKED:
            self.say(f"One key labels at most {MOST_MARKED:,}. Mark fewer, or make a rule.")
            return
        self._is_saving = True
        stray = asyncio.Event()
        self.triage.take_back = stray.set

        async def save() -> None:
            step = done = 0
            for start in range(0, len(rows), SAVED_AT_ONCE):
                ids = self.browser.ids_of(rows[start : start + SAVED_AT_ONCE])
                if stray.is_set() or not self.save(events.Marked(ids, label, step)):
                    break
                if saved := self.triage.snapshot.last_step:
                    step, done = saved[0].step, len(saved)
                self.caption.put(Content(f"Labelling {done:,} of {len(rows):,}…"))
                await asyncio.sleep(0.01)
            self._is_saving = False
            self.triage.take_back = self.take_step_back if done else None
            if not stray.is_set():
                self._tell_saved(label, done, len(rows))
            elif done:
                self.take_step_back()

        self.run_worker(save())

    def _tell_saved(self, label: Label, done: int, marked: int) -> None:
        self.drop_marks()
        rest = f", but not {marked - done:,} others" if done < marked else ""
        undo = f". {self.triage.key_for('undo')} takes them all back." if done else "."
        self.say(Content.assemble(mark(label), " ", counted(done, "message"), rest, undo))
