"""Fu's experiments in words and tables."""

from mailtriage.evaluate.answers import Basis
from mailtriage.evaluate.experiments import Experiments, Gap, Validation
from mailtriage.evaluate.tables import paragraph, percent, table
from mailtriage.mail.arrival import iso_time

_FOLD_COLUMNS = "Fold", "Trained to", "Tested from", "to", "Ham lost", "Missed", "Accuracy"
_FIGURE_COLUMNS = "Validation", "Accuracy", "Precision", "Recall", "1-ROCA"


def as_text(experiments: Experiments) -> str:
    ccv, shuffled, windows = experiments.ccv, experiments.shuffled, experiments.shuffled_windows
    if not ccv or not shuffled or not windows:
        return paragraph(method(experiments))
    named = {
        "Chronological": ccv,
        "Shuffled, all mail": shuffled,
        "Shuffled, same windows": windows,
    }
    pieces = [
        table(_FIGURE_COLUMNS, [(name, *_figures(one)) for name, one in named.items()]),
        "\n".join(paragraph([line]) for line in comparison(experiments)),
        paragraph(method(experiments)),
        table(_FOLD_COLUMNS, _fold_rows(ccv)),
    ]
    return "\n\n".join(pieces)


def method(experiments: Experiments) -> list[str]:
    answers, used = experiments.answers, experiments.used
    classes = f"{answers.spam.sum():,} spam and {(~answers.spam).sum():,} ham"
    if not experiments.ccv:
        return [
            f"Too few labels for the experiments: label {experiments.labels_needed} more. They "
            f"need both classes, and so far {classes} have a label and a date."
        ]
    lines = [
        f"With k = {used.k}, v = {used.v} and the {used.filter} filter, on {classes} by your "
        f"{answers.basis}. Each fold takes the cut-off with the fewest mistakes, so `classify` "
        "loses less and misses more."
    ]
    if answers.basis is Basis.LABELS:
        lines.append("Labels that the app picked are far harder than other mail.")
    if used.k != experiments.asked.k:
        lines.append(f"There are few messages, so k was lowered from {experiments.asked.k}.")
    if blind := sum(not fold.learned_both for fold in experiments.ccv.folds):
        lines.append(f"{blind} of the folds (marked *) had mail of one class only to train on.")
    return lines


def comparison(experiments: Experiments) -> list[str]:
    """The gains in accuracy, each with its paired t-test."""
    ccv, shuffled, windows = experiments.ccv, experiments.shuffled, experiments.shuffled_windows
    if not ccv or not shuffled or not windows:
        return []
    return [
        f"Shuffling all mail gains {_gain(shuffled.gap_by_message(ccv))} by a paired t-test on the "
        f"same messages. The paper pairs unrelated folds: {_gain(shuffled.gap_by_fold(ccv))}.",
        f"Shuffling each window gains {_gain(windows.gap_by_fold(ccv))}.",
    ]


def _gain(gap: Gap) -> str:
    chance = "undefined" if gap.p_value is None else f"{gap.p_value:.2g}"
    return f"{gap.gap * 100:+.2f} points (p = {chance})"


def _figures(validation: Validation) -> list[str]:
    counts = validation.counts
    shares = counts.accuracy, counts.precision, counts.recall
    return [*map(percent, shares), percent(validation.area_above_roc, 3)]


def _fold_rows(ccv: Validation) -> list[tuple[str, ...]]:
    return [
        (
            f"{number}{'' if fold.learned_both else '*'}",
            *(str(iso_time(int(t)))[:10] for t in (fold.train_end, *fold.test.times[[0, -1]])),
            _out_of(fold.counts.fp, fold.counts.tn),
            _out_of(fold.counts.fn, fold.counts.tp),
            percent(fold.counts.accuracy),
        )
        for number, fold in enumerate(ccv.folds, 1)
    ]


def _out_of(wrong: int, right: int) -> str:
    return f"{wrong:,}/{wrong + right:,}" if wrong + right else "none"
