import shutil

import pytest

from tests.support import Cli

TAUGHT = 300  # all of the `maildir` fixture


@pytest.fixture(scope="session")
def taught_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    Cli(folder / "home").teach(folder, TAUGHT)
    return folder / "home"


@pytest.fixture
def taught(cli, taught_home) -> Cli:
    """The command line of a person who has labelled the start of the sample."""
    shutil.copytree(taught_home, cli.home)
    return cli
