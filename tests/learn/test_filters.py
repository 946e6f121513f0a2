from functools import cache

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC

from mailtriage.evaluate.learners import learner_named
from mailtriage.learn import svm
from mailtriage.learn.clues import clues
from mailtriage.learn.digest import Digest, digest
from mailtriage.learn.estimate import Guess, outlook
from mailtriage.learn.features import BLOCKS, LENGTHS, encode
from mailtriage.learn.grams import WIDTH
from mailtriage.learn.learner import Example
from mailtriage.learn.sampling import draw_check
from mailtriage.learn.work import finish
from mailtriage.mail.message import Message
from tests.support import message, sample


@cache
def digests():
    return [digest(Message(raw)) for raw, _ in sample()[:500]]


def examples(learner, places):
    vectors = learner.encode([digests()[at] for at in places])
    labels = (sample()[at][1] == "spam" for at in places)
    return dict(zip(map(str, places), map(Example, vectors, labels), strict=True))


def matrix(vectors):
    rows = np.zeros((len(vectors), BLOCKS, WIDTH), np.float32)
    for row, vector in zip(rows, vectors, strict=True):
        for side, block in enumerate(vector):
            row[side, block] = LENGTHS[side] / len(block) ** 0.5
    return csr_matrix(rows.reshape(len(vectors), -1))


@pytest.mark.parametrize("one_by_one", [True, False])
def test_the_svm_finds_the_solution_that_scikit_learn_finds(one_by_one):
    learner, filter = svm.Svm(), None
    known = examples(learner, range(130))
    for count in range(1 if one_by_one else 130, 131):
        filter = finish(learner.fit(dict(list(known.items())[:count]), filter))
    reference = LinearSVC(C=svm.C, intercept_scaling=svm.BIAS**0.5, tol=1e-8, max_iter=10**5)
    reference.fit(matrix([e.vector for e in known.values()]), [e.spam for e in known.values()])
    others = encode(digests()[130:250])
    assert filter.margins(others) == pytest.approx(
        reference.decision_function(matrix(others)), abs=2e-3
    )


def test_a_vector_does_not_depend_on_its_neighbours_in_a_batch():
    odd = [Digest(b"", b""), Digest(b"ab", b"abcd"), *digests()[:70]]
    for together, one in zip(encode(odd), odd, strict=True):
        assert all(map(np.array_equal, together, encode([one])[0]))


def test_the_filter_can_tell_mail_apart_by_its_layout_alone():
    def seen(text):
        return encode([digest(Message(message(body=text)))])[0]

    calm, loud = "Rates fell again. Call me today.", "RATES FELL AGAIN.\n\nCALL ME TODAY."
    known = {"calm": Example(seen(calm), False), "loud": Example(seen(loud), True)}
    filter = finish(svm.Svm().fit(known, None))
    margins = filter.margins([seen("Lunch was good. See you."), seen("WIN BIG.\n\nACT NOW.")])
    assert margins[0] < 0 < margins[1]


def test_the_clues_add_up_to_the_margin():
    filter = finish(svm.Svm().fit(examples(svm.Svm(), range(60)), None))
    for raw, _ in sample()[100:110]:
        total = sum(clue.push for clue in clues(filter, Message(raw)).topics) + filter.bias
        margin = filter.margins(encode([digest(Message(raw))]))[0]
        assert total == pytest.approx(margin, abs=1e-4)


def test_the_clues_name_senders_lists_routes_and_phrases():
    def mail(number, sender, route, text, headers=""):
        hop = f"Received: from {route} by mx.example.org; 5 Jan 2026 10:00 +0000\n"
        return Message(message(f"No. {number}", text, sender=sender, headers=hop + headers))

    def pitch(number):
        return mail(
            number, "win@lotto.example", "a.cheap-host.net", "Claim the jackpot, and the car."
        )

    def post(number):
        text, list_id = "The tulips and the roses.", "List-Id: <garden.example.org>\n"
        return mail(number, "ann@example.org", "lists.python.org", text, list_id)

    known = {
        f"{make}{n}": Example(encode([digest(make(n))])[0], make is pitch)
        for make in (pitch, post)
        for n in range(3)
    }
    filter = finish(svm.Svm().fit(known, None))
    spam, ham = clues(filter, pitch(9)), clues(filter, post(9))
    assert {"the sender win@lotto.example", "its route through cheap-host.net"} <= {
        clue.text for clue in spam.topics if clue.push > 0
    }
    assert "the list garden.example.org" in {clue.text for clue in ham.topics if clue.push < 0}
    assert spam.phrases[0].text == "claim the jackpot"
    assert {clue.text for clue in ham.phrases} == {"tulips", "roses"}


