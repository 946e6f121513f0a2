import json
import os
import re
from collections import Counter
from email.utils import formatdate

import numpy as np
import pytest
from scipy.stats import binomtest, ttest_rel
from sklearn.metrics import roc_auc_score

from mailtriage.core import events
from mailtriage.evaluate import folds, metrics
from mailtriage.store.entries import Label
from tests.core.driving import Session
from tests.support import Cli, message, sample, write_maildir, write_mbox


def report(cli, *options):
    return json.loads(cli("report", "--json", *options).stdout)


def words(cli, *options):
    return " ".join(cli("report", *options).stdout.decode().split())


def verdicts(cli, path, mail):
    listing = cli("classify", write_mbox(path, mail)).stdout.decode()
    return Counter(line.split()[0] for line in listing.splitlines())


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


def test_no_fold_of_the_forecast_sees_the_future(cli, tmp_path):
    labelled, other = sample()[:420], {"spam": "ham", "ham": "spam"}
    learn(cli, tmp_path, labelled)
    before = report(cli)["future"]["folds"]
    learn(cli, tmp_path, [(raw, other[label]) for raw, label in labelled[-30:]])
    after = report(cli)["future"]["folds"]
    assert len(before) > 3
    assert after[:-1] == before[:-1]
    assert after[-1]["unsure"] == before[-1]["unsure"]
    assert after[-1]["spam"] != before[-1]["spam"]
    assert all(fold["train_end"] <= fold["test_start"] for fold in before)


def test_a_fold_catches_what_classify_does_with_the_same_earlier_mail(cli, tmp_path):
    learn(cli, tmp_path, sample())
    last = report(cli)["future"]["folds"][-1]
    block, earlier = sample()[-(size := last["spam"] + last["ham"]) :], Cli(tmp_path / "earlier")
    learn(earlier, tmp_path, sample()[:-size])
    spam, ham = (
        verdicts(earlier, tmp_path / "block", [raw for raw, kind in block if kind == wanted])
        for wanted in ("spam", "ham")
    )
    assert 0 < last["caught"] < last["spam"] == spam.total()
    assert [last[name] for name in ("caught", "lost", "unsure")] == pytest.approx(
        [spam["spam"], ham["spam"], spam["unsure"] + ham["unsure"]], abs=1
    )


def test_the_report_of_a_sorted_mailbox_comes_true(home, cli, tmp_path):
    mailbox = write_mbox(tmp_path / "Inbox", [raw for raw, _ in sample()[:500]])
    session = Session(home, mailbox)
    session.teach(68)
    assert "it will catch more once the app says done" in words(cli, mailbox)
    session.teach_until_done()
    result, text = report(cli, mailbox), words(cli, mailbox)
    assert "Go on labelling" not in text
    assert result["basis"] == "labels and verdicts"
    assert result["verdicts"] > 300
    assert f" labels and {result['verdicts']} verdicts" in text
    assert re.match(r"Of 1,000 new messages, expect \d+ of \d+ spam caught \(\d+ to \d+\)", text)
    future = result["future"]
    for kind, name in (("spam", "spam_caught"), ("ham", "ham_lost")):
        found = verdicts(cli, tmp_path / kind, [r for r, k in sample()[500:600] if k == kind])
        low, high = future[f"{name}_range"]
        assert low <= found["spam"] / found.total() <= high < 1
    caught = [future["by_caution"][level]["spam_caught"] for level in ("high", "normal", "low")]
    assert caught[0] < caught[1] == future["spam_caught"] < caught[2]
    assert [age["days"] for age in future["by_age"]] == sorted(a["days"] for a in future["by_age"])
    assert all(fold["train_end"] <= fold["test_start"] for fold in future["folds"])
    for fold in future["folds"]:
        assert len(fold["mistakes"]) == fold["lost"] + fold["spam"] - fold["caught"]
    assert "Filter's age" in text
    other = write_mbox(tmp_path / "Other", [raw for raw, _ in sample()[-30:]])
    assert "the mail that you sorted" in words(cli, other)
    assert "the mail that you sorted" not in text
    assert "t-test" not in text
    alone = report(cli, mailbox, "--labels-only")
    assert (alone["basis"], alone["verdicts"]) == ("labels", 0)
    assert alone["future"]["spam_caught"] < future["spam_caught"]
    assert "as hard as those you labelled" in alone["summary"][0]
    cli(
        "learn", "--spam", write_mbox(tmp_path / "s", [r for r, k in sample()[600:] if k == "spam"])
    )
    assert report(cli, mailbox)["future"]["spam_share"] == future["spam_share"]
    write_mbox(mailbox, [raw for raw, kind in sample()[:500] if kind == "ham"])
    assert "If Junk has been emptied" in words(cli, mailbox)


def test_imports_from_a_time_with_one_class_are_not_tested(home, cli, tmp_path):
    earlier, own, later = sample()[:150], sample()[150:450], sample()[450:]
    maildir = write_maildir(tmp_path / "Mail", [raw for raw, _ in own[60:]])
    Session(home, maildir).teach_until_done()
    for number in range(12):
        undated = maildir / f"cur/note{number}:2,S"
        undated.write_text(f"From: ann@example.com\nSubject: Note {number}\n\nWater the beans.\n")
        os.utime(undated, (0, 0))
    share = report(cli, maildir)["future"]["spam_share"]
    cli("learn", "--spam", write_mbox(tmp_path / "old", [r for r, k in earlier if k == "spam"]))
    assert report(cli, maildir)["future"]["spam_share"] == share
    spam = [(raw, kind) for raw, kind in later if kind == "spam"]
    learn(cli, tmp_path, spam + [(raw, kind) for raw, kind in own[:60] if kind == "ham"])
    assert report(cli, maildir)["future"]["spam_share"] == pytest.approx(share, abs=0.08)


