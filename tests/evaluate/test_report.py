import json

import numpy as np
import pytest
from scipy.stats import binomtest, ttest_rel
from sklearn.metrics import roc_auc_score

from mailtriage.evaluate import folds, metrics
from tests.support import message, sample, write_mbox


def report(cli, *options):
    return json.loads(cli("report", "--json", *options).stdout)


def learn(cli, folder, labelled):
    spam, ham = (
        write_mbox(folder / kind, [raw for raw, label in labelled if label == kind])
        for kind in ("spam", "ham")
    )
    cli("learn", "--spam", spam, "--ham", ham)


def test_the_folds_are_those_of_the_paper():
    splits = list(folds.chronological(19, 10, 2))
    assert len(splits) == 10
    for first, split in enumerate(splits):
        window = list(range(first, first + 10))
        assert [part.tolist() for part in split] == [window[:7], window[7:9], window[9:]]
    assert sorted(np.concatenate([s.test for s in folds.shuffled(50, 10, 2)])) == list(range(50))
    for split, mixed in zip(splits, folds.shuffled_windows(19, 10, 2), strict=True):
        assert list(map(len, split)) == list(map(len, mixed))
        assert set(np.concatenate(split)) == set(np.concatenate(mixed))


@pytest.mark.parametrize("name", ["svm", "bayes", "network"])
def test_no_fold_sees_the_future(cli, tmp_path, name):
    """Turning every later label round must leave the earlier folds exactly as they were."""
    labelled, other = sample()[:180], {"spam": "ham", "ham": "spam"}
    learn(cli, tmp_path, labelled)
    before = report(cli, "-k", 5, "-v", 1, "--filter", name)["ccv"]["folds"]
    learn(cli, tmp_path, [(raw, other[label]) for raw, label in labelled[120:]])
    after = report(cli, "-k", 5, "-v", 1, "--filter", name)["ccv"]["folds"]
    assert after[:2] == before[:2]
    # The third fold's test labels were turned: the same verdicts, marked the other way.
    assert (after[2]["tp"], after[2]["tn"]) == (before[2]["fp"], before[2]["fn"])
    assert all(fold["train_end"] <= fold["test_start"] <= fold["test_end"] for fold in before)


def test_the_report_gives_words_a_plot_and_a_file(cli, tmp_path):
    cli.teach(tmp_path, 190)
    text = cli("report", "--output", tmp_path / "report.txt").stdout.decode()
    result = report(cli)
    lost = sum(fold["fp"] for fold in result["ccv"]["folds"])
    assert text.startswith(f"Good mail lost: {lost} of ")
    assert "paired t-test" in text
    assert "┌─" in text
    assert (tmp_path / "report.txt").read_text(encoding="utf-8").split() == text.split()
    assert [len(result[name]["folds"]) for name in ("ccv", "shuffled")] == [10, 10]


def test_few_labels_lower_k_and_fewer_say_how_many_are_needed(cli, tmp_path):
    cli.teach(tmp_path, 15)
    assert b"label 10 more" in cli("report").stdout
    cli.teach(tmp_path, 45)
    result = report(cli)
    assert result["k"] == 5
    assert any("lowered from 10" in line for line in result["summary"])


def test_a_fold_of_one_class_is_undefined(cli, tmp_path):
    def dated(n, kind):
        return message(
            f"{kind} {n}", headers=f"Received: by x; {n + 1} Jan 2026 10:00 +0000\n"
        ), kind

    learn(cli, tmp_path, [dated(n, "spam" if n < 3 else "ham") for n in range(25)])
    ccv = report(cli)["ccv"]
    assert (ccv["recall"], ccv["folds"][0]["one_minus_roca"]) == (None, None)
    assert b"Spam missed: undefined" in cli("report").stdout


def test_impossible_options_are_refused(cli):
    assert b"k at least v + 2" in cli("report", "-k", 3, "-v", 2, expect=1).stderr


def test_the_statistics_agree_with_scipy_and_scikit_learn():
    random = np.random.default_rng(0)
    margins, spam = random.integers(0, 20, 200).astype(np.float32), random.random(200) < 0.4
    assert metrics.area_above_roc(margins, spam) == pytest.approx(1 - roc_auc_score(spam, margins))
    first, second = random.random((2, 10))
    assert metrics.paired_p_value(first, second) == pytest.approx(ttest_rel(first, second).pvalue)
    interval = binomtest(3, 70).proportion_ci(method="wilson")
    assert metrics.wilson(3, 70)[1:] == pytest.approx(tuple(interval), abs=1e-4)
