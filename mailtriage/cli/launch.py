"""Starting the app. The indexer starts first, and reads while Textual loads."""

import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mailtriage.cli.opening import setup_for
from mailtriage.core.core import Core
from mailtriage.core.refitting import fit_elsewhere
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.index.background import BackgroundIndexer
from mailtriage.mail.sources import discover
from mailtriage.store.backups import back_up
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.home import Home
from mailtriage.store.settings import load_config, recall
from mailtriage.ui.keys import keymap


def label(paths: Sequence[Path], roles: Sequence[str]) -> None:
    home = Home.default()
    if not paths and not any(Path(path).exists() for path in recall(home).mailboxes):
        _need_terminal()
        from mailtriage.ui.welcome import DEMO, WelcomeApp

        chooser = WelcomeApp()
        chosen = chooser.run()
        if chooser.return_code:
            sys.exit(chooser.return_code)
        if chosen is DEMO:
            return demo()
        if not chosen:
            return None
        paths = [chosen]
    with _leftovers() as leftovers:
        return _run(setup_for(paths, roles), leftovers)


def demo() -> None:
    package = Path(__file__).parent.parent
    # Inside the package in a wheel, and beside it in a checkout.
    sample = next(
        filter(Path.is_dir, (p / "sample_data/mailbox" for p in (package, package.parent)))
    )
    with _leftovers() as leftovers:
        folder = leftovers.enter_context(TemporaryDirectory(prefix="mailtriage-"))
        home = Home(Path(folder), is_temporary=True)
        _run(Setup(home, discover([sample]), {}), leftovers, title="demo: nothing is kept")


@contextmanager
def _leftovers() -> Iterator[ExitStack]:
    """What must not outlive the program, even if a signal ends it.

    While the app has the terminal it takes over SIGTERM, so as to give the terminal back.
    """
    with ExitStack() as leftovers:

        def end(number: int, _: object) -> None:
            try:
                leftovers.close()
            finally:
                os._exit(128 + number)

        signal.signal(signal.SIGTERM, end)
        if hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, end)
        yield leftovers


def _run(setup: Setup, leftovers: ExitStack, title: str = "") -> None:
    keys = keymap(load_config(Home.default()).keys, Home.default().config)
    _need_terminal()
    os.environ.setdefault("TEXTUAL_FPS", "500")  # a frame's wait is most of a key's time
    sys.setswitchinterval(0.0005)  # so that a key takes the interpreter from the refiner at once
    gc.set_threshold(20_000)  # loading modules and labels makes many objects and no garbage

    def run_app() -> None:
        with leftovers.enter_context(ExitStack()) as cleanup:
            core = Core(setup)
            indexer = BackgroundIndexer(setup.home, setup.sources.paths)
            cleanup.callback(indexer.stop)
            from mailtriage.ui.app import TriageApp

            app = TriageApp(core, indexer, keys, title)
            app.run()
            if app.failure:
                raise app.failure
            back_up(core.storage.store)
            now = core.snapshot
            core.close()
            is_behind = not now.saved or now.saved.revision != now.decisions.revision
            if now.decisions.total and is_behind and not setup.home.is_temporary:
                fit_elsewhere(setup.home)  # deliveries need the last keys
            if app.return_code:
                sys.exit(app.return_code)

    rebuilding_cache(setup.home, run_app)


def _need_terminal() -> None:
    # Textual paints on standard error.
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise TriageError("The app needs a terminal. `mailtriage --help` lists the other commands.")
    if (name := os.environ.get("TERM", "")).lower() in ("dumb", "unknown"):
        raise TriageError(
            f"The app cannot draw on this terminal (TERM={name}). "
            "Use another, or set TERM to its real type, such as xterm-256color."
        )
