"""Scores for labelled mail that do not give its labels away."""

from collections.abc import Callable, Collection

import numpy as np

from mailtriage.core.core import Core
from mailtriage.core.decisions import Decisions
from mailtriage.core.training import load_examples
from mailtriage.core.vectors import Vectors
from mailtriage.learn.features import Rows
from mailtriage.learn.svm import TABLE_LIMIT, Svm, fit_roughly
from mailtriage.learn.work import finish
from mailtriage.store.entries import IN_BULK

FOLDS, FOLDS_OF_MANY = 10, 3


def held_out_margins(
    core: Core, rows: Rows, ruled: Collection[int], between_steps: Callable[[], None]
) -> dict[int, float]:
    """For the labelled and the ruled among the rows, each from a filter of the other labels alone.

    The mailbox does not teach those filters, as its verdicts follow from all the labels.
    """
    decisions, vectors = core.snapshot.decisions, Vectors(core.storage.index, Svm(), keep=0)
    ids = sorted(decisions.labelled)
    examples = finish(load_examples(ids, decisions, core.storage, vectors), between_steps)
    count = FOLDS if len(examples) <= TABLE_LIMIT else FOLDS_OF_MANY
    folds = _folds(decisions, count)
    margins: dict[int, float] = {}
    wanted = set(rows.tolist())
    only_ruled = sorted(set(ruled) & wanted - {example.row for example in examples.values()})
    for fold in range(count):
        held = [e for id, e in examples.items() if folds[id] == fold and e.row in wanted]
        held_ruled = only_ruled[fold::count]
        others = {id: example for id, example in examples.items() if folds[id] != fold}
        if not (held or held_ruled) or len({example.spam for example in others.values()}) < 2:
            continue
        filter = finish(fit_roughly(others), between_steps)
        held_rows = np.array([example.row for example in held], np.int64)
        scoring = vectors.margins_in_steps(filter, held_rows, [example.vector for example in held])
        margins.update(zip(held_rows.tolist(), finish(scoring).tolist(), strict=True))
        scoring = vectors.margins_in_steps(filter, np.array(held_ruled, np.int64))
        margins.update(zip(held_ruled, finish(scoring, between_steps).tolist(), strict=True))
    return margins


def _folds(decisions: Decisions, count: int) -> dict[str, int]:
    """What one key labelled stays together, or its look-alikes would speak for each other."""
    leads = {step[0].step: step[0].message for step in decisions.steps.values() if len(step) > 1}
    bulk = {entry.step for entry in decisions.labelled.values() if entry.pick in IN_BULK}
    folds = {}
    for id, entry in decisions.labelled.items():
        lead = leads.get(entry.step, id) if entry.step in bulk else id
        folds[id] = int(lead[:8], 16) % count  # ids are hashes
    return folds
