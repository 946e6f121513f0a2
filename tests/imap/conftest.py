import pytest

from tests.actions.conftest import taught, taught_home  # noqa: F401
from tests.imap.accounts import settings
from tests.sweep.servers import dovecot


@pytest.fixture(scope="session")
def server():
    with dovecot(settings()) as running:
        yield running


@pytest.fixture(scope="session", params=["MOVE", "UIDPLUS"])
def lesser_server(request):
    """With only one of the two."""
    with dovecot(settings(request.param)) as running:
        yield running
