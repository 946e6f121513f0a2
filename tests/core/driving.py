"""Driving the core as the app does, with no thread and no terminal."""

from dataclasses import replace

from mailtriage.core import events
from mailtriage.core.browser import Browser
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.evidence import gather_evidence
from mailtriage.core.refining import URGENT_STEPS, Refiner
from mailtriage.core.setup import Setup
from mailtriage.core.snapshot import Model
from mailtriage.core.sorting import Sorting
from mailtriage.core.teaching import teach
from mailtriage.core.training import Trainer
from mailtriage.core.vectors import Vectors
from mailtriage.learn.estimate import LABELS_TO_BE_SURE
from mailtriage.learn.svm import Svm
from mailtriage.learn.work import finish
from mailtriage.mail.sources import discover
from mailtriage.store.entries import Label
from mailtriage.store.home import Home
from tests.support import answers


class Session:
    def __init__(self, home, *paths, durable=False, read=True):
        """Without `read`, it starts as the app does, from whatever the index holds."""
        self.core = Core(Setup(Home(home), discover(paths, require_mail=False), durable=durable))
        self.storage, self.browser = self.core.storage, Browser(self.core)
        self.refiner = Refiner(self.storage, Vectors(self.storage.index, Svm()), seed=0)
        if read:
            self.read_mail()

    @property
    def now(self):
        return self.core.snapshot

    @property
    def decisions(self):
        return self.now.decisions

    def read_mail(self):
        read_mail(self.core, sources=self.now.setup.rediscovered().sources)

    def step(self):
        if event := self.refiner.step(self.now):
            self.core.apply(event)
        return event

    def settle(self):
        """The question on the screen, once there is nothing left to refine."""
        self.core.apply(events.LabelsMayHaveChanged())
        while not self.now.is_settled:
            if self.refiner.has_work(self.now):
                self.step()
        return self.now.question

    def label(self, label, question=None, lookalikes=()):
        """The question on the screen, unless another is given."""
        ids = self.browser.ids_of(lookalikes)
        self.core.apply(events.Labelled(question or self.now.question, label, ids))

    def undo(self):
        return self.core.apply(events.Undone()).last_step

    def redo(self):
        return self.core.apply(events.Redone()).last_step

    def question(self, row):
        return self.browser.question(row)

    def fresh_margins(self, rows):
        """From a filter that is fitted to the labels with nothing to start from."""
        vectors = Vectors(self.storage.index, Svm())
        model = finish(Trainer(self.storage, vectors).fit(self.decisions, Model()))
        evidence = finish(gather_evidence(self.storage, self.now.pool))
        now = replace(self.now, model=model)
        return vectors.margins(finish(teach(now, evidence, Sorting(vectors), vectors))[0], rows)

    def glance(self):
        """The question on the screen, as a quick hand meets it: before the verdicts are renewed."""
        scored = 0
        while scored < URGENT_STEPS and not self.now.is_settled:
            has_learned = self.now.model.revision == self.decisions.revision
            scored += isinstance(self.step(), events.Scored) and has_learned
        return self.now.question

    def teach(self, keys):
        questions = []
        for _ in range(keys):
            questions.append(self.glance() if questions else self.settle())
            self.label(truth(questions[-1]))
        self.settle()
        return questions

    def teach_until_done(self):
        questions = self.teach(LABELS_TO_BE_SURE - self.decisions.total)
        while not self.now.is_done:
            questions += self.teach(1)
        return questions


def truth(question):
    return Label(answers()[question.filed.message.message_id])
