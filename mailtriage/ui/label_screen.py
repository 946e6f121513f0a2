"""The main screen: one message, one key."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Footer

from mailtriage.errors import TriageError
from mailtriage.session.browser import Browser
from mailtriage.session.plan import Offer
from mailtriage.store.label_store import Label, Pick
from mailtriage.ui import progress
from mailtriage.ui.base import MOVEMENT, Caption, bind
from mailtriage.ui.reader import Line, Reader
from mailtriage.ui.stepping_screen import SteppingScreen
from mailtriage.ui.why import WhyPanel

SIDEBAR_PLOT = 34, 5
_PICKS = {Pick.CHECK: "A random check", Pick.UNCERTAIN: "The filter is least sure of this"}


class LabelScreen(SteppingScreen):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (125, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *bind("spam", "ham", "skip", "undo", "source", "why"),
        *bind("redo", "spam_group", "ham_group", show=False),
        *bind("list", "report", "help", "quit", on="app."),
        *bind("search", "export", "sweep", on="app.", show=False),
        *MOVEMENT,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.shown: Offer | None = None
        self._mode = ""  # or "source" or "why"
        self._last = Content("")
        self._subjects: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        self.reader, self.why = Reader(self.triage.group_keys), WhyPanel()
        self.texts = {
            n: Caption(id=n) for n in ("title", "counts", "last", "outlook", "activity", "side")
        }
        with Horizontal(classes="bar"):
            yield from (self.texts["title"], self.texts["counts"])
        with Horizontal(id="middle"):
            yield Vertical(self.reader, self.why, id="message")
            yield self.texts["side"]
        yield from (Caption(id="advice"), self.texts["last"])
        with Horizontal(classes="status"):
            yield from (self.texts["outlook"], self.texts["activity"])
        yield Footer(show_command_palette=False, compact=True)

    def on_mount(self) -> None:
        self.texts["title"].put(Content.assemble(("mailtriage  ", "bold"), self.triage.sub_title))
        self.texts["side"].border_title = "Progress"
        self.show_plan()

    def on_screen_resume(self) -> None:
        self.show_plan()

    def on_resize(self) -> None:
        self.call_after_refresh(self.show_plan)

    def say(self, text: str | Content) -> None:
        self._last = Content(text) if isinstance(text, str) else text
        self._show_next()
        self._show_progress()

    def greet(self, text: str) -> None:
        self._last = self._last or Content(text)

    def show_plan(self) -> None:
        self._show_next()
        self._show_progress()
        if self.has_class("-wide"):  # not with a key: the engine's news follows at once
            self.texts["side"].put(self._sidebar())

    def _show_next(self) -> None:
        offer = self.triage.session.next()
        if offer is not self.shown or not offer:
            if offer:
                self.call_after_refresh(self.triage.engine.wake)
            self.shown, self._mode = offer, ""
            self._show_message()

    def action_spam(self) -> None:
        self._press(Label.SPAM)

    def action_ham(self) -> None:
        self._press(Label.HAM)

    def action_skip(self) -> None:
        self._press(None)

    def action_spam_group(self) -> None:
        self._offer_group(Label.SPAM)

    def action_ham_group(self) -> None:
        self._offer_group(Label.HAM)

    def action_move(self, way: str) -> None:
        self.reader.move(way)

    def action_source(self) -> None:
        self._toggle("source")

    def action_why(self) -> None:
        self._toggle("why")

    def _press(self, label: Label | None) -> None:
        if self.was_seen() and self._label(self.shown, label, []):
            self.triage.take_back = self.take_label_back

    def _label(self, offer: Offer | None, label: Label | None, lookalikes: list[int]) -> bool:
        session = self.triage.session
        if not offer or offer is not session.current:
            return False
        self.triage.engine.hold()
        try:
            session.label(label, lookalikes)
        except TriageError as error:
            self.show_problem(f"Not saved. {error}")
            return False
        self._subjects[offer.id] = offer.view.subject
        self.say(progress.step_line(session.labels.latest_steps(1)[0], offer.view.subject))
        if not self.shown:
            self.triage.engine.wake()
        return True

    def _offer_group(self, label: Label) -> None:
        from mailtriage.ui.group_screen import GroupScreen

        offer = self.shown
        if not self.was_seen() or not offer:
            return
        rows = self.triage.session.lookalikes(offer)
        if not rows:
            self.say(f"It has no look-alikes left. {self.triage.key_for(label)} labels it alone.")
            return

        def decide(kept: list[int] | None) -> None:
            if kept is not None:
                self._label(offer, label, kept)

        self.app.push_screen(GroupScreen(offer.row, rows, label), decide)

    def _toggle(self, mode: str) -> None:
        self._mode = "" if self._mode == mode else mode
        self._show_message()

    def _show_message(self) -> None:
        offer, session = self.shown, self.triage.session
        reasons = Browser(session).reasons(offer) if offer and self._mode == "why" else None
        if self.why.display != bool(reasons):
            self.why.display = bool(reasons)
        title = (
            _PICKS.get(offer.pick, "") if offer and session.plan.predicted_spam is not None else ""
        )
        if offer:
            marks = self.why.show(reasons) if reasons else None
            self.reader.show_message(offer, source=self._mode == "source", marks=marks)
            if label := session.labels.label_of(offer.id):
                doubt = "A second look: your other labels disagree. " * (offer.pick is Pick.RECHECK)
                title = f"{doubt}You said {label}"
            if self._mode == "why" and not reasons:
                self.say("There is no verdict yet: the filter needs one spam and one ham.")
        else:
            self.reader.show(self._nothing_to_show())
        if (self.reader.border_title or "") != title:
            self.reader.border_title = title

    def _nothing_to_show(self) -> list[Line]:
        session, key = self.triage.session, self.triage.key_for
        plan = session.plan
        if not (
            plan.settled
            and self.triage.reading.done
            and session.engine.is_current
            and plan.revision == session.labels.revision
        ):
            return [("muted", "Finding the next message…")]
        if len(plan.pool.rows):
            lines = ["Every message has a label or was skipped.", "", self._next_steps()]
            lines += [f"{key('undo')} takes back the last step. New mail will appear here."]
        else:
            skipped = ", ".join(f"{count:,} {why}" for why, count in plan.pool.skipped.items())
            lines = ["There is nothing to label here.", "", f"Skipped: {skipped or 'nothing'}."]
            lines += ["To label such a folder anyway, start again with --folder NAME=mail."]
        return [("subject", lines[0]), *(("", line) for line in lines[1:])]

    def _next_steps(self) -> str:
        key = self.triage.key_for
        steps = {"list": "review", "sweep": "sweep", "export": "export", "report": "report"}
        return ", ".join(f"{key(action)} {name}" for action, name in steps.items())

    def _show_progress(self) -> None:
        session, reading, texts = self.triage.session, self.triage.reading, self.texts
        done = progress.is_done(session, reading)
        advice = Content.assemble(
            ("More keys will gain little. ", "bold $text-success"), f"Next: {self._next_steps()}"
        )
        texts["counts"].put(Content(progress.counts(session)))
        texts["last"].put(self._last)
        texts["activity"].put(Content(progress.activity(session, reading)))
        curve = "" if self.has_class("-wide") else progress.plot(progress.history(session), 16)
        outlook = Content.assemble(progress.outlook(session), "  ", (curve, "$text-primary"))
        texts["outlook"].put(outlook)
        if done != self.has_class("-done"):
            self.set_class(done, "-done")
            self.query_one("#advice", Caption).put(advice)

    def _sidebar(self) -> Content:
        session = self.triage.session
        outlook, past = progress.outlook(session), progress.history(session)
        plan, labels = session.plan, session.labels
        figures = {"Keys": len(labels.steps), "Without a label": plan.undecided}
        if plan.predicted_spam is not None:
            figures["  likely spam"] = plan.predicted_spam
            figures["  likely ham"] = plan.undecided - plan.predicted_spam
        figures["Possible slips"] = len(plan.slips)
        lines = [Content(f"{name:<24}{value:>10,}") for name, value in figures.items()]
        curve = progress.plot(past, *SIDEBAR_PLOT) or "\n" * (SIDEBAR_PLOT[1] - 1)
        lines += [Content(""), Content.assemble((outlook, "bold"), "\n", (curve, "$text-primary"))]
        lines += [Content(""), Content.assemble(("Latest keys", "bold"))]
        for step in labels.latest_steps(8):
            if step[0].message not in self._subjects:
                index = session.workspace.index
                found = index.summaries(index.rows_of([step[0].message]).values())
                self._subjects[step[0].message] = "".join(s.subject for s in found.values())
            lines.append(progress.step_line(step, self._subjects[step[0].message]))
        return Content("\n").join(lines)
