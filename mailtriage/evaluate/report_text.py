"""The report in words and pictures. The screen shows these same pieces."""

import math
from itertools import zip_longest

from mailtriage.evaluate.answers import Basis
from mailtriage.evaluate.forecast import FEWEST_OF_A_CLASS, Forecast
from mailtriage.evaluate.report import Lack, Report
from mailtriage.evaluate.tables import WIDTH, paragraph, percent, table
from mailtriage.learn.verdict import Caution, FilterStage
from mailtriage.mail.arrival import iso_time
from mailtriage.plurals import counted

OF = 1000  # messages
NOTICEABLE = 0.05  # of the spam: a loss that is worth some more keys
LITTLE = 0.25  # of the spam
BAR = 8  # characters
DAY = 24 * 3600

_EIGHTHS = " ▏▎▍▌▋▊▉"


def headline(report: Report) -> str:
    future = report.future
    if not future:
        return f"Too little evidence to say. {_what_is_lacking(report)}"
    spam = max(round(OF * future.spam_share), 1)
    caught, fewest, most = (round(spam * share) for share in future.spam_caught)
    unsure, least_unsure, most_unsure = (round(OF * share) for share in future.unsure)
    _, least_lost, most_lost = ((OF - spam) * share for share in future.ham_lost)
    mail = "messages as hard as those you labelled" if report.is_of_hard_mail else "new messages"
    return (
        f"Of {OF:,} {mail}, expect {caught} of {spam} spam caught ({fewest} to {most}), "
        f"{unsure} unsure ({least_unsure} to {most_unsure}), "
        f"and {math.floor(least_lost)} to {counted(math.ceil(most_lost), 'good message')} lost."
    )


def _what_is_lacking(report: Report) -> str:
    outlook = report.outlook
    if report.lack is Lack.CHECKS:
        return f"It takes {counted(outlook.checks_needed, 'more random check')} in the app."
    if report.lack is Lack.SORTING and outlook.estimate:
        low, _, high = outlook.estimate
        return f"Probably {low:,} to {high:,} verdicts are still wrong, so label more first."
    if report.lack is Lack.MAILBOX:
        return "No mail is open. Name your mailbox, or report on your labels alone."
    wanted = f"{FEWEST_OF_A_CLASS} spam and {FEWEST_OF_A_CLASS} good messages"
    wanted += " with a date to learn from, and as many later ones to test."
    if report.lack is Lack.MAIL:
        return (
            f"The mailbox must still hold {wanted} If Junk has been emptied, wait for new spam, "
            "or report on your labels alone."
        )
    return f"It takes labels on {wanted}"


def basis(report: Report) -> list[str]:
    """What stood as the answers."""
    answers = report.answers
    others = ", ".join(report.other_mailboxes)
    lines = [f"This is about the mail that you sorted, in {others}."] if others else []
    if not report.forecast:
        return lines
    labels, verdicts = int(answers.labelled.sum()), int((~answers.labelled).sum())
    lines.append("Each row's filter learned only earlier mail.")
    if answers.basis is Basis.MAILBOX and (estimate := report.outlook.estimate):
        wrong = percent(max(estimate.high / max(report.mailbox_size, 1), 0.001), 1)
        if report.ruled:
            lines.append("Mail that your rules cover is left out.")
        return [
            *lines,
            f"The answers are your {counted(labels, 'label')} and {counted(verdicts, 'verdict')}, "
            f"of which up to {wrong} may be wrong.",
        ]
    lines.append(f"The answers are your {counted(labels, 'label')} alone.")
    if report.is_of_hard_mail:
        lines.append("The app picks the hardest mail, so expect far better on the rest.")
    return lines


def advice(report: Report) -> list[str]:
    """When to come back."""
    forecast = report.forecast
    if not forecast or report.is_of_hard_mail:
        return []
    is_unfinished = report.answers.basis is Basis.MAILBOX and not report.outlook.has_few_wrong
    if is_unfinished and forecast.cutoffs.stage is not FilterStage.SORTED:
        return ["Go on labelling: it will catch more once the app says done."]
    if forecast.future(forecast.cutoffs).spam_caught.value < LITTLE:
        return ["It has seen too little to be sure of most new spam, so come back often."]
    if not report.ages or len(report.ages) < 2:
        return []
    fresh = forecast.future(report.cutoffs).spam_caught.value
    for age in report.ages:
        if age.spam_caught < fresh - NOTICEABLE:
            return [
                f"Come back within {_span(age.seconds)}: by then it catches "
                f"{percent(age.spam_caught, 0)} of the spam, not {percent(fresh, 0)}."
            ]
    oldest = report.ages[-1]
    return [f"It hardly ages in {_span(oldest.seconds)}, which is as far as this mail can show."]


def pictures(report: Report, room: int = WIDTH) -> list[tuple[str, str]]:
    """A heading and a line for each fold, with caution and age beside them if there is room."""
    if not report.forecast:
        return []
    over_time = _over_time(report.forecast, report).splitlines()
    beside = f"{_cautions(report.forecast, report)}\n\n{_ageing(report)}".rstrip().splitlines()
    width = max(map(len, over_time))
    if room < WIDTH:
        return [(line, "") for line in (*over_time, "", *beside)]
    return [
        (left.ljust(width), right) for left, right in zip_longest(over_time, beside, fillvalue="")
    ]


def as_text(report: Report) -> str:
    pieces = [
        paragraph([headline(report)]),
        "\n".join("  ".join(line).rstrip() for line in pictures(report)),
        paragraph([*advice(report), *basis(report)]),
    ]
    return "\n\n".join(filter(None, pieces))


def _over_time(forecast: Forecast, report: Report) -> str:
    rows, width = [], BAR + 2 + 2 * max(len(str(fold.test.spam.sum())) for fold in forecast.folds)
    for fold in forecast.folds:
        outcome, caught = fold.outcome(report.cutoffs), "no spam".ljust(width)
        if outcome.spam:
            counts = f"{outcome.caught}/{outcome.spam}"
            caught = _bar(outcome.caught / outcome.spam) + counts.rjust(width - BAR)
        lost = f"{outcome.lost}/{outcome.ham}" if outcome.ham else "no ham"
        rows.append((str(iso_time(int(fold.test.times[0])))[:10], caught, lost))
    return table(("Mail from", "Spam caught".ljust(width), "Good lost"), rows)


def _cautions(forecast: Forecast, report: Report) -> str:
    rows = []
    for caution in Caution:
        future = forecast.future(forecast.cutoffs.at(caution))
        name = f"{caution} (now)" if caution is report.caution else caution.value
        rows.append((name, percent(future.spam_caught.value, 0), percent(future.ham_lost.value)))
    return table(("Caution", "Caught", "Good lost"), rows)


def _ageing(report: Report) -> str:
    rows = [
        (_span(seconds), f"{_bar(caught)} {percent(caught, 0):>4}")
        for seconds, caught in report.ages or ()
    ]
    return table(("Filter's age", "Spam caught".ljust(BAR + 5)), rows) if rows else ""


def _bar(share: float) -> str:
    whole, eighths = divmod(round(8 * BAR * share), 8)
    return ("█" * whole + _EIGHTHS[eighths].strip()).ljust(BAR, "·")


def _span(seconds: int) -> str:
    days = seconds / DAY
    if days < 1:
        return counted(max(round(days * 24), 1), "hour")
    if days < 14:
        return counted(round(days), "day")
    return counted(round(days / 7), "week") if days < 70 else counted(round(days / 30), "month")
