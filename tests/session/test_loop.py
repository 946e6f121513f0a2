import random

import pytest

from mailtriage.learn.features import encode
from mailtriage.mail.message import Message
from mailtriage.session.training import current_filter
from mailtriage.store.label_store import Label, Pick
from tests.session.driving import open_session, settle, teach, truth
from tests.support import answers, message, sample, write_maildir, write_mbox


def test_sixty_keys_sort_most_of_the_mailbox(home, maildir, cli):
    teach(open_session(home, maildir), 60)
    records = cli.records(maildir)
    assert sum(record["source"] == "user" for record in records) >= 58
    assert sum(record["label"] != answers()[record["message_id"]] for record in records) <= 12


def test_after_any_mix_of_keys_the_filter_is_as_if_fitted_afresh(home, maildir):
    session, chance = open_session(home, maildir), random.Random(0)
    seen = teach(session, 6)
    for _ in range(40):
        roll = chance.random()
        if roll < 0.25:
            session.undo()
        elif roll < 0.4:
            session.decide(session.offer(chance.choice(seen).row), chance.choice(list(Label)))
        else:
            seen.append(settle(session))
            session.label(chance.choice([*Label, None]))
    settle(session)
    (home / "cache/filter.bin").unlink()
    vectors = encode(session.workspace.index.digests(session.plan.pool.rows.tolist()))
    afresh = current_filter(session.workspace).margins(vectors)
    assert session.plan.filter.margins(vectors) == pytest.approx(afresh, abs=2e-3)


def test_undo_goes_back_through_earlier_sessions(home, maildir):
    first = open_session(home, maildir)
    shown = [offer.id for offer in teach(first, 5)]
    first.close()
    session = open_session(home, maildir)
    assert settle(session).id not in shown
    for id in reversed(shown):
        assert session.undo()
        assert settle(session).id == id
    assert not session.undo()
    assert not session.labels.current


def test_the_message_on_screen_stays_while_the_queue_is_refined(home, maildir):
    session = open_session(home, maildir)
    teach(session, 3)
    offer = session.current
    other = open_session(home, maildir)
    other.decide(other.offer(session.plan.queue[0].row), Label.SPAM)
    assert settle(session) is offer
    assert session.plan.filter.spam + session.plan.filter.ham == 4
    assert not session.refine()


def test_one_key_in_ten_is_a_check_scored_before_it_is_learned(home, maildir):
    session = open_session(home, maildir)
    checks = [offer for offer in teach(session, 60) if offer.pick is Pick.CHECK]
    assert len(checks) == 4
    assert [check.margin for check in session.labels.checks()] == [c.margin for c in checks]


@pytest.mark.parametrize("rare", ["spam", "ham"])
def test_the_cold_start_finds_a_class_that_is_two_percent_of_the_mail(tmp_path, rare):
    common = [raw for raw, kind in sample() if kind != rare][:294]
    keys = []
    for choice in range(5):
        few = [raw for raw, kind in sample() if kind == rare][choice:120:20]
        session = open_session(tmp_path / f"home{choice}", write_mbox(tmp_path / "m", common + few))
        keys.append(next(key for key in range(1, 300) if truth(*teach(session, 1)) == rare))
    assert sum(keys) / len(keys) < 43 / 2  # random picks take 43 keys


def test_junk_and_answered_mail_come_first_but_are_not_labels(home, maildir):
    write_maildir(maildir / ".Junk", [message("Filed as junk")])
    write_maildir(maildir, [message("Answered")], flags="RS")
    session = open_session(home, maildir)
    assert settle(session).view.subject == "Filed as junk"
    assert not session.labels.current
    session.label(Label.SPAM)
    assert settle(session).view.subject == "Answered"


def test_a_slip_is_listed_and_offered_again(home, maildir):
    session = open_session(home, maildir)
    taught = {offer.row for offer in teach(session, 50)}
    sure = session.offer(min(set(range(1, 301)) - taught, key=session.plan.margins.item))
    session.decide(sure, Label.SPAM)
    settle(session)
    assert sure.id in session.plan.slips
    assert (sure.id, Pick.RECHECK) in [(offer.id, offer.pick) for offer in teach(session, 30)]
    assert session.labels.label_of(sure.id) is Label.HAM


def test_a_rewritten_mbox_never_gives_the_wrong_message(home, tmp_path):
    raws = [message(f"Number {n}", f"Body {n}") for n in range(10, 30)]
    session = open_session(home, write_mbox(tmp_path / "mail", raws))
    ids = session.workspace.index.ids_of(range(1, 21))
    write_mbox(tmp_path / "mail", raws[::-1])
    assert [session.offer(row) for row in ids] == [None] * 20
    session.workspace.update_index()
    assert {row: session.offer(row).id for row in ids} == ids
    assert set(ids.values()) == {Message(raw).id for raw in raws}
