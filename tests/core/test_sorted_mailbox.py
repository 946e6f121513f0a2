"""What the filter learns from a mailbox's filing and unlabelled mail, and that all agree on it."""

import re
import shutil
from collections import Counter

import numpy as np
import pytest

from mailtriage.core.evidence import gather_evidence
from mailtriage.core.questions import Reason
from mailtriage.learn.verdict import SORTED_CUTOFF, FilterStage
from mailtriage.learn.work import finish
from mailtriage.mail.message import Message
from mailtriage.store.entries import Label
from mailtriage.store.home import Home
from mailtriage.store.saved_filter import load_lesson
from tests.core.driving import Session, truth
from tests.support import message, sample, write_maildir, write_mbox

MISFILED = {Message(raw).id for raw, _ in sample()[:300:12]}


@pytest.fixture
def filed(tmp_path):
    """An inbox and Junk, with every twelfth message in the wrong one."""
    for raw, kind in sample()[:300]:
        in_junk = (kind == "spam") != (Message(raw).id in MISFILED)
        write_maildir(tmp_path / "Mail" / (".Junk" if in_junk else ""), [raw])
    return tmp_path / "Mail"


def verdicts(cli, *paths):
    lines = cli("classify", *paths).stdout.decode().splitlines()
    return {id: (verdict, score) for verdict, score, id, *_ in (x.split("\t") for x in lines)}


def evidence(session):
    return finish(gather_evidence(session.storage, session.now.pool))


def test_the_first_questions_are_likely_misfilings_and_good_mail_in_junk_is_found(home, filed, cli):
    session = Session(home, filed)
    asked = session.teach(60)
    assert sum(question.id in MISFILED for question in asked[:10]) >= 3  # chance gives 1
    good = sum(kind == "ham" for _, kind in sample()[:300:12])
    assert cli.status(filed)["good_in_junk"] == pytest.approx(good, abs=3)


def test_every_command_gives_the_verdicts_of_the_app(home, filed, cli):
    session = Session(home, filed)
    session.teach(70)
    listed = verdicts(cli, filed)
    open_ones = {id: v for id, (v, _) in listed.items() if id not in session.decisions.labelled}
    counts = Counter(open_ones.values())
    assert len(counts) == 3
    assert counts == session.now.tally.verdicts == cli.status(filed)["verdicts"]
    assert {r["id"]: r["verdict"] for r in cli.records(filed)}.items() >= open_ones.items()
    tags = cli("export", filed, "--all", "--format", "notmuch", "--output", "-").stdout.decode()
    assert {verdict: tags.count(f"+predicted-{verdict}") for verdict in counts} == counts
    for raw, _ in sample()[:300:100]:
        verdict, score = listed[Message(raw).id]
        assert cli("classify", "-e", input=raw).stdout.startswith(
            f"{verdict}; score={score[:6]}".encode()
        )
    assert verdicts(cli, filed / ".Junk").items() <= listed.items()


def test_neither_a_sweep_nor_other_mail_nor_emptying_junk_changes_a_verdict(
    home, filed, cli, tmp_path
):
    Session(home, filed).teach(50)
    before = verdicts(cli, filed)
    assert b"Moved" in cli("sweep", filed, "--yes", "--rescue").stdout
    other = write_mbox(tmp_path / "other", [raw for raw, _ in sample()[800:]])
    judged = verdicts(cli, other)
    assert verdicts(cli, filed) == before
    cli("export", filed, "--format", "mbox", "--output", tmp_path / "copy")
    cli("classify", tmp_path / "copy")
    cli("status", filed, "--folder", "Junk=trash")
    assert verdicts(cli, other) == judged
    for file in (filed / ".Junk/cur").iterdir():
        file.unlink()
    cli("status", filed)
    assert verdicts(cli, other) == judged


