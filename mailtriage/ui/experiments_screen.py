"""The details behind the report: Fu's experiments, on the same answers."""

from contextlib import closing
from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.evaluate.answers import Answers
from mailtriage.evaluate.experiments import Experiments, Options, run_experiments
from mailtriage.evaluate.experiments_text import as_text
from mailtriage.index.database import Index
from mailtriage.ui.page_screen import PageScreen


class ExperimentsScreen(PageScreen):
    HEADING = "Does shuffled validation flatter the filter?"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", "change(1, 0)", "k", key_display="-+"),
        Binding("minus", "change(-1, 0)", show=False),
        Binding("greater_than_sign", "change(0, 1)", "v", key_display="<>"),
        Binding("less_than_sign", "change(0, -1)", show=False),
    ]

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self._answers, self._options = answers, Options()

    def on_mount(self) -> None:
        self._build()

    def action_change(self, k: int, v: int) -> None:
        try:
            self._options = replace(self._options, k=self._options.k + k, v=self._options.v + v)
        except TriageError as error:
            self.say(str(error))
        else:
            self._build()

    def _build(self) -> None:
        answers, options, on_step = self._answers, self._options, self.steps(self.say, "Working")

        def build(setup: Setup) -> None:
            with closing(Index(setup.home)) as index:
                experiments = run_experiments(index, answers, options, on_step)
            self.tell(self._show, experiments, as_text(experiments))

        self.say("Working…")
        self.in_background(build)

    def _show(self, experiments: Experiments, text: str) -> None:
        self._options, self.saved_text = experiments.used, text
        self.show_page("", Content(text), "")
        self.say("")
