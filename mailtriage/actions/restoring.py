"""Reading one of our own exports back, so that labels move to another machine."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mailtriage.actions.description import MANIFEST
from mailtriage.actions.export_table import entries_in, is_table
from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.storage import BATCH
from mailtriage.core.who_wins import is_own_act
from mailtriage.index.indexer import OnProgress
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
    outcome: Counter[str] = Counter()
    entries = []
    # A redacted message has another id, so its original is known by when it was labelled.
    known = core.snapshot.decisions.labelled.values() if export.is_redacted else ()
    originals = {(entry.label, entry.pick, entry.time // 10**9) for entry in known}
    for row in (row for table in export.tables for row in entries_in(table)):
        if isinstance(row, Entry):
            end = _why_not(row, core.snapshot.decisions.entry_of(row.message))
            if (row.label, row.pick, row.time // 10**9) in originals:
                end = "already known"
            entries += [] if end else [row]
        else:
            end = row
        outcome[end] += bool(end)
    entries.sort(key=lambda entry: entry.time)
    first_step = time.time_ns()
    for start in range(0, len(entries), BATCH):
        batch = [
            e._replace(step=first_step + n)
            for n, e in enumerate(entries[start : start + BATCH], start)
        ]
        found = {f.id: f for e in batch if (f := core.storage.read(e.message, core.snapshot.pool))}
        core.storage.store.restore([e for e in batch if e.message in found], [*found.values()])
        core.storage.store.large.wait()
        outcome.update(
            f"new {e.label}" if e.message in found else "not in your mailboxes" for e in batch
        )
        on_progress(start + len(batch), len(entries))
    # Whatever has been decided here about a sender stands, even the end of a rule.
    decided = {
        rule.sender for step in core.snapshot.decisions.rules.steps.values() for rule in step
    }
    if rules := [rule for rule in export.rules if rule.sender not in decided]:
        core.apply(events.Ruled(rules))
    outcome["new rules"] = len(rules)
    core.apply(events.LabelsMayHaveChanged())
    return +outcome


def _why_not(entry: Entry, known: Entry | None) -> str:
    """The person's latest act wins, on whichever machine it was."""
    if not known:
        return ""
    is_kept = is_own_act(known) and (not is_own_act(entry) or known.time >= entry.time)
    if known.label is entry.label and (is_own_act(known) or not is_own_act(entry)):
        return "already known"
    return "kept as labelled by key" if is_kept else ""