def test_the_filter_outlasts_the_mail_that_taught_it_and_a_label_overrules_that_mail(
    home, maildir, cli, tmp_path
):
    Session(home, maildir).teach_until_done()
    later = write_mbox(tmp_path / "later", [raw for raw, _ in sample()[300:]])

    def scores_after_a_label(subject):
        cli("learn", "--ham", "-", input=message(subject))
        return np.array([float(score) for _, score in verdicts(cli, later).values()])

    before = scores_after_a_label("Before")
    cli("sweep", maildir, "--yes")
    for gone in (maildir / ".Junk", home / "cache", maildir):
        shutil.rmtree(gone)
        assert abs(scores_after_a_label("Before") - before).mean() < 0.003
    judged = verdicts(cli, later)
    wanted = next(raw for raw, _ in sample()[300:] if judged[Message(raw).id][0] == "spam")
    cli("learn", "--ham", "-", input=wanted)
    next_issue = wanted.replace(b"Message-ID: <", b"Message-ID: <next")
    assert next_issue != wanted
    assert cli("classify", "-e", input=next_issue).stdout.startswith(b"ham")


def test_the_lesson_follows_undo_and_outlasts_it_only_for_deleted_mail(home, maildir):
    session = Session(home, maildir)
    keys = len(session.teach_until_done())

    def lesson_after(step, count):
        for _ in range(count):
            step()
        session.settle()
        return load_lesson(Home(home))

    assert not lesson_after(session.undo, keys - 12).amounts
    lesson = lesson_after(session.redo, keys - 12)
    assert lesson.was_sorted
    for file in maildir.glob("cur/*"):
        file.unlink()
    session.read_mail()
    assert lesson_after(session.undo, keys - 5).amounts == lesson.amounts
    session.core.close()
    for file in home.glob("labels.sqlite3*"):
        file.unlink()
    Session(home, maildir)
    assert not load_lesson(Home(home)).amounts