def test_too_little_evidence_is_an_answer_and_checks_settle_it(home, maildir, cli):
    assert words(cli, maildir).startswith("Too little evidence to say. It takes labels")
    session = Session(home, maildir)
    session.teach(45)
    result = report(cli, maildir)
    assert (result["future"], result["lacking"]) == (None, "checks")
    assert f"{result['checks_needed']} more random checks" in words(cli, maildir)
    assert session.now.estimate is None
    session.core.apply(events.ChecksWanted())
    session.teach(result["checks_needed"] + 1)  # one message was on the screen already
    assert session.now.estimate
    assert report(cli, maildir)["lacking"] != "checks"


def test_the_checks_count_down_from_the_first_keys(home, maildir, cli):
    session = Session(home, maildir)
    while session.decisions.missing_labels:
        session.teach(1)
    session.core.apply(events.ChecksWanted())
    needed = report(cli, maildir)["checks_needed"]
    session.teach(needed - 2)
    assert report(cli, maildir)["checks_needed"] == 2
    session.teach(2)
    assert session.now.estimate


def test_verdicts_are_no_answers_while_many_are_wrong(home, maildir, cli):
    session = Session(home, maildir)
    for key in range(70):
        session.settle()
        session.label([*Label][key % 2])
    result = report(cli, maildir)
    assert (result["future"], result["lacking"]) == (None, "sorting")
    assert not cli.status(maildir)["done"]


def test_a_filter_ages_when_the_spam_changes(cli, tmp_path):
    random = np.random.default_rng(0)
    letters = np.array([*"abcdefghijklmnopqrstuvwxyz"])
    vocabulary = ["".join(random.choice(letters, 8)) for _ in range(400)]

    def dated(hour):
        kind, first = ("spam", 40 + hour // 6) if hour % 2 else ("ham", 0)
        text = " ".join(random.choice(vocabulary[first : first + 40], 60))
        date = formatdate(1_780_000_000 + 3600 * hour)
        return message(str(hour), text, headers=f"Received: by x; {date}\n"), kind

    learn(cli, tmp_path, [*map(dated, range(700))])
    result = report(cli)
    fresh, *_, oldest = result["future"]["by_age"]
    assert fresh["spam_caught"] > oldest["spam_caught"] + 0.3
    assert result["summary"][1].startswith("Come back within")


def test_a_range_grows_with_uneven_blocks_and_doubtful_answers():
    trials = np.full(4, 100)
    even, uneven = np.full(4, 50), np.array([30, 70, 40, 60])
    steady, doubted = (metrics.next_share(even, trials, doubt) for doubt in (0, 0.1))
    assert steady == metrics.wilson(200, 400)
    assert doubted == pytest.approx((0.5, steady.low - 0.1, steady.high + 0.1))
    assert metrics.next_share(uneven, trials, 0).low < 0.3


def test_labels_without_a_mailbox_are_not_done(cli, tmp_path):
    cli.teach(tmp_path, 60)
    status = cli.status()
    assert (status["estimated_errors"], status["done"]) == (None, False)


def test_lopsided_imports_give_no_estimate_and_are_never_done(maildir, cli, tmp_path):
    spam, ham = ([m for m in sample()[:300] if m[1] == kind] for kind in ("spam", "ham"))
    learn(cli, tmp_path, spam[:80] + ham[:3])
    status = cli.status(maildir)
    assert (status["estimated_errors"], status["done"]) == (None, False)
    assert report(cli, maildir)["future"] is None


def test_the_details_follow_the_report_in_print_and_in_a_file(cli, tmp_path):
    cli.teach(tmp_path, 190)
    text = words(cli, "--details", "--output", tmp_path / "report.txt")
    assert text.startswith("Of 1,000 new messages")
    assert "The answers are your 190 labels alone." in text
    assert "paired t-test" in text
    assert (tmp_path / "report.txt").read_text(encoding="utf-8").split() == text.split()
    result = report(cli)
    assert [len(result[name]["folds"]) for name in ("ccv", "shuffled")] == [10, 10]
    assert result["shuffled"]["same_messages"]["gap"] != result["shuffled"]["gap"]


def test_few_labels_lower_k_and_fewer_say_how_many_are_needed(cli, tmp_path):
    cli.teach(tmp_path, 15)
    assert "label 10 more" in words(cli, "--details")
    cli.teach(tmp_path, 45)
    assert report(cli)["k"] == 5
    assert "lowered from 10" in words(cli, "--details")


def test_a_fold_of_one_class_is_undefined(cli, tmp_path):
    def dated(n, kind):
        return message(
            f"{kind} {n}", headers=f"Received: by x; {n + 1} Jan 2026 10:00 +0000\n"
        ), kind

    learn(cli, tmp_path, [dated(n, "spam" if n < 3 else "ham") for n in range(25)])
    ccv = report(cli)["ccv"]
    assert (ccv["recall"], ccv["folds"][0]["one_minus_roca"]) == (None, None)
    assert "undefined" in words(cli, "--details")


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
