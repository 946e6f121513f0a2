import pytest


@pytest.fixture
def open_app(home):
    """Opens the installed command in a real pseudo-terminal."""
    from benchmarks.terminal import Terminal

    opened = []

    def open_app(mailbox, **options):
        opened.append(Terminal(home, mailbox, **options))
        return opened[-1]

    yield open_app
    for app in opened:
        app.process.kill()
        app.process.wait()
