import shutil
from pathlib import Path
from tempfile import mkdtemp

import pytest

from tests.actions.conftest import taught, taught_home  # noqa: F401
from tests.support import program, write_maildir


@pytest.fixture
def home(monkeypatch):
    """Not under tmp_path, as a socket needs a short name."""
    program("spamc")
    folder = Path(mkdtemp())
    monkeypatch.setenv("MAILTRIAGE_HOME", str(folder / "home"))
    yield folder / "home"
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def inbox(tmp_path):
    write_maildir(tmp_path / "Maildir/.Junk", [])
    return write_maildir(tmp_path / "Maildir", [])
