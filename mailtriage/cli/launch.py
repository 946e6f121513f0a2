"""Starting the app. The indexer starts first, and reads while Textual loads."""

import gc
import os
import shutil
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from mailtriage.cli.opening import setup_for
from mailtriage.errors import TriageError
from mailtriage.mail.sources import discover
from mailtriage.session.loop import Session
from mailtriage.session.workspace import Setup
from mailtriage.store.backups import back_up
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.home import Home
from mailtriage.store.settings import load_config, recall
from mailtriage.store.watcher import Watcher
from mailtriage.ui.keys import keymap

HUNG_UP = 129


def label(paths: Sequence[Path], roles: Sequence[str]) -> None:
    home = Home.default()
    if not paths and not any(Path(path).exists() for path in recall(home).mailboxes):
        _need_terminal()
        from mailtriage.ui.welcome import DEMO, WelcomeApp

        chosen = WelcomeApp().run()
        if chosen is DEMO:
            return demo()
        if not chosen:
            return None
        paths = [chosen]
    return _run(setup_for(paths, roles))


def demo() -> None:
    package = Path(__file__).parent.parent
    # Inside the package in a wheel, and beside it in a checkout.
    sample = next(
        filter(Path.is_dir, (p / "sample_data/mailbox" for p in (package, package.parent)))
    )
    with TemporaryDirectory(prefix="mailtriage-") as scratch:

        def hang_up(*_: object) -> None:
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(HUNG_UP)

        if hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, hang_up)
        _run(Setup(Home(Path(scratch)), discover([sample]), {}), title="demo: nothing is kept")


def _run(setup: Setup, title: str = "") -> None:
    keys = keymap(load_config(Home.default()).keys, Home.default().config)
    _need_terminal()
    os.environ.setdefault("TEXTUAL_FPS", "500")  # a frame's wait is most of a key's time
    sys.setswitchinterval(0.0005)  # so that a key takes the interpreter from the engine at once
    gc.set_threshold(20_000)  # loading modules and labels makes many objects and no garbage

    def run_app() -> None:
        with ExitStack() as cleanup:
            session = Session(setup)
            watcher = Watcher(setup.home, setup.sources.paths)
            cleanup.callback(watcher.stop)
            from mailtriage.ui.app import TriageApp

            app = TriageApp(session, watcher, keys, title)
            app.run()
            if app.failure:
                raise app.failure
            back_up(session.workspace.store)
            session.workspace.close()

    rebuilding_cache(setup.home, run_app)


def _need_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise TriageError("The app needs a terminal. `mailtriage --help` lists the other commands.")