def test_a_big_campaign_does_not_swamp_the_filter():
    learner = svm.Svm()
    known, others = examples(learner, range(80)), encode(digests()[80:300])
    lead = next(d for d, (_, kind) in zip(digests(), sample(), strict=False) if kind == "spam")
    copies = encode([lead._replace(body=lead.body + b" %d" % number) for number in range(600)])
    crowded = known | {f"copy{at}": Example(vector, True) for at, vector in enumerate(copies)}
    before, after = (finish(learner.fit(e, None)).margins(others) for e in (known, crowded))
    assert np.abs(before - after).mean() < 0.02


@pytest.mark.parametrize("name", ["svm", "bayes", "network"])
def test_every_filter_learns_the_sample(name):
    learner = learner_named(name)
    held = examples(learner, range(0, 500, 5))
    filter = finish(learner.fit(examples(learner, [at for at in range(500) if at % 5]), None))
    called = filter.margins([example.vector for example in held.values()]) > 0
    assert np.mean(called == [example.spam for example in held.values()]) > 0.85


@pytest.mark.parametrize("name", ["svm", "bayes"])
def test_validation_moves_the_cut_off_to_where_the_classes_part(name):
    learner = learner_named(name)
    training, later = examples(learner, range(100)), examples(learner, range(100, 200))
    vectors = [example.vector for example in later.values()]
    filter, _ = finish(learner.fit_with_validation(training, later, None))
    margins = filter.margins(vectors)
    spam = margins > np.median(margins[margins < 0])  # spam has come to look more like ham
    drifted = dict(zip(later, map(Example, vectors, spam.tolist()), strict=True))
    filter, cutoff = finish(learner.fit_with_validation(training, drifted, None))
    assert cutoff < 0
    assert np.array_equal(filter.margins(vectors) > cutoff, spam)


def test_weighted_checks_estimate_the_error_of_the_whole_mailbox():
    random = np.random.default_rng(0)
    margins = random.uniform(-1, 1, 400).astype(np.float32)
    wrong = random.random(400) < np.where(np.abs(margins) < 0.1, 0.4, 0.02)
    draws = [draw_check(margins, random) for _ in range(6000)]
    assert np.mean([wrong[at] for at, _ in draws]) > 2 * wrong.mean()
    assert np.mean([wrong[at] * weight for at, weight in draws]) == pytest.approx(
        wrong.mean(), rel=0.15
    )


def test_the_estimate_follows_the_filters_record():
    margins = np.linspace(0.4, 1, 1000, dtype=np.float32)
    right, patchy = ([Guess(0.5, 1.0, bool(at % n)) for at in range(1, 41)] for n in (99, 5))
    sound, unsound = (outlook(margins, 1000, record, 100) for record in (right, patchy))
    assert sound.estimate.high < 8
    assert sound.has_few_wrong
    assert unsound.estimate.low <= 200 <= unsound.estimate.high
    assert not unsound.has_few_wrong


def test_few_count_as_wrong_neither_after_few_labels_nor_beside_a_wide_range():
    margins, checks = np.ones(300, np.float32), [Guess(0.5, 1.0, True)] * 40
    assert outlook(margins, 300, checks, 100).has_few_wrong
    assert not outlook(margins, 300, checks, 40).has_few_wrong
    doubted = outlook(margins, 300, [*checks[:10], Guess(0.6, None, False), *checks[:10]], 100)
    assert doubted.estimate.likely <= 3 < 45 < doubted.estimate.high
    assert not doubted.has_few_wrong


def test_no_record_of_other_guesses_stands_in_for_the_checks():
    found = outlook(np.ones(1000, np.float32), 1000, [Guess(0.5, None, True)] * 500, 500)
    assert (found.estimate, found.has_few_wrong, found.checks_needed) == (None, False, 3)
