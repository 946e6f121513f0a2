import pytest

from mailtriage.core.one_message import label_piped
from mailtriage.mail.message import Message
from mailtriage.store.entries import Label, Pick
from mailtriage.store.home import Home
from mailtriage.store.locks import exclusive
from tests.core.driving import Session, truth
from tests.support import answers, message, sample, write_maildir, write_mbox


def test_sixty_keys_sort_most_of_the_mailbox(home, maildir, cli):
    Session(home, maildir).teach(60)
    records = cli.records(maildir)
    assert sum(record["source"] == "user" for record in records) >= 58
    assert sum(record["label"] != answers()[record["message_id"]] for record in records) <= 12


def test_undo_goes_back_through_earlier_sessions(home, maildir):
    first = Session(home, maildir)
    shown = [question.id for question in first.teach(5)]
    first.core.close()
    session = Session(home, maildir)
    assert session.settle().id not in shown
    for id in reversed(shown):
        assert session.undo()
        assert session.settle().id == id
    assert not session.undo()
    assert not session.decisions.labelled


def test_the_message_on_screen_stays_while_the_queue_is_refined(home, maildir):
    session = Session(home, maildir)
    session.teach(3)
    question = session.now.question
    other = Session(home, maildir)
    other.label(Label.SPAM, session.now.queue.questions[0])
    assert session.settle() is question
    assert session.now.filter.spam + session.now.filter.ham == 4
    assert session.now.is_settled


def test_checks_are_scored_before_they_are_learned_and_settle_to_one_key_in_ten(home, maildir):
    session = Session(home, maildir)
    asked = session.teach(105)
    places = [at for at, question in enumerate(asked) if question.pick is Pick.CHECK]
    assert places[-1] - places[-2] == 10
    scored = [guess.margin for guess in session.decisions.guesses(session.now.pool) if guess.weight]
    assert scored == [asked[at].margin for at in places]


def test_many_piped_labels_give_no_estimate_until_checks_have_been_answered(home, maildir):
    Session(home, maildir).core.close()
    with exclusive(Home(home).fit_lock):  # as if another process were fitting, to spare 200 fits
        for raw, kind in sample()[300:500]:
            label_piped(Home(home), Message(raw), Label(kind))
    session = Session(home, maildir)
    session.teach(10)
    assert not session.now.estimate
    assert not session.now.is_done
    session.teach(30)
    assert session.now.estimate


@pytest.mark.parametrize("rare", ["spam", "ham"])
def test_the_cold_start_finds_a_class_that_is_two_percent_of_the_mail(tmp_path, rare):
    common = [raw for raw, kind in sample() if kind != rare][:294]
    keys = []
    for choice in range(5):
        few = [raw for raw, kind in sample() if kind == rare][choice:120:20]
        session = Session(tmp_path / f"home{choice}", write_mbox(tmp_path / "m", common + few))
        keys.append(next(key for key in range(1, 300) if truth(*session.teach(1)) == rare))
    assert sum(keys) / len(keys) < 43 / 2  # random picks take 43 keys


def test_the_first_message_is_from_junk_which_is_no_label(home, maildir):
    write_maildir(maildir / ".Junk", [message("Filed as junk")])
    session = Session(home, maildir)
    assert session.settle().view.subject == "Filed as junk"
    assert not session.decisions.labelled


def test_a_slip_is_listed_and_offered_again(home, maildir):
    session = Session(home, maildir)
    taught = set(session.now.pool.rows_of(q.id for q in session.teach(50)).tolist())
    sure = session.question(min(set(range(1, 301)) - taught, key=session.now.scores.margins.item))
    session.label(Label.SPAM, sure)
    session.settle()
    assert sure.id in session.now.slips
    assert (sure.id, Pick.RECHECK) in [
        (question.id, question.pick) for question in session.teach(30)
    ]
    assert session.decisions.label_of(sure.id) is Label.HAM


def test_a_rewritten_mbox_never_gives_the_wrong_message(home, tmp_path):
    raws = [message(f"Number {n}", f"Body {n}") for n in range(10, 30)]
    session = Session(home, write_mbox(tmp_path / "mail", raws))
    ids = session.storage.index.ids_of(range(1, 21))
    write_mbox(tmp_path / "mail", raws[::-1])
    assert [session.question(row) for row in ids] == [None] * 20
    session.read_mail()
    assert {row: session.question(row).id for row in ids} == ids
    assert set(ids.values()) == {Message(raw).id for raw in raws}
