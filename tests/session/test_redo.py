import pytest

from mailtriage.errors import TriageError
from mailtriage.store.label_store import Label, Pick
from tests.session.driving import open_session, settle, teach


def standing(session):
    """Every step but for its number, and every stored copy."""
    steps = [[e._replace(step=0) for e in step] for step in session.labels.steps.values()]
    return steps, {id: session.workspace.store.copy_of(id) for id in session.labels.current}


def test_redo_restores_every_step_whole_after_the_mail_has_gone(home, maildir):
    session = open_session(home, maildir)
    first, *_ = teach(session, 31)
    session.label(None)
    session.decide(first, Label.HAM)
    session.decide(first, Label.SPAM)
    lead = settle(session)
    session.label(Label.SPAM, [row for row in (1, 2, 3) if row != lead.row])
    before = standing(session)
    assert session.labels.picks[Pick.CHECK]
    while session.undo():
        pass
    for file in (maildir / "cur").iterdir():
        file.unlink()
    while session.redo():
        pass
    assert standing(session) == before
    assert session.undo()[0].message == lead.id


def test_a_new_label_ends_the_chain(home, maildir):
    session = open_session(home, maildir)
    teach(session, 3)
    session.undo()
    session.undo()
    session.label(Label.HAM)
    assert session.redo() == []


@pytest.mark.parametrize("undo_first", [True, False])
def test_redo_never_overrules_another_program(home, maildir, undo_first):
    session, other = open_session(home, maildir), open_session(home, maildir)
    session.decide(session.offer(1), Label.SPAM)
    session.decide(session.offer(2), Label.SPAM, [3, 4])
    if undo_first:
        assert session.undo() and session.undo()
    for row in (1, 3):
        other.decide(other.offer(row), Label.HAM)
    if not undo_first:
        assert session.undo() and session.undo()
    with pytest.raises(TriageError, match="Another program"):
        session.redo()
    session.redo()
    labels = [session.labels.label_of(session.offer(row).id) for row in (1, 2, 3, 4)]
    assert labels == ["ham", "spam", "ham", "spam"]


def test_redo_does_not_bring_back_what_was_forgotten(home, maildir):
    session = open_session(home, maildir)
    offer = session.offer(1)
    session.decide(offer, Label.SPAM)
    session.undo()
    session.workspace.store.forget([offer.id])
    with pytest.raises(TriageError, match="forgotten"):
        session.redo()
    assert session.workspace.store.copy_of(offer.id) is None
