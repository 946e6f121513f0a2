"""Makes docs/screenshot.svg from the real app on the demo mailbox: python docs/screenshot.py"""

import asyncio
import csv
from pathlib import Path
from tempfile import TemporaryDirectory

from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.index.background import BackgroundIndexer
from mailtriage.mail.sources import discover
from mailtriage.store.home import Home
from mailtriage.ui.app import TriageApp
from mailtriage.ui.keys import keymap

DOCS = Path(__file__).parent
SAMPLE = DOCS.parent / "sample_data"
KEYS = 60


async def photograph(app: TriageApp) -> str:
    """Label by the sample's answers, and stop at a message with something to point out."""
    answers = dict(csv.reader((SAMPLE / "answers.csv").read_text().splitlines()))
    async with app.run_test(size=(128, 34)) as pilot:
        while True:
            await pilot.pause(0.4)
            if not (question := app.label_screen.shown):
                continue
            rich = question.view.warnings and len(question.view.body.text) > 200
            if len(app.snapshot.decisions.steps) >= KEYS and rich:
                await pilot.press("w")
                await pilot.pause(0.5)
                return app.export_screenshot(title="mailtriage demo")
            await pilot.press(answers[question.filed.message.message_id][0])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        setup = Setup(Home(Path(scratch)), discover([SAMPLE / "mailbox"]), {})
        core, indexer = Core(setup), BackgroundIndexer(setup.home, setup.sources.paths)
        app = TriageApp(
            core, indexer, keymap({}, setup.home.config), "demo: nothing is kept", seed=0
        )
        try:
            picture = asyncio.run(photograph(app))
        finally:
            indexer.stop()
    # Some viewers would close the gaps between words.
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    (DOCS / "screenshot.svg").write_text(picture, encoding="utf-8")
