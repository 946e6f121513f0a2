from tests.actions.conftest import taught, taught_home  # noqa: F401
