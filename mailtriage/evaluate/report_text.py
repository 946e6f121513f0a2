"""The report in words, tables and a plot, and as JSON. The screen shows these same pieces."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from textwrap import fill

import numpy as np
from uniplot import plot_to_string

from mailtriage.evaluate.metrics import Counts, Rate, mailbox_error
from mailtriage.evaluate.report import Fold, Report, Validation
from mailtriage.mail.arrival import iso_time
from mailtriage.store.entries import Label, Pick

FOLD_COLUMNS = ("Fold", "Trained to", "Tested from", "to", "Ham lost", "Spam missed", "Accuracy")
FIGURE_COLUMNS = ("Validation", "Accuracy", "Precision", "Recall", "1-ROCA")

_PICKS = {
    Pick.UNCERTAIN: "picked as uncertain",
    Pick.CHECK: "random checks",
    Pick.RECHECK: "looked at twice",
    Pick.CHOSEN: "chosen by you",
    Pick.IMPORTED: "imported",
}


def percent(share: float | None, digits: int = 2) -> str:
    return "undefined" if share is None else f"{share * 100:.{digits}f}%"


def headline(report: Report) -> list[str]:
    if not report.ccv:
        return [
            f"Too few labels for a report: label {report.labels_needed} more, with both spam and "
            f"ham among them. So far there are {_classes(report)}."
        ]
    counts = report.ccv.counts
    mostly_hard = 2 * report.picks[Pick.UNCERTAIN] > report.picks.total()
    return [
        *["These figures are for the hardest messages, not for the mailbox."] * mostly_hard,
        _loss("Good mail lost", counts.fp, counts.fp + counts.tn, counts.ham_lost, "good", "spam"),
        _loss("Spam missed", counts.fn, counts.fn + counts.tp, counts.spam_missed, "spam", "ham"),
    ]


def basis(report: Report) -> list[str]:
    """What the figures rest on, and how far to trust them."""
    if not report.ccv:
        return []
    picks = ", ".join(
        f"{report.picks[p]:,} {text}" for p, text in _PICKS.items() if report.picks[p]
    )
    lines = [
        "Each fold trains on earlier mail and tests on the mail that came next "
        f"(k = {report.used.k}, v = {report.used.v}). "
        f"It rests on your labels alone: {_classes(report)}; {picks}."
    ]
    if report.used.k != report.asked.k:
        lines.append(f"There are few labels, so k was lowered from {report.asked.k}.")
    if report.left_out:
        left = ", ".join(f"{count:,} {what}" for what, count in report.left_out.items())
        lines.append(f"Left out: {left}.")
    if blind := sum(not fold.learned_both for fold in report.ccv.folds):
        lines.append(f"{blind} of the folds (marked *) had mail of one class only to train on.")
    if report.picks[Pick.UNCERTAIN]:
        lines.append(
            "Uncertain picks are the hardest messages there are, so expect better on the "
            "mailbox than these figures say."
        )
    if rate := mailbox_error(report.checks):
        wrong = sum(check.was_wrong for check in report.checks)
        lines.append(
            f"For the whole mailbox, go by the random checks: the filter had {wrong} of "
            f"{len(report.checks)} wrong at the time, which weighs out to {_with_interval(rate)}."
        )
    return lines


def comparison(report: Report) -> list[str]:
    lines = []
    for name, validation in _comparisons(report).items():
        if report.ccv and validation:
            gap, p = validation.gap_over(report.ccv)
            chance = "undefined" if p is None else f"{p:.2g}"
            lines.append(
                f"{name}: {gap * 100:+.2f} points of accuracy (paired t-test, p = {chance})."
            )
    return lines


def figure_rows(report: Report) -> list[tuple[str, ...]]:
    return [
        (name, *map(percent, _figures(v.counts).values()), percent(v.area_above_roc, 3))
        for name, v in {"Chronological": report.ccv, **_comparisons(report)}.items()
        if v
    ]


def fold_rows(ccv: Validation) -> list[tuple[str, ...]]:
    return [
        (
            f"{number}{'' if fold.learned_both else '*'}",
            *(str(iso_time(t))[:10] for t in (fold.train_end, fold.test_start, fold.test_end)),
            _out_of(fold.counts.fp, fold.counts.tn),
            _out_of(fold.counts.fn, fold.counts.tp),
            percent(fold.counts.accuracy),
        )
        for number, fold in enumerate(ccv.folds, 1)
    ]


def plot(ccv: Validation, width: int = 66) -> str:
    times = np.array([fold.test_start for fold in ccv.folds], "datetime64[s]")
    wrong = [100 * (1 - (fold.counts.accuracy or 0)) for fold in ccv.folds]
    return str(
        plot_to_string(
            wrong,
            times,
            title="Wrong verdicts on each fold's test mail",
            lines=True,
            color=False,
            character_set="braille",
            height=7,
            width=width,
            y_min=0,
            y_max=max(wrong) * 1.1 or 1,
            y_unit="%",
            x_gridlines=[],
            y_gridlines=[],
        )
    )


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, *rows]
    widths = [max(len(line[at]) for line in lines) for at in range(len(columns))]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
        for line in lines
    )


def chronological_text(report: Report) -> str:
    pieces = [_paragraph(headline(report)), _paragraph(basis(report))]
    if report.ccv:
        pieces += [
            table(FIGURE_COLUMNS, figure_rows(report)[:1]),
            plot(report.ccv),
            table(FOLD_COLUMNS, fold_rows(report.ccv)),
        ]
    return "\n\n".join(filter(None, pieces))


def comparison_text(report: Report) -> str:
    return f"{table(FIGURE_COLUMNS, figure_rows(report))}\n\n{_paragraph(comparison(report))}"


def full_text(report: Report) -> str:
    pieces = [chronological_text(report), *([comparison_text(report)] if report.shuffled else [])]
    return "\n\n".join(pieces) + "\n"


def as_json(report: Report) -> dict[str, object]:
    mailbox = mailbox_error(report.checks)
    return {
        "summary": [*headline(report), *basis(report), *comparison(report)],
        **asdict(report.used),
        "k_asked": report.asked.k,
        "labels": {label.value: report.labels[label] for label in Label},
        "picks": dict(report.picks),
        "left_out": dict(report.left_out),
        "labels_needed": report.labels_needed,
        "checks": {
            "count": len(report.checks),
            "wrong": sum(check.was_wrong for check in report.checks),
            "mailbox_error": mailbox and mailbox._asdict(),
        },
        "ccv": _validation_json(report.ccv, None),
        "shuffled": _validation_json(report.shuffled, report.ccv),
        "shuffled_windows": _validation_json(report.shuffled_windows, report.ccv),
    }


def _validation_json(validation: Validation | None, ccv: Validation | None) -> object:
    if not validation:
        return None
    counts = validation.counts
    rates = {"ham_lost": counts.ham_lost, "spam_missed": counts.spam_missed}
    gap = dict(zip(("gap", "p_value"), validation.gap_over(ccv), strict=True)) if ccv else {}
    return {
        **_figures(counts),
        "one_minus_roca": validation.area_above_roc,
        **{name: rate and rate._asdict() for name, rate in rates.items()},
        **gap,
        "folds": [_fold_json(fold, dated=ccv is None) for fold in validation.folds],
    }


def _fold_json(fold: Fold, *, dated: bool) -> dict[str, object]:
    times = {
        name: iso_time(getattr(fold, name)) for name in ("train_end", "test_start", "test_end")
    }
    mistakes = [{"id": mistake.id, "label": mistake.label} for mistake in fold.mistakes]
    return {
        **asdict(fold.counts),
        **_figures(fold.counts),
        "one_minus_roca": fold.area_above_roc,
        "learned_both_classes": fold.learned_both,
        **(times | {"mistakes": mistakes} if dated else {}),
    }


def _figures(counts: Counts) -> dict[str, float | None]:
    return {"accuracy": counts.accuracy, "precision": counts.precision, "recall": counts.recall}


def _comparisons(report: Report) -> dict[str, Validation | None]:
    return {
        "Shuffled, all mail": report.shuffled,
        "Shuffled, same windows": report.shuffled_windows,
    }


def _loss(name: str, count: int, total: int, rate: Rate | None, kind: str, called: str) -> str:
    if not rate:
        return f"{name}: undefined, as there was no {kind} mail to test on."
    counted = f"{count:,} of {total:,} {kind} messages were called {called}"
    return f"{name}: {counted}, {_with_interval(rate)}."


def _with_interval(rate: Rate) -> str:
    return "{} (95% interval {} to {})".format(*(percent(x, 2 if x < 0.01 else 1) for x in rate))


def _out_of(wrong: int, right: int) -> str:
    return f"{wrong:,}/{wrong + right:,}" if wrong + right else "undefined"


def _classes(report: Report) -> str:
    return f"{report.labels[Label.SPAM]:,} spam and {report.labels[Label.HAM]:,} ham"


def _paragraph(lines: list[str]) -> str:
    return "\n".join(fill(line, 79) for line in lines)
