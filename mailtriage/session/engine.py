"""The engine: learns each label, and refines the query set in short slices until the next key.

This is Segal's figure 3 as an anytime algorithm. After a key it rescores the least sure messages
and publishes a plan. With more time it prepares the best next message for either answer to the one
on screen, then sweeps the rest of the pool, publishing a better plan as it goes.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from mailtriage.learn.estimate import FEWEST_LABELS, estimate_errors
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.learner import Example, Filter, Pause, carry_on
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.sampling import Method, Sampler, draw_check
from mailtriage.learn.svm import TABLE_LIMIT, SvmFilter
from mailtriage.session.doubts import Doubts
from mailtriage.session.picker import Picker
from mailtriage.session.plan import Offer, Plan, check_is_due, recheck_is_due
from mailtriage.session.pool import Pool
from mailtriage.session.training import SLICE, Vectors, load_examples
from mailtriage.session.workspace import Workspace
from mailtriage.store.label_store import Label, Pick
from mailtriage.store.saved_filter import load_filter, save_filter

LABELS_COMPARED = 600  # older ones hardly change which message is most worth a key
QUEUE = 6  # offers kept ready, for keys that come faster than the filter learns
FIRST_POOL = 20_000  # copies loaded before the first message is shown
FIRST_SWEEP = 8  # slices before choosing again; it doubles each time
HINTED_KEYS = 10  # a hint that has not found its class by then is misleading
SLIP_MARGIN = -0.25  # how firmly the other labels must disagree for a label to be listed
URGENT_SLIP_MARGIN = -0.6  # and to be worth a key while keys still teach a lot


class Engine:
    def __init__(
        self,
        workspace: Workspace,
        vectors: Vectors,
        sampler: Sampler,
        seed: int | None,
        fixed_pool: Pool | None,
    ) -> None:
        self.workspace, self.vectors, self.sampler = workspace, vectors, sampler
        self.plan = Plan()
        self.on_screen: Offer | None = None  # set by the loop
        self.pause: Pause = carry_on  # set by whoever runs the engine in the background
        self._random = np.random.default_rng(seed)
        self._anytime = sampler.method is Method.ANYTIME
        self._doubts = Doubts(self._random, unseen_first=not self._anytime)
        self._picker = Picker(workspace, vectors, self._doubts)
        self._fixed_pool = fixed_pool
        self._filter: Filter | None = None
        self._examples: dict[str, Example] = {}
        self._rows: dict[str, int] = {}  # of the decided messages
        self._unlearned: dict[str, None] = {}  # an ordered set
        self._trials: dict[Label, Filter] = {}
        self._seen: Offer | None = None
        self._index_version: int | None = None
        self._next_pool_time = 0.0
        self._work: Iterator[None] = self._start()
        self._started = False
        self._news = 0  # counts the indexer's reports

    def refine(self) -> bool:
        """Do one slice of work. False when there was nothing to do."""
        if self._started and (self._catch_up() or self._unlearned):
            self._work = self._refine() if self._anytime else self._next_batch()
        return next(self._work, self) is not self

    @property
    def is_current(self) -> bool:
        """Whether the pool holds all that the indexer has reported."""
        return self.plan.news == self._news

    def mail_arrived(self) -> None:
        self._news += 1

    def _start(self) -> Iterator[None]:
        labels = self.workspace.labels
        self._load_pool(FIRST_POOL)
        self._note(labels.current.keys() | labels.skipped)
        if labels.current and (saved := load_filter(self.workspace.setup.home)):
            self._filter = saved[0]
        self._started = True
        yield from self._refine() if self._anytime else self._next_batch()

    def _catch_up(self) -> bool:
        """Take in new labels, new mail and the message on screen. False if there is none."""
        changed = self.workspace.labels.refresh()
        self._note(changed)
        moved_on, self._seen = self._seen is not self.on_screen, self.on_screen
        news = self._news
        stale = self._index_version != self.workspace.index.version() and not self._fixed_pool
        reload = stale and time.monotonic() >= self._next_pool_time
        if reload:
            self._load_pool(None)
        if (reload or not stale) and news != self.plan.news:
            self._publish(news=news, settled=self.plan.settled and not reload)
        if changed or moved_on:
            self._trials = {}
        return bool(changed) or moved_on or reload

    def _note(self, changed: set[str]) -> None:
        labels = self.workspace.labels
        ids = sorted(changed)
        self._unlearned |= dict.fromkeys(ids)
        self._rows |= self.workspace.index.rows_of(ids)
        known = changed & self._rows.keys()
        undone = known.difference(labels.current, labels.skipped)
        self._doubts.set_standing([self._rows.pop(id) for id in undone], False, None)
        self._mark_decided(known - undone)

    def _mark_decided(self, ids: Iterable[str]) -> None:
        rows: dict[Label | None, list[int]] = defaultdict(list)
        label_of = self.workspace.labels.label_of
        for id in ids:
            rows[label_of(id)].append(self._rows[id])
        for label, alike in rows.items():
            self._doubts.set_standing(alike, True, label)

    def _load_pool(self, limit: int | None) -> None:
        started = time.monotonic()
        self._index_version = self.workspace.index.version()
        pool = self._fixed_pool or self.workspace.pool(self._picker.pool, limit)
        if pool.copies == limit:
            self._index_version = None
        # A message that was decided before it was read, or was moved since, has a new row.
        newest = int(self._picker.pool.rows.max(initial=0))
        labels = self.workspace.labels
        if self._started:
            decided = [*labels.current, *labels.skipped]
            arrived = pool.rows[pool.rows > newest]
            if len(arrived) < len(decided):
                decided = list(
                    filter(labels.is_decided, self.workspace.index.ids_of(arrived).values())
                )
            moved = self.workspace.index.rows_of(decided)
            self._rows |= moved
            self._mark_decided(moved)
        self._doubts.set_pool(pool.rows)
        self._picker.set_pool(pool)
        if limit is None and self.plan.queue:  # while mail streams in, spend a tenth on this
            self._next_pool_time = started + 10 * (time.monotonic() - started)

    def _next_batch(self) -> Iterator[None]:
        """The papers' samplers: nothing happens until the last batch has been answered."""
        if self._offers_left() or self._seen:
            return
        self._learn()
        rows = self._doubts.least_sure(self.sampler.rescored(len(self._doubts.open_rows())))
        if self.sampler.method is not Method.RANDOM and self._is_ready():
            rows = rows[np.argsort(np.abs(self._rescore(rows)), kind="stable")]
        queue = self._picker.offers(
            rows.tolist(), [None] * len(rows), Pick.UNCERTAIN, self.sampler.batch
        )
        self._publish(queue=tuple(queue), settled=True)
        yield

    def _refine(self) -> Iterator[None]:
        self._learn()
        slices = FIRST_SWEEP
        while True:
            rows = self._choose()
            yield
            yield from self._prepare_answers(rows)
            if self._doubts.swept == 1 or not self._is_ready():
                break
            for _ in range(slices):
                self._rescore(self._doubts.next_to_sweep(SLICE))
                self._publish(refined=self._doubts.swept)
                yield
                if self._doubts.swept == 1:
                    break
            slices *= 2
        self._publish(refined=1.0, settled=self._index_version is not None)
        yield

    def _learn(self) -> None:
        revision, learner = self.workspace.labels.revision, self.vectors.learner
        unlearned, self._unlearned = self._unlearned, {}
        if unlearned:
            for id in unlearned:
                self._examples.pop(id, None)
            self._examples |= load_examples(self.workspace, self.vectors, unlearned, self._tend)
            self._filter = learner.fit(self._examples, self._filter, self._tend)
            self._doubts.restart_sweep()
            self._trials = {}
            if isinstance(self._filter, LinearFilter):
                save_filter(self.workspace.setup.home, self._filter, revision)
        self._publish(revision=revision, filter=self._filter, slips=self._slips(SLIP_MARGIN))

    def _tend(self) -> None:
        """During a long fit, keep the queue full from the filter before it."""
        self.pause()
        news = self._anytime and (self._catch_up() or not len(self.plan.margins))
        if news and self._offers_left() <= QUEUE // 2:
            self._choose()

    def _choose(self) -> Rows:
        """Rescore the shortlist, and publish the best of it."""
        labels = self.workspace.labels
        shown = self._shown_row()
        rows = self._doubts.least_sure(self.sampler.rescored(0), shown)
        margins = self._rescore(rows)
        queue = self._picker.most_worth_a_key(rows, margins, self._labelled(), QUEUE)
        if not self._is_ready():
            queue = [*self._hints(), *(replace(offer, margin=None) for offer in queue)]
        open_rows = self._doubts.open_rows()
        known = self._doubts.margins[open_rows]
        scored = ~np.isnan(known)
        ready = self._is_ready() and bool(scored.any())
        self._publish(
            pool=self._picker.pool,
            margins=self._doubts.margins.copy(),
            labelled={label: self._doubts.rows_with(label) for label in Label},
            queue=tuple(queue),
            check=self._check(open_rows[scored & (open_rows != shown)]) if ready else None,
            recheck=self._recheck(),
            undecided=len(open_rows),
            predicted_spam=round((known[scored] > 0).mean() * len(open_rows)) if ready else None,
            estimate=estimate_errors(known[scored], len(open_rows), labels.guesses())
            if ready and len(labels.current) >= FEWEST_LABELS
            else None,
            refined=self._doubts.swept,
            settled=False,
        )
        return rows

    def _prepare_answers(self, rows: Rows) -> Iterator[None]:
        """Learn both answers in advance, so that the next message already reflects the key."""
        shown = self._seen
        if not shown or len(self._examples) >= TABLE_LIMIT or self._hints():
            return
        learner, vectors = self.vectors.learner, self.vectors.of(rows.tolist())
        (vector,) = self.vectors.of([shown.row])
        for label in Label:
            if label not in self._trials:
                examples = self._examples | {shown.id: Example(vector, label is Label.SPAM)}
                self._trials[label] = learner.fit(examples, self._filter, self.pause)
            margins = self._trials[label].margins(vectors)
            labelled = self._labelled() | {shown.row: label is Label.SPAM}
            for offer in self._picker.most_worth_a_key(rows, margins, labelled, 1):
                kept = {key: old for key, old in self.plan.answers.items() if key[0] == shown.id}
                self._publish(answers=kept | {(shown.id, label): offer})
            yield

    def _rescore(self, rows: Rows) -> Floats:
        if not self._filter:
            return np.zeros(len(rows), np.float32)
        margins = self.vectors.margins(self._filter, rows.tolist())
        self._doubts.record(rows, margins)
        return margins

    def _hints(self) -> list[Offer]:
        labels = self.workspace.labels
        missing = [label for label in Label if not labels.counts[label]]
        if len(labels.steps) >= HINTED_KEYS:
            return []
        return [
            offer for label in missing for offer in self._picker.hinted(label, self._shown_row())
        ]

    def _check(self, rows: Rows) -> Offer | None:
        if not len(rows) or not check_is_due(self.workspace.labels, ahead=1):
            return None
        place, weight = draw_check(self._doubts.margins[rows], self._random)
        drawn = rows[place : place + 1]
        offers = self._picker.offers(drawn.tolist(), self._rescore(drawn).tolist(), Pick.CHECK, 1)
        return replace(offers[0], weight=weight) if offers else None

    def _slips(self, limit: float) -> tuple[str, ...]:
        if not isinstance(self._filter, SvmFilter):
            return ()
        labels = self.workspace.labels
        margins, rechecked = self._filter.left_out_margins, labels.rechecked()
        doubted = (
            id
            for id, margin in margins.items()
            if margin < limit and id not in rechecked and id in labels.current
            if labels.current[id].pick is not Pick.IMPORTED
        )
        return tuple(sorted(doubted, key=margins.__getitem__))

    def _recheck(self) -> Offer | None:
        labels = self.workspace.labels
        if not recheck_is_due(labels, ahead=1):
            return None
        fresh = {step[0].message for step in labels.latest_steps(10)}  # still in the person's mind
        teaching = self.plan.estimate is None or self.plan.estimate.worth_more_keys
        slips = self._slips(URGENT_SLIP_MARGIN) if teaching else self.plan.slips
        rows = [self._rows[id] for id in slips if id not in fresh and id in self._rows]
        rows = [row for row in rows if row != self._shown_row()]
        return next(iter(self._picker.offers(rows, [None] * len(rows), Pick.RECHECK, 1)), None)

    def _labelled(self) -> dict[int, bool]:
        """The latest labels: whether each row is spam."""
        latest = [*islice(reversed(self._examples.items()), LABELS_COMPARED)][::-1]
        return {self._rows[id]: example.spam for id, example in latest if id in self._rows}

    def _is_ready(self) -> bool:
        return self._filter is not None and all(self.workspace.labels.counts[x] for x in Label)

    def _shown_row(self) -> int:
        return self._seen.row if self._seen else 0

    def _offers_left(self) -> int:
        labels = self.workspace.labels
        return sum(not labels.is_decided(offer.id) for offer in self.plan.queue)

    def _publish(self, **changes: Any) -> None:
        self.plan = replace(self.plan, **changes)
