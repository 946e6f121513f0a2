"""Reading one of our own exports back, so that labels move to another machine."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from mailtriage.actions.description import MANIFEST
from mailtriage.actions.export_table import entries_in, is_table
from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.decisions import Decisions
from mailtriage.core.storage import BATCH
from mailtriage.core.who_wins import is_own_act
from mailtriage.progress import OnProgress
from mailtriage.store.entries import Entry
from mailtriage.store.rules import Action, Rule


@dataclass(frozen=True)
class OwnExport:
    path: Path
    tables: Sequence[Path]
    rules: Sequence[Rule] = ()
    is_redacted: bool = False

    @property
    def holds_mail(self) -> bool:
        return self.path.is_dir()


def own_export(path: Path) -> OwnExport | None:
    """None if it is anything else."""
    if path.is_file():
        return OwnExport(path, [path]) if is_table(path) else None
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        if manifest["made_by"] != "mailtriage":
            return None
        rules = [
            Rule(sender, Action(action), folder) for sender, action, folder in manifest["rules"]
        ]
        tables = [path / Path(name).name for name in manifest["tables"]]
        return OwnExport(path, tables, rules, manifest["redacted"] is not None)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def restore(core: Core, export: OwnExport, on_progress: OnProgress) -> Counter[str]:
    """The core's mailboxes must hold the mail. Gives how many rows came to each end."""
    entries, outcome = _new_entries(export, core.snapshot.decisions)
    outcome.update(_save(core, entries, on_progress))
    # Whatever has been decided here about a sender stands, even the end of a rule.
    steps = core.snapshot.decisions.rules.steps.values()
    decided = {rule.sender for step in steps for rule in step}
    if rules := [rule for rule in export.rules if rule.sender not in decided]:
        core.apply(events.Ruled(rules))
        outcome["new rules"] = len(rules)
    core.apply(events.LabelsMayHaveChanged())
    return outcome


def _new_entries(export: OwnExport, decisions: Decisions) -> tuple[list[Entry], Counter[str]]:
    """Oldest first, and how many other rows there are for each reason."""
    entries: list[Entry] = []
    others: Counter[str] = Counter()
    # A redacted message has another id, so its original is known by when it was labelled.
    known = decisions.labelled.values() if export.is_redacted else ()
    originals = {(entry.label, entry.pick, entry.time // 10**9) for entry in known}
    for row in chain.from_iterable(map(entries_in, export.tables)):
        if isinstance(row, str):
            others[row] += 1
        elif (row.label, row.pick, row.time // 10**9) in originals:
            others["already known"] += 1
        elif reason := _why_not(row, decisions.entry_of(row.message)):
            others[reason] += 1
        else:
            entries.append(row)
    return sorted(entries, key=lambda entry: entry.time), others


def _save(core: Core, entries: Sequence[Entry], on_progress: OnProgress) -> Counter[str]:
    """Each as a step of its own."""
    outcome: Counter[str] = Counter()
    storage, first_step = core.storage, time.time_ns()
    for start in range(0, len(entries), BATCH):
        batch = entries[start : start + BATCH]
        saved, copies = [], {}
        for step, entry in enumerate(batch, first_step + start):
            if found := storage.read(entry.message, core.snapshot.pool):
                saved.append(entry._replace(step=step))
                copies[found.id] = found
            outcome[f"new {entry.label}" if found else "not in your mailboxes"] += 1
        storage.store.restore(saved, [*copies.values()])
        storage.store.large.wait()
        on_progress(start + len(batch), len(entries))
    return outcome


def _why_not(entry: Entry, known: Entry | None) -> str:
    """The person's latest act wins, on whichever machine it was."""
    if not known:
        return ""
    if known.label is entry.label and (is_own_act(known) or not is_own_act(entry)):
        return "already known"
    if is_own_act(known) and (not is_own_act(entry) or known.time >= entry.time):
        return "kept as labelled by key"
    return ""
