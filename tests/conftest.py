import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import Cli, sample_maildir

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile all anew
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch) -> Path:
    monkeypatch.setenv("MAILTRIAGE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def cli(home) -> Cli:
    return Cli(home)


@pytest.fixture
def maildir(tmp_path) -> Path:
    """The first 300 messages of the sample's inbox."""
    return sample_maildir(tmp_path / "Maildir", 300)
