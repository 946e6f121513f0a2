"""The report and the experiments as JSON."""

from dataclasses import asdict

from mailtriage.evaluate import experiments_text, report_text
from mailtriage.evaluate.answers import Answers
from mailtriage.evaluate.experiments import Experiments, Fold, Validation
from mailtriage.evaluate.forecast import Forecast, Future
from mailtriage.evaluate.metrics import Counts
from mailtriage.evaluate.report import Report
from mailtriage.index.database import Index
from mailtriage.learn.verdict import Caution
from mailtriage.mail.arrival import iso_time
from mailtriage.store.entries import Label

Json = dict[str, object]


def as_json(report: Report, experiments: Experiments, index: Index) -> Json:
    answers, ccv, shuffled = report.answers, experiments.ccv, experiments.shuffled
    labelled = answers.spam[answers.labelled]
    found: Json = {
        "summary": [
            report_text.headline(report),
            *report_text.advice(report),
            *report_text.basis(report),
            *experiments_text.comparison(experiments),
        ],
        "future": _future(report, report.forecast, index) if report.forecast else None,
        "lacking": report.lack,
        "checks_needed": report.outlook.checks_needed,
        "basis": answers.basis,
        "labels": {Label.SPAM: int(labelled.sum()), Label.HAM: int((~labelled).sum())},
        "verdicts": len(answers.rows) - len(labelled),
        **asdict(experiments.used),
        "k_asked": experiments.asked.k,
        "labels_needed": experiments.labels_needed,
    }
    if not ccv or not shuffled or not (windows := experiments.shuffled_windows):
        return found | dict.fromkeys(("ccv", "shuffled", "shuffled_windows"))
    dated = [
        _fold(fold) | _test_mail(fold.train_end, fold.test, fold.mistakes, index)
        for fold in ccv.folds
    ]
    return found | {
        "ccv": _validation(ccv) | {"folds": dated},
        "shuffled": _validation(shuffled)
        | shuffled.gap_by_fold(ccv)._asdict()
        | {"same_messages": shuffled.gap_by_message(ccv)._asdict()},
        "shuffled_windows": _validation(windows) | windows.gap_by_fold(ccv)._asdict(),
    }


def _future(report: Report, forecast: Forecast, index: Index) -> Json:
    return {
        **_shares(forecast.future(report.cutoffs)),
        "by_caution": {c: _shares(forecast.future(forecast.cutoffs.at(c))) for c in Caution},
        "by_age": [
            {"days": age.seconds / report_text.DAY, "spam_caught": age.spam_caught}
            for age in report.ages or ()
        ],
        "folds": [
            fold.outcome(report.cutoffs)._asdict()
            | _test_mail(fold.train_end, fold.test, fold.mistakes(report.cutoffs), index)
            for fold in forecast.folds
        ],
    }


def _shares(future: Future) -> Json:
    shares: Json = {"spam_share": future.spam_share}
    for name in ("spam_caught", "ham_lost", "unsure"):
        shares[name], *shares[f"{name}_range"] = getattr(future, name)
    return shares


def _test_mail(train_end: int, test: Answers, mistakes: Answers, index: Index) -> Json:
    rows = mistakes.rows.tolist()
    ids = index.ids_of(rows)
    return {
        "train_end": iso_time(train_end),
        "test_start": iso_time(int(test.times[0])),
        "test_end": iso_time(int(test.times[-1])),
        "mistakes": [
            {"id": ids[row], "label": Label.SPAM if spam else Label.HAM}
            for row, spam in zip(rows, mistakes.spam, strict=True)
            if row in ids
        ],
    }


def _validation(validation: Validation) -> Json:
    counts = validation.counts
    rates = {"ham_lost": counts.ham_lost, "spam_missed": counts.spam_missed}
    return {
        **_figures(counts, validation.area_above_roc),
        **{name: rate and rate._asdict() for name, rate in rates.items()},
        "folds": [*map(_fold, validation.folds)],
    }


def _fold(fold: Fold) -> Json:
    figures = _figures(fold.counts, fold.area_above_roc)
    return {**asdict(fold.counts), **figures, "learned_both_classes": fold.learned_both}


def _figures(counts: Counts, area_above_roc: float | None) -> Json:
    return {
        "accuracy": counts.accuracy,
        "precision": counts.precision,
        "recall": counts.recall,
        "one_minus_roca": area_above_roc,
    }
