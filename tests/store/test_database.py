import sqlite3

import pytest

from mailtriage.errors import TriageError
from mailtriage.store import database
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore


def test_an_old_sqlite_gets_one_line_naming_the_version_needed(home, monkeypatch):
    monkeypatch.setattr(database, "OLDEST_SQLITE", (3, 999))
    with pytest.raises(TriageError, match=rf"needs SQLite 3\.999 .* has {sqlite3.sqlite_version}"):
        LabelStore(Home(home))
