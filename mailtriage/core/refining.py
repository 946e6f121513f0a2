"""The work between two keys, in steps of about 10 ms.

This is Segal's figure 3 as an anytime algorithm. After a key it learns the label, rescores the
least sure messages and chooses a queue. With more time it prepares the best next question for
either answer to the one on the screen. Then it scores the rest of the pool, choosing again as it
goes, and renews the verdicts.

Each step reads a snapshot and may give an event, which the core must have before the next step.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mailtriage.core import events
from mailtriage.core.choosing import Chooser
from mailtriage.core.evidence import Evidence, gather_evidence
from mailtriage.core.pool import Pool, load_pool, no_rows
from mailtriage.core.questions import (
    CHECK_EVERY,
    FIRST_CHECKS_EVERY,
    IN_A_ROW,
    Question,
    Queue,
    Reason,
    check_is_due,
    recheck_is_due,
)
from mailtriage.core.scoring import Scorer
from mailtriage.core.snapshot import Model, Scores, Snapshot
from mailtriage.core.sorting import Sorting
from mailtriage.core.storage import Storage
from mailtriage.core.training import Trainer
from mailtriage.core.vectors import Vectors
from mailtriage.core.verdicts import Judge
from mailtriage.index.survey import changed_among
from mailtriage.learn.estimate import Need, Outlook
from mailtriage.learn.features import Rows
from mailtriage.learn.learner import Example, Filter
from mailtriage.learn.sampling import draw_check, neighbourhood_for
from mailtriage.learn.sorter import Sorter
from mailtriage.learn.svm import Svm
from mailtriage.learn.work import Work
from mailtriage.store.entries import Label, Pick

QUEUE = 6  # questions kept ready, for keys that come faster than the filter learns
TRIED_OUT = 250  # messages beyond the neighbourhood, scored for an answer that is yet to come
FIRST_POOL = 20_000  # copies loaded before the first message is shown
WHOLE_ON_A_RETURN = 150_000  # messages; the first copies would lack the new mail
FIRST_STRETCH = 8  # slices scored before choosing again; it doubles each time
URGENT_STEPS = 3  # a queue and two follow-ups; after them every other step goes to the verdicts
WAIT_FOR_NEW_MAIL = 2.0  # seconds, on a return, so that the first question can be about it
LOADING_SHARE = 0.1  # of the time, at most, goes on loading the pool while mail streams in


class Refiner:
    def __init__(
        self,
        storage: Storage,
        vectors: Vectors,
        seed: int | None = None,
        *,
        count_lookalikes: bool = True,
        judges: bool = True,
    ) -> None:
        """Unless it `judges`, the verdicts wait for a call of `renew_verdicts`."""
        self._storage, self._vectors = storage, vectors
        self._random = np.random.default_rng(seed)
        self._trainer = Trainer(storage, vectors)
        self._scorer = Scorer(vectors, self._random, unscored_first=False)
        self._chooser = Chooser(storage, vectors, count_lookalikes=count_lookalikes)
        self._sorting = Sorting(vectors)
        self._judge, self._judges = Judge(storage, vectors, self._sorting), judges
        self._evidence: Evidence | None = None  # that the latest model knows
        self._loading: Iterator[events.PoolLoaded | None] | None = None
        self._training: Work[Model] | None = None
        self._refining: Iterator[events.Scored] | None = None
        self._refined: Snapshot | None = None  # what `_refining` began from
        self._steps = 0  # since then
        self._loaded_from: object = None  # the folders, and the index's version
        self._first_load, self._next_load = time.monotonic() + WAIT_FOR_NEW_MAIL, 0.0

    def has_work(self, now: Snapshot) -> bool:
        """If not, and the snapshot is not settled either, it is too soon to load the pool again."""
        return now.settled_at != now.inputs or bool(self._loading) or self._pool_is_due(now)

    def step(self, now: Snapshot) -> events.Event | None:
        if not self._loading and self._pool_is_due(now):
            self._loading = self._load_pool(now)
        is_new = not self._refined or self._refined.inputs != now.inputs
        # During a long load or fit, what was known before it keeps the queue full.
        needs_questions = is_new and now.queue.unanswered(now.decisions) <= QUEUE // 2
        has_earlier_pool = self._refined is not None
        if self._loading and not (needs_questions and has_earlier_pool):
            loaded = next(self._loading)
            self._loading = None if loaded else self._loading
            return loaded
        if not self._loading and not self._training and not self._has_learned(now):
            self._training = self._learn(now)
        if self._training and not needs_questions:
            return self._train(self._training)
        if is_new:
            self._refined, self._refining, self._steps = now, self._refine(now), 0
        self._steps += 1
        is_turn_to_judge = self._steps > URGENT_STEPS and self._steps % 2
        if self._judges and (is_turn_to_judge or not self._refining) and self._judge.has_work(now):
            return self._judge.step(now, self._evidence)
        if self._refining:
            scored = next(self._refining, None)
            self._refining = self._refining if scored else None
            return scored
        return events.Settled(now.inputs)

    def renew_verdicts(self, now: Snapshot) -> Iterator[events.Event | None]:
        """For a snapshot whose model has learned its decisions."""
        return self._judge.renew(now, self._evidence)

    def _has_learned(self, now: Snapshot) -> bool:
        return self._trainer.has_learned(now.decisions) and not self._evidence_is_due(now)

    def _evidence_is_due(self, now: Snapshot) -> bool:
        """Never before the first question, and while mail streams in only when it has doubled."""
        known = self._evidence.pool if self._evidence else Pool()
        has_chosen = self._refined is not None and self._refined.pool is now.pool
        if now.pool is known or not has_chosen or not isinstance(self._vectors.learner, Svm):
            return False
        return now.has_all_mail or len(now.pool.rows) > 2 * len(known.rows)

    def _learn(self, now: Snapshot) -> Work[Model]:
        model, evidence_is_due = now.model, self._evidence_is_due(now)
        if model.revision != now.decisions.revision or not self._trainer.has_learned(now.decisions):
            model = yield from self._trainer.fit(now.decisions, model)
        if evidence_is_due:
            self._evidence = yield from gather_evidence(self._storage, now.pool)
        if self._evidence:
            model = yield from self._sorting.with_sorter(model, now.decisions, self._evidence)
        return model

    def _pool_is_due(self, now: Snapshot) -> bool:
        if now.pool_version == now.mail_version:
            return False
        if not self._loaded_from:
            return not self._awaits_new_mail(now)
        has_chosen = self._refined is not None and self._refined.pool is now.pool
        return has_chosen and time.monotonic() >= self._next_load

    def _awaits_new_mail(self, now: Snapshot) -> bool:
        if not now.new_since or now.reading.done or time.monotonic() >= self._first_load:
            return False
        return bool(changed_among(self._storage.index, now.setup.sources.folders, ()))

    def _load_pool(self, now: Snapshot) -> Iterator[events.PoolLoaded | None]:
        """Its last step gives the event."""
        index, started = self._storage.index, time.monotonic()
        source = (now.setup.sources.folders, index.version())
        if source == self._loaded_from:
            yield events.PoolLoaded(now.pool, now.mail_version)
            return
        is_quick_return = now.new_since and index.last_row() < WHOLE_ON_A_RETURN
        limit = None if self._loaded_from or is_quick_return else FIRST_POOL
        pool = yield from load_pool(
            index, now.setup.sources.folders, now.setup.roles, now.pool, limit
        )
        if pool.copies == limit:
            self._loaded_from = "the first copies"
            yield events.PoolLoaded(pool, now.pool_version)
            return
        self._loaded_from = source
        self._vectors.fit_to_pool(len(pool.rows))
        if now.queue.questions:
            self._next_load = started + (time.monotonic() - started) / LOADING_SHARE
        self._storage.finish_copies(pool)
        yield events.PoolLoaded(pool, now.mail_version)

    def _train(self, training: Work[Model]) -> events.Fitted | None:
        try:
            next(training)
        except StopIteration as end:
            model: Model = end.value
            self._training = None
            self._scorer.start_pass()
            return events.Fitted(model)
        return None

    def _refine(self, now: Snapshot) -> Iterator[events.Scored]:
        """Begun again whenever the pool, the labels, the filter or the question changes."""
        scorer, filter = self._scorer, now.model.sorter
        scorer.set_pool(now.pool)
        (shown,) = now.pool.rows_of([now.question.id]).tolist() if now.question else [0]
        open_rows = scorer.open_rows(now.marks, but=shown)
        hints = self._chooser.hints(now, open_rows)
        queue, stretch = now.queue, FIRST_STRETCH
        trials: dict[Label, Filter] = {}
        new = np.setdiff1d(now.new_in_doubt(), [shown]) if now.filter else no_rows()
        among = new if len(new) else open_rows
        while True:
            shortlist = self._chooser.shortlist(now, among, scorer.ranks[among])
            scores, chosen = self._choose(now, shortlist, open_rows, hints)
            queue = replace(chosen, follow_ups=queue.follow_ups)
            yield events.Scored(scorer.share_done, scores, queue)
            if now.question and shown and self._trainer.is_quick and not hints:
                for label in Label:
                    question = self._follow_up(
                        now,
                        now.question.id,
                        shown,
                        label,
                        shortlist[: neighbourhood_for(len(now.pool.rows)) + TRIED_OUT],
                        trials,
                    )
                    queue = queue.with_follow_up(now.question.id, label, question)
                    yield events.Scored(scorer.share_done, queue=queue)
            knows_both = isinstance(filter, Sorter) or not now.decisions.missing_labels
            if scorer.share_done == 1 or not filter or not knows_both:
                return
            for _ in range(stretch):
                scorer.continue_pass(filter)
                yield events.Scored(scorer.share_done)
                if scorer.share_done == 1:
                    break
            stretch *= 2

    def _choose(
        self, now: Snapshot, shortlist: Rows, open_rows: Rows, hints: list[Question]
    ) -> tuple[Scores, Queue]:
        scorer, chooser = self._scorer, self._chooser
        margins = scorer.rescore(now.model.sorter, shortlist)
        questions = chooser.most_worth_a_key(now, shortlist, margins, now.model.latest, QUEUE)
        scorer.rescore(now.model.sorter, now.scores.regulars[:TRIED_OUT])
        scores = now.scores_from(scorer.margins.copy())
        check = recheck = None
        check_every = _check_every(now, scores.outlook)
        if now.decisions.missing_labels:
            questions = hints + questions
        elif check_is_due(now.decisions, check_every, keys_ahead=1):
            check = self._random_check(now, open_rows)
        if recheck_is_due(now.decisions, keys_ahead=1):
            recheck = chooser.second_look(now, scores)
        has_new_mail = any(question.reason is Reason.NEW_MAIL for question in questions)
        side_step = None if has_new_mail else chooser.side_step(now, scores)
        queue = Queue(tuple(questions), {}, check, recheck, side_step, check_every)
        has_doubts = scores.outlook.need is Need.DOUBTS
        return scores, queue if has_doubts else replace(queue, side_step_every=IN_A_ROW)

    def _random_check(self, now: Snapshot, open_rows: Rows) -> Question | None:
        scorer = self._scorer
        rows = open_rows[~np.isnan(scorer.margins[open_rows])]
        if not len(rows):
            return None
        place, weight = draw_check(scorer.margins[rows], self._random)
        drawn = rows[place : place + 1]
        margins = scorer.rescore(now.model.sorter, drawn).tolist()
        found = self._chooser.questions(now, drawn.tolist(), margins, Pick.CHECK, 1)
        return replace(found[0], weight=weight) if found else None

    def _follow_up(
        self,
        now: Snapshot,
        id: str,
        row: int,
        label: Label,
        among: Rows,
        trials: dict[Label, Filter],
    ) -> Question | None:
        """Learn an answer in advance, so that the next question reflects the key without a wait."""
        example = Example(self._vectors.of([row])[0], label is Label.SPAM, row)
        if label not in trials:
            examples = {**now.model.examples, id: example}
            from_labels = self._trainer.try_out(examples, now.model)
            trials[label] = self._sorting.try_out(from_labels, examples, self._evidence)
        margins = self._vectors.margins(trials[label], among)
        labelled = {**now.model.latest, id: example}
        return next(iter(self._chooser.most_worth_a_key(now, among, margins, labelled, 1)), None)


def _check_every(now: Snapshot, outlook: Outlook) -> int:
    is_checking = now.question is not None and now.question.pick is Pick.CHECK
    if outlook.checks_needed <= is_checking:
        return CHECK_EVERY
    return IN_A_ROW if now.wants_checks or outlook.need is Need.CHECKS else FIRST_CHECKS_EVERY
