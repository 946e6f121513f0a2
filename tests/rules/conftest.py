from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.sweep.conftest import home  # noqa: F401


@pytest.fixture
def open_folder():
    """One that another user can reach, unlike pytest's own."""
    with TemporaryDirectory() as folder:
        yield Path(folder)