def test_forgetting_good_mail_condemns_no_other_mail(home, maildir, cli, tmp_path):
    Session(home, maildir).teach_until_done()
    ham = [raw for raw, kind in sample()[:300] if kind == "ham"]
    later = write_mbox(tmp_path / "later", [raw for raw, kind in sample()[300:] if kind == "ham"])
    cli("sweep", maildir, "--yes")
    shutil.rmtree(maildir / ".Junk")
    cli("status", maildir)
    assert load_lesson(Home(home)).amounts
    cli("learn", "--forget", write_mbox(tmp_path / "private", ham[len(ham) // 10 :]))
    assert not load_lesson(Home(home)).amounts
    assert "spam" not in {verdict for verdict, _ in verdicts(cli, later).values()}


def test_a_lesson_of_deleted_spam_alone_casts_no_doubt_on_good_mail(home, maildir, cli, tmp_path):
    session = Session(home, maildir)
    keys = len(session.teach_until_done())
    kinds = dict(sample())
    spam = {
        Message(f.read_bytes()).id: f
        for f in maildir.glob("cur/*")
        if kinds[f.read_bytes()] == "spam"
    }
    for id in spam.keys() - session.decisions.labelled:
        spam[id].unlink()
    session.read_mail()
    for _ in range(keys - 20):
        session.undo()
    session.settle()
    for file in spam.values():
        file.unlink(missing_ok=True)
    cli("status", maildir)
    cli("learn", "--ham", "-", input=message("One more"))
    later = write_mbox(tmp_path / "later", [raw for raw, kind in sample()[300:] if kind == "ham"])
    scores = [float(score) for _, score in verdicts(cli, later).values()]
    assert np.median(scores) < 0.5


def test_after_much_ham_is_forgotten_a_mailbox_teaches_only_once_it_is_sorted(home, maildir, cli):
    session = Session(home, maildir)
    ham = [q.filed.message.raw for q in session.teach(40) if truth(q) == "ham"]
    cli("learn", "--forget", "-", input=ham[0])
    session.read_mail()
    session.settle()
    assert session.now.cutoffs.stage is not FilterStage.LABELS
    cli("learn", "--forget", write_mbox(maildir.parent / "private", ham[1:10]))
    session.read_mail()
    session.teach(12)
    assert session.now.cutoffs.stage is FilterStage.LABELS
    session.teach_until_done()
    assert session.now.cutoffs.stage is not FilterStage.LABELS


def test_keys_in_a_second_mailbox_add_it_to_the_first(home, maildir, tmp_path):
    Session(home, maildir).teach(40)
    second = Session(home, write_mbox(tmp_path / "other", [raw for raw, _ in sample()[-100:]]))
    second.teach(5)
    assert second.now.saved.studied == 300
    second.teach(7)
    assert second.now.saved.studied == 400


def test_done_means_that_a_sweep_leaves_the_inbox_clean(home, maildir, cli):
    session = Session(home, maildir)
    assert len(session.teach_until_done()) < 130
    cli("sweep", maildir, "--yes")
    kinds = dict(sample())
    left, moved = (
        Counter(kinds[file.read_bytes()] for file in (folder / "cur").iterdir())
        for folder in (maildir, maildir / ".Junk")
    )
    assert left["spam"] <= 0.03 * moved["spam"]
    assert not moved["ham"]


def test_it_asks_before_it_calls_spam_the_mail_of_a_sender_of_good_mail(home, maildir):
    session = Session(home, maildir)
    session.teach_until_done()
    rows = session.now.unlabelled()
    *good, plain_spam = rows[session.now.scores.margins[rows].argsort()][[0, 1, 2, -1]].tolist()
    from_ann = [
        re.sub(rb"(?m)^List-Id: .*\n|^From: .*\n", b"", session.question(row).filed.message.raw)
        for row in (*good, plain_spam)
    ]
    write_maildir(maildir, [b"From: ann@example.com\n" + raw for raw in from_ann])
    session.read_mail()
    session.settle()
    (asked,) = (q for q in session.teach_until_done() if q.reason is Reason.REGULAR)
    assert (asked.view.address, truth(asked)) == ("ann@example.com", "spam")


def test_forgetting_all_but_a_little_spam_leaves_the_labels_alone_to_teach(home, maildir, cli):
    session = Session(home, maildir)
    spam = [question for question in session.teach(40) if truth(question) == "spam"]
    forgotten = write_mbox(maildir.parent / "gone", [q.filed.message.raw for q in spam[2:]])
    assert session.now.saved.studied
    cli("learn", "--forget", forgotten)
    session.settle()
    assert not session.now.saved.studied


def test_mail_from_before_the_oldest_junk_is_no_evidence(home, tmp_path):
    recent = sample()[800:]
    old = [raw for raw, _ in sample()[:100]]
    write_maildir(tmp_path / "Mail", old + [raw for raw, kind in recent if kind == "ham"])
    write_maildir(tmp_path / "Mail/.Junk", [raw for raw, kind in recent if kind == "spam"])
    session = Session(home, tmp_path / "Mail")
    folders = evidence(session).filing.folders
    assert not folders[session.now.pool.rows_of(Message(raw).id for raw in old)].any()
    assert set(folders) == {-1, 0, 1}


def test_answered_mail_and_people_written_to_count_as_good_but_are_no_labels(home, maildir):
    ours = message("A reply", sender="Bo <bo@example.org>"), message("Answered")
    write_maildir(maildir, ours[:1])
    write_maildir(maildir, ours[1:], flags="RS")
    write_maildir(maildir / ".Sent", [message("A question")])
    session = Session(home, maildir)
    session.settle()
    rows = session.now.pool.rows_of(Message(raw).id for raw in ours)
    assert (session.now.scores.margins[rows] < -0.25).all()
    assert not session.decisions.labelled


@pytest.mark.parametrize("settings", ['caution = "most"', '[keys]\ncaution = "high"'])
def test_a_mistaken_caution_is_named(home, maildir, cli, settings):
    home.mkdir()
    (home / "config.toml").write_text(settings)
    assert b"`caution`" in cli("status", maildir, expect=1).stderr
    assert b"Caution is high" in cli("classify", "-e", input=message()).stderr


def test_the_first_keys_do_not_weaken_a_filter_that_imports_taught(home, cli, tmp_path):
    cli.teach(tmp_path, 500)
    later = write_mbox(tmp_path / "later", [raw for raw, kind in sample()[700:] if kind == "spam"])

    def caught():
        return sum(verdict == "spam" for verdict, _ in verdicts(cli, later).values())

    before = caught()
    Session(home, write_mbox(tmp_path / "Inbox", [raw for raw, _ in sample()[500:700]])).teach(14)
    assert caught() >= before > 5


def test_much_imported_spam_and_a_little_ham_lose_no_good_mail(cli, tmp_path):
    spam, ham = ([raw for raw, kind in sample() if kind == wanted] for wanted in ("spam", "ham"))
    cli("learn", "--spam", write_mbox(tmp_path / "s", spam))
    cli("learn", "--ham", write_mbox(tmp_path / "h", ham[:12]))
    judged = verdicts(cli, write_mbox(tmp_path / "later", ham[12:]))
    assert "spam" not in {verdict for verdict, _ in judged.values()}


def test_a_mailbox_with_little_good_mail_is_cleaned_and_loses_none_later(home, cli, tmp_path):
    spam, ham = ([raw for raw, kind in sample() if kind == wanted] for wanted in ("spam", "ham"))
    session = Session(home, write_mbox(tmp_path / "Inbox", spam + ham[:40]))
    session.teach_until_done()
    assert SORTED_CUTOFF < session.now.cutoffs.spam < 1
    assert session.now.tally.spam > 0.97 * len(spam)
    judged = verdicts(cli, write_mbox(tmp_path / "later", ham[40:]))
    assert "spam" not in {verdict for verdict, _ in judged.values()}


def test_an_import_that_unsettles_a_sorted_mailbox_says_so(home, cli, tmp_path):
    Session(home, write_mbox(tmp_path / "Inbox", [r for r, _ in sample()[:120]])).teach_until_done()
    spam = [raw for raw, kind in sample()[120:] if kind == "spam"]
    for some, is_done in ((spam[:2], True), (spam, False)):
        said = cli("learn", "--spam", write_mbox(tmp_path / "spam", some)).stderr
        assert cli.status(tmp_path / "Inbox")["done"] is is_done
        assert (b"label until it says done" not in said) is is_done


def test_an_import_of_both_classes_says_so_even_with_no_saved_filter(home, cli, tmp_path):
    Session(home, write_mbox(tmp_path / "Inbox", [r for r, _ in sample()[:120]])).teach_until_done()
    spam, ham = ([r for r, kind in sample()[120:] if kind == wanted] for wanted in ("spam", "ham"))
    Home(home).filter.unlink()
    spam, ham = write_mbox(tmp_path / "spam", spam), write_mbox(tmp_path / "ham", ham[:20])
    assert b"label until it says done" in cli("learn", "--spam", spam, "--ham", ham).stderr
    assert not cli.status(tmp_path / "Inbox")["done"]


def test_one_key_does_not_condemn_much_mail_of_a_sender(home, maildir):
    """It may have been a slip."""
    session = Session(home, maildir)
    session.teach_until_done()
    rows = session.now.unlabelled()
    plain_spam = session.question(int(rows[session.now.scores.margins[rows].argmax()]))
    raw = re.sub(rb"(?m)^(List-Id|From|Subject): .*\n", b"", plain_spam.filed.message.raw)
    issues = [b"From: news@plots.example\nSubject: Issue %d\n%s" % (n, raw) for n in range(12)]
    write_maildir(maildir, issues)
    session.read_mail()
    (first,) = session.now.pool.rows_of([Message(issues[0]).id]).tolist()
    session.label(Label.SPAM, session.question(first))
    session.settle()
    (asked,) = (q for q in session.teach_until_done() if q.reason is Reason.REGULAR)
    assert asked.view.address == "news@plots.example"
