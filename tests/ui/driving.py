"""The real app under Textual's pilot, with its real indexer and refiner."""

import asyncio
from contextlib import asynccontextmanager

from textual.events import Key

from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.index.background import BackgroundIndexer
from mailtriage.mail.sources import discover
from mailtriage.store.home import Home
from mailtriage.ui.app import TriageApp
from mailtriage.ui.held_key import REPEAT_GAP
from mailtriage.ui.key_gate import LULL
from mailtriage.ui.keys import keymap


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def labels(self):
        return {id: entry.label for id, entry in self.app.snapshot.decisions.labelled.items()}

    @property
    def message(self):
        return self.app.label_screen.shown

    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        for key in keys:
            await self.pilot.pause()  # until what the last key did is painted
            await asyncio.sleep(LULL)
            await self.pilot.press(key)
            await self.until(lambda: self.app.gate.due is None)
            await self.pilot.pause()

    async def label(self, label):
        """Press its key, and wait for all that follows. It is lighter work than `press`."""
        app, key = self.app, label[0]
        await self.until(lambda: app.label_screen.reader.drawn == self.message.id)
        steps = len(app.snapshot.decisions.steps)
        await asyncio.sleep(REPEAT_GAP)
        app.post_message(Key(key, key))
        await self.until(lambda: len(app.snapshot.decisions.steps) > steps)
        await self.until(lambda: app.snapshot.is_settled and self.message is app.snapshot.question)

    async def until(self, condition):
        for _ in range(1500):
            assert getattr(self.app, "failure", None) is None
            if condition():
                return
            await asyncio.sleep(0.02)
        raise AssertionError(self.screen())

    async def sees(self, text):
        await self.until(lambda: text in self.screen())


@asynccontextmanager
async def running(home, *paths, size=(80, 24), keys=None):
    setup = Setup(Home(home), discover(paths), {})
    core, indexer = Core(setup), BackgroundIndexer(setup.home, paths)
    app = TriageApp(core, indexer, keymap(keys or {}, setup.home.config), seed=0)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            person = Person(pilot)
            await person.sees("Up to date")
            yield person
    finally:
        indexer.stop()
    assert app.failure is None
