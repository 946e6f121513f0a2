"""What a folder export says of itself: a manifest for programs, and a data card for people."""

import json
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mailtriage.actions.records import COLUMNS, Record
from mailtriage.learn.estimate import Estimate
from mailtriage.mail.arrival import iso_time
from mailtriage.store.rules import Rule

MANIFEST = "manifest.json"

_PICKS = {
    "uncertain": "By key, on a message that the filter was least sure of. These are not typical",
    "check": "By key, on a message drawn at random. Its `weight` undoes the bias of the draw",
    "recheck": "By key, at a second look",
    "chosen": "By key, on a message that the owner chose",
    "look-alike": "With one key for a message and its look-alikes",
    "marked": "With one key for many messages in a list",
    "moved": "By a move into or out of Junk",
    "imported": "Taken from mail that was already sorted",
    "rule": "By a rule for the sender",
}


@dataclass
class Contents:
    """What an export holds. It is filled in as the records pass."""

    groups: Counter[str] = field(default_factory=Counter)
    picks: Counter[str] = field(default_factory=Counter)
    splits: Counter[str] = field(default_factory=Counter)
    rules: dict[str, Rule] = field(default_factory=dict)  # that decided some of the mail
    first: int | None = None
    last: int | None = None
    notes: list[str] = field(default_factory=list)
    estimate: Estimate | None = None  # of the wrong verdicts in the whole mailbox
    replaced: Mapping[str, int] | None = None  # None if nothing was redacted

    def add(self, record: Record) -> None:
        self.groups[record.group] += 1
        self.splits[record.split] += 1
        if record.source != "predicted":
            self.picks[record.pick or "rule"] += 1
        self.first, self.last = self.first or record.received, record.received or self.last

    def sentence(self) -> str:
        parts = (f"{n:,} {group.replace('-', ' ')}" for group, n in sorted(self.groups.items()))
        return f"Exported {', '.join(parts)}." if self.groups else "There was nothing to export."


def describe(folder: Path, format: str, contents: Contents) -> None:
    is_private = contents.replaced is None  # rules name senders, and notes name messages
    manifest = {
        "made_by": "mailtriage",
        "format": format,
        "exported": iso_time(int(time.time())),
        "messages": contents.groups.total(),
        "counts": dict(sorted(contents.groups.items())),
        "first_received": iso_time(contents.first),
        "last_received": iso_time(contents.last),
        "how_labels_were_made": dict(sorted(contents.picks.items())),
        "tables": [f"{split}.jsonl" for split in contents.splits],
        "estimated_errors": contents.estimate and contents.estimate._asdict(),
        "redacted": contents.replaced,
        "rules": [rule[:3] for rule in contents.rules.values() if is_private],
        "about": "`spam` and `ham` are labels, given by key, by a rule or imported. Whatever is "
        "named `predicted` is the filter's verdict, which nobody has confirmed.",
        "notes": contents.notes if is_private else [],
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    card = [*_front_matter(contents), *_card(format, contents)]
    (folder / "README.md").write_text("\n".join(card) + "\n", encoding="utf-8")


def _front_matter(contents: Contents) -> list[str]:
    lines = ["---", "pretty_name: Spam and ham from one mailbox", "task_categories:"]
    lines += ["- text-classification", "configs:", "- config_name: default", "  data_files:"]
    for split in contents.splits:
        lines += [f"  - split: {split}", f"    path: {split}.jsonl"]
    lines += ["dataset_info:", "  features:"]
    for name, kind in COLUMNS.items():
        lines += [
            f"  - name: {name}",
            "    list: string" if kind == "list" else f"    dtype: {kind}",
        ]
    return [*lines, "---", ""]


def _card(format: str, contents: Contents) -> list[str]:
    dates = [(iso_time(moment) or "")[:10] for moment in (contents.first, contents.last)]
    period = ", received from {} to {}".format(*dates) if contents.first else ""
    tables = " and ".join(f"`{split}.jsonl` ({n:,})" for split, n in contents.splits.items())
    lines = [
        "# Spam and ham from one mailbox",
        "",
        f"{contents.groups.total():,} messages{period}, exported by mailtriage as {format}.",
        f"Each also has a row, in order of arrival, in {tables or 'no table, as there are none'}.",
        *_table(
            ("Class", "Messages"), [(name, f"{n:,}") for name, n in sorted(contents.groups.items())]
        ),
        "",
        "## How the labels were made",
        "",
        "Spam is whatever the owner did not want. The `score` of a labelled row comes from a",
        "filter that was trained on other labels alone.",
        *_table(
            ("`pick`", "Labels", "How"),
            [(pick, f"{n:,}", _PICKS[pick]) for pick, n in contents.picks.most_common()],
        ),
    ]
    if verdicts := contents.groups.total() - contents.picks.total():
        lines += ["", "## Verdicts", "", _about_verdicts(verdicts, contents.estimate)]
    lines += ["", "## Personal details", ""]
    if contents.replaced is None:
        return [*lines, "Nothing was redacted. This is private mail, as it was received."]
    return [
        *lines,
        "These were replaced. Within this export, the same value has the same stand-in. Other",
        "people's names, domains, dates and all prose remain, and can still identify people.",
        *_table(("Replaced", "Times"), [(what, f"{n:,}") for what, n in contents.replaced.items()]),
    ]


def _about_verdicts(count: int, estimate: Estimate | None) -> str:
    start = f"{count:,} rows have the `source` `predicted`: nobody has labelled them."
    if not estimate:
        return f"{start} Too few random checks were made to say how many are wrong."
    return (
        f"{start} Of all the verdicts on the mailbox, about {estimate.likely:,} are wrong, and "
        f"very likely from {estimate.low:,} to {estimate.high:,}."
    )


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> list[str]:
    return ["", *(f"| {' | '.join(row)} |" for row in (headings, ("---",) * len(headings), *rows))]
