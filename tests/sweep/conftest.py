import pytest

from tests.actions.conftest import taught, taught_home  # noqa: F401
from tests.sweep.servers import dovecot


@pytest.fixture
def home(home, tmp_path, monkeypatch):
    """A sweep reads the sync tools' settings, which must not be those of whoever runs the tests."""
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("XDG_CONFIG_HOME", "MBSYNCRC"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture(scope="session")
def server():
    with dovecot() as running:
        yield running
