import pytest

from mailtriage.core.questions import FIRST_CHECK
from mailtriage.errors import TriageError
from mailtriage.store.entries import Label
from tests.core.driving import Session


def standing(session):
    """Every step but for its number, and every stored copy."""
    steps = [
        [e._replace(step=0, seq=0, time=0) for e in step]
        for step in session.decisions.steps.values()
    ]
    return steps, {id: session.storage.store.copy_of(id) for id in session.decisions.labelled}


def test_redo_restores_every_step_whole_after_the_mail_has_gone(home, maildir):
    session = Session(home, maildir)
    first, *_ = session.teach(FIRST_CHECK + 1)
    session.label(None)
    session.label(Label.HAM, first)
    session.label(Label.SPAM, first)
    lead = session.settle()
    session.label(
        Label.SPAM, lead, [row for row in (1, 2, 3) if session.question(row).id != lead.id]
    )
    before = standing(session)
    assert any(answer.weight for answer in session.decisions.answers)
    while session.undo():
        pass
    for file in (maildir / "cur").iterdir():
        file.unlink()
    while session.redo():
        pass
    assert standing(session) == before
    assert session.undo()[0].message == lead.id


def test_a_new_label_ends_the_chain(home, maildir):
    session = Session(home, maildir)
    session.teach(3)
    session.undo()
    session.undo()
    session.label(Label.HAM)
    assert not session.redo()


@pytest.mark.parametrize("undo_first", [True, False])
def test_redo_never_overrules_another_program(home, maildir, undo_first):
    session, other = Session(home, maildir), Session(home, maildir)
    session.label(Label.SPAM, session.question(1))
    session.label(Label.SPAM, session.question(2), [3, 4])
    if undo_first:
        assert session.undo() and session.undo()
    for row in (1, 3):
        other.label(Label.HAM, other.question(row))
    if not undo_first:
        assert session.undo() and session.undo()
    with pytest.raises(TriageError, match="Another program"):
        session.redo()
    session.redo()
    labels = [session.decisions.label_of(session.question(row).id) for row in (1, 2, 3, 4)]
    assert labels == ["ham", "spam", "ham", "spam"]


def test_redo_does_not_bring_back_what_was_forgotten(home, maildir):
    session = Session(home, maildir)
    question = session.question(1)
    session.label(Label.SPAM, question)
    session.undo()
    session.storage.store.forget([question.id])
    with pytest.raises(TriageError, match="forgotten"):
        session.redo()
    assert session.storage.store.copy_of(question.id) is None
