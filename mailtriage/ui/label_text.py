"""The main screen's words: why it shows this message or none, and the sidebar."""

from collections.abc import Callable

from textual.content import Content

from mailtriage.core.questions import Question, Reason
from mailtriage.core.snapshot import Mark, Snapshot
from mailtriage.mail.clean import one_line
from mailtriage.store.entries import Pick
from mailtriage.sweep.other_stores import Way
from mailtriage.ui import progress
from mailtriage.ui.advice import good_in_junk, way_for
from mailtriage.ui.reader import Line

PLOT_WIDTH, PLOT_HEIGHT = 34, 5
LATEST_KEYS = 8

_PICKS = {Pick.CHECK: "A random check", Pick.UNCERTAIN: "The filter is least sure of this"}
_REASONS = {
    Reason.MISFILED: "This may be in the wrong folder",
    Reason.NEW_MAIL: "New since your last visit",
    Reason.NEW_KIND: "You have labelled nothing of this kind yet",
    Reason.REGULAR: "A regular sender or list, and this looks like spam",
    Reason.LEFT_BEHIND: "A sweep would leave this one",
}


def why_asked(question: Question, now: Snapshot) -> str:
    label = now.decisions.label_of(question.id)
    if label and question.pick is Pick.RECHECK:
        return f"A second look: your other labels disagree. You said {label}"
    if label:
        return f"You said {label}"
    if question.reason is not Reason.DOUBT:
        return _REASONS[question.reason]
    return "" if now.decisions.missing_labels else _PICKS.get(question.pick, "")


def why_no_message(now: Snapshot, key: Callable[[str], str]) -> list[Line]:
    """`key` gives the key of an action."""
    carries_on = "Your labels are safe. Labelling goes on when the mail is back."
    if now.reading.trouble:
        lines = [one_line(now.reading.trouble), "", carries_on]
    elif not now.is_settled or not now.reading.done:
        return [("muted", "Finding the next message…")]
    elif now.has_unreadable_mail:
        lines = ["The mailbox has changed, or its disk is away.", "", carries_on]
    elif len(now.pool.rows):
        steps = {"list": "review", "sweep": "sweep", "export": "export", "report": "report"}
        if way_for(now.setup) not in (Way.SWEEP, Way.SERVER):
            del steps["sweep"]
        next_steps = ", ".join(f"{key(action)} {name}" for action, name in steps.items())
        lines = ["Every message has a label or a rule, or was skipped.", "", next_steps]
        lines += [f"{key('undo')} takes back the last step. New mail will appear here."]
    else:
        skipped = ", ".join(f"{count:,} {why}" for why, count in now.pool.left_out.items())
        lines = ["There is nothing to label here.", "", f"Skipped: {skipped or 'nothing'}."]
        lines += ["To label such a folder anyway, start again with --folder NAME=mail."]
    return [("subject", lines[0]), *(("", line) for line in lines[1:])]


def sidebar(now: Snapshot, subject_of: Callable[[str], str]) -> Content:
    lines = [Content(f"{name:<24}{value:>10,}") for name, value in _figures(now).items()]
    curve = progress.plot(progress.history(now), PLOT_WIDTH, PLOT_HEIGHT)
    lines += [
        Content(""),
        Content.assemble((progress.outlook(now), "bold")),
        Content.assemble((curve or "\n" * (PLOT_HEIGHT - 1), "$text-primary")),
        Content(""),
        Content.assemble(("Latest keys", "bold")),
    ]
    for step in now.decisions.latest_steps(LATEST_KEYS):
        lines.append(progress.step_line(step, subject_of(step[0].message)))
    return Content("\n").join(lines)


def _figures(now: Snapshot) -> dict[str, int]:
    ruled = len(now.marked(Mark.RULED_SPAM, Mark.RULED_HAM)) if now.decisions.rules.in_force else 0
    figures = {"Keys": len(now.decisions.steps), "Without a label": now.scores.unlabelled + ruled}
    if now.tally:
        figures |= {f"  {verdict}": count for verdict, count in now.tally.verdicts.items()}
    if ruled:
        figures["Decided by rules"] = ruled
    if now.tally and len(now.pool.junk):
        figures["Good mail in Junk"] = good_in_junk(now)
    figures["Possible slips"] = len(now.slips)
    return figures
