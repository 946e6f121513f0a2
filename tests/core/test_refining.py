"""The work between keys, where a mailbox or the labels are many. The limits are made small."""

import pytest

from mailtriage.core import refining, training
from mailtriage.index import database
from mailtriage.learn import svm
from mailtriage.store.entries import Label
from tests.core.driving import Session, truth
from tests.support import message, write_maildir


def test_the_earlier_filter_keeps_the_queue_full_during_a_long_fit(home, maildir, cli, tmp_path):
    session = Session(home, maildir)
    session.teach(5)
    earlier = session.now.model
    cli.teach(tmp_path, 200)
    asked = set()
    for _ in range(3 * refining.QUEUE):
        assert session.now.question, "a key had to wait for the fit"
        asked.add(session.now.question.id)
        session.label(truth(session.now.question))
        session.step()
        session.step()
    assert len(asked) == 3 * refining.QUEUE
    assert session.now.model is earlier
    session.settle()
    assert session.now.filter.spam + session.now.filter.ham == session.decisions.total


def test_the_first_question_comes_before_a_large_pool_is_loaded(home, maildir, monkeypatch):
    monkeypatch.setattr(refining, "FIRST_POOL", 50)
    Session(home, maildir).core.close()
    session = Session(home, maildir, read=False)
    while not session.now.question:
        session.step()
    assert len(session.now.pool.rows) == 50
    first = session.now.question
    session.label(truth(first))
    session.settle()
    assert (len(session.now.pool.rows), session.now.scores.unlabelled) == (300, 299)
    assert session.now.question.id != first.id


def test_the_first_pool_keeps_the_queue_full_while_the_rest_loads(home, maildir, monkeypatch):
    monkeypatch.setattr(refining, "FIRST_POOL", 50)
    monkeypatch.setattr(database, "ROWS_AT_ONCE", 5)
    Session(home, maildir).core.close()
    session = Session(home, maildir, read=False)
    while not session.now.question:
        session.step()
    for _ in range(2 * refining.QUEUE):
        assert session.now.question, "a key had to wait for the pool"
        session.label(truth(session.now.question))
        session.step()
        session.step()
    assert len(session.now.pool.rows) == 50
    session.settle()
    assert (len(session.now.pool.rows), session.now.scores.unlabelled) == (300, 288)


def test_the_filter_is_the_same_on_both_sides_of_the_table_limit(home, maildir, monkeypatch):
    limit = 20
    monkeypatch.setattr(svm, "TABLE_LIMIT", limit)
    monkeypatch.setattr(training, "TABLE_LIMIT", limit)
    session = Session(home, maildir)
    session.teach(limit - 2)
    has_table = []
    for change in [lambda: session.teach(1)] * 4 + [session.undo] * 4:
        change()
        session.settle()
        has_table.append(session.now.model.from_labels.table is not None)
        rows = session.now.pool.rows
        assert session.now.margins_of(rows) == pytest.approx(session.fresh_margins(rows), abs=2e-3)
    assert has_table == [True, True, False, False, False, True, True, True]


def test_someone_written_to_is_the_first_guess_at_good_mail(home, maildir):
    write_maildir(maildir, [message("A reply", sender="Bo <BO@example.org>")])
    write_maildir(maildir / ".Sent", [message("A question")])
    session = Session(home, maildir)
    question = session.settle()
    assert (question.view.subject, question.written_to) == ("A reply", True)
    session.label(Label.HAM)
    assert not session.settle().written_to
