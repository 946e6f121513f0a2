"""A piped label and a delivery never wait for long work."""

import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from mailtriage.core.refitting import QUICK_FIT
from mailtriage.errors import TriageError
from mailtriage.store import database
from mailtriage.store.entries import Entry, Label, Pick
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore
from mailtriage.store.locks import exclusive
from tests.actions.mail import like
from tests.support import COMMAND, message


def score(cli, raw):
    return float(cli("classify", "-e", input=raw).stdout.partition(b"=")[2][:8])


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_piped_label_is_saved_and_learned_while_mail_is_being_indexed(cli, tmp_path):
    cli.teach(tmp_path, 60)
    before = score(cli, like("ham", 1))
    with exclusive(cli.home / "cache/indexing.lock"):
        assert cli("learn", "--spam", "-", input=like("ham")).stdout == b"1 new spam\n"
        assert score(cli, like("ham", 1)) > before + 0.1


def test_with_many_labels_others_go_on_while_one_process_fits(cli, tmp_path):
    cli.teach(tmp_path, QUICK_FIT + 50)
    home, before = Home(cli.home), score(cli, like("ham", 1))
    with exclusive(home.fit_lock):
        cli("learn", "--spam", "-", input=like("ham"))
        assert score(cli, like("ham", 1)) == before
    soon(lambda: score(cli, like("ham", 1)) > before + 0.01)
    continued = score(cli, like("ham", 1))
    with exclusive(home.fit_lock):
        home.filter.unlink()
        command = [*COMMAND, "classify", "-p", "-e"]
        delivered = subprocess.check_output(command, input=like("spam"), timeout=60)
    assert delivered == b"X-Mailtriage: unsure; score=0.500000\n" + like("spam")
    soon(lambda: score(cli, like("ham", 1)) == pytest.approx(continued, abs=2e-3))
    with exclusive(home.fit_lock):  # so that the fit does not outlive the test
        pass


def test_a_locked_store_is_not_blamed_on_the_disk(cli, home, monkeypatch):
    cli("learn", "--spam", "-", input=message())
    monkeypatch.setattr(database, "PATIENCE", 0.1)
    with (
        closing(LabelStore(Home(home))) as store,
        closing(sqlite3.connect(store.home.labels)) as other,
    ):
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(TriageError, match=r"Another program has kept .* locked"):
            store.record([Entry("0" * 32, Label.HAM, Pick.CHOSEN)], [])
