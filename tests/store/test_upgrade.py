"""What the first release stored opens whole.

Never make the fixtures anew: that release wrote them, and they stand for people's stores.
"""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from mailtriage.core.decisions import Decisions
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore
from tests.actions.mail import held
from tests.support import message

FIXTURES = Path(__file__).parent
SUBJECTS = [
    "=?iso-8859-1?q?Gr=FC=DFe?=",
    "=?shift_jis?b?h0CJ74tj?=",
    "=?utf-8?b?0J/RgNC40LLQtdGC?=",
]
ENCODED = [message(subject) for subject in SUBJECTS]
LARGE = message("Large", "A line of a long appendix.\n" * 20_000)

# Dies just before the given SQL statement.
KILLED_UPGRADE = """
import os, signal, sqlite3, sys
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore

left, connect = int(sys.argv[1]), sqlite3.connect

def count(_):
    global left
    if (left := left - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)

def watched(*arguments, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(count)
    return db

sqlite3.connect = watched
LabelStore(Home.default()).close()
"""


def install(cli, fixture):
    shutil.rmtree(cli.home, ignore_errors=True)
    cli.home.mkdir()
    shutil.copy(FIXTURES / fixture, cli.home / "labels.sqlite3")


def decisions_in(home):
    with closing(LabelStore(Home(home))) as store:
        return Decisions().after(store.entries_after(0))


def test_labels_skips_checks_and_copies_are_all_there(cli, tmp_path):
    install(cli, "format-1.sqlite3")
    expected = {
        "spam": ["Imported spam", "Uncertain", "Look-alike"],
        "ham": ["Imported ham", "Corrected", "Checked"],
    }
    cli("export", "--format", "maildir", "--output", tmp_path / "out")
    for kind, subjects in expected.items():
        mail = sorted(message(subject, f"The text of {subject}.") for subject in subjects)
        assert held(tmp_path / "out" / kind) == mail
    assert cli("classify", input=mail[0], expect=1).stdout.endswith(b"labelled\n")
    decisions = decisions_in(cli.home)
    assert len(decisions.skipped) == 1
    (check,) = (entry for entry in decisions.answers if entry.pick == "check")
    assert (check.margin, check.weight, check.label) == (-0.5, 12.0, "ham")
    assert sum(entry.pick == "imported" for entry in decisions.labelled.values()) == 2


def test_labels_follow_messages_whose_ids_change_and_the_old_store_is_kept(cli, tmp_path):
    install(cli, "format-1-charsets.sqlite3")
    query = "SELECT message FROM log"
    with closing(sqlite3.connect(cli.home / "labels.sqlite3")) as db:
        old_log = db.execute(query).fetchall()
    for raw in ENCODED:
        assert cli("classify", input=raw).stdout.endswith(b"labelled\n")
    assert len({id for (id,) in old_log} - decisions_in(cli.home).labelled.keys()) == 1
    with closing(sqlite3.connect(cli.home / "backups/before-upgrade/labels.sqlite3")) as db:
        assert db.execute(query).fetchall() == old_log
    cli("export", "--format", "maildir", "--output", tmp_path / "out")
    assert held(tmp_path / "out/ham") == [LARGE]
    assert len(list((cli.home / "copies").iterdir())) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGKILL")
def test_a_kill_at_any_point_of_the_upgrade_loses_nothing(cli):
    install(cli, "format-1-charsets.sqlite3")
    expected = decisions_in(cli.home).labelled
    for statement in range(8, 200, 5):
        install(cli, "format-1-charsets.sqlite3")
        command = [sys.executable, "-c", KILLED_UPGRADE, str(statement)]
        code = subprocess.run(command, env=cli.environment).returncode
        assert decisions_in(cli.home).labelled == expected
        with closing(LabelStore(Home(cli.home))) as store:
            assert {store.copy_of(id).message.raw for id in expected} == {*ENCODED, LARGE}
        if code != -signal.SIGKILL:
            break
    assert (code, statement > 30) == (0, True)


def test_a_program_from_before_the_upgrade_can_save_no_label_under_an_old_id(cli):
    install(cli, "format-1.sqlite3")
    with closing(sqlite3.connect(cli.home / "labels.sqlite3")) as old_app:
        old_app.execute("SELECT * FROM log").fetchall()
        cli("status")
        with pytest.raises(sqlite3.IntegrityError, match="has been upgraded"):
            old_app.execute(
                "INSERT INTO log (step, time, message, pick) VALUES (1, 1, 'a', 'chosen')"
            )


def test_neither_a_damaged_journal_nor_a_restored_backup_harms_what_was_kept(cli):
    install(cli, "format-1.sqlite3")
    (cli.home / "sweeps").mkdir()
    (cli.home / "sweeps/00000000000000000001.json").touch()
    assert sum(cli.status()["labelled"].values()) == 6
    kept = cli.home / "backups/before-upgrade/labels.sqlite3"
    before = kept.read_bytes()
    shutil.copy(FIXTURES / "format-1-charsets.sqlite3", cli.home / "labels.sqlite3")
    assert sum(cli.status()["labelled"].values()) == 4
    assert kept.read_bytes() == before
