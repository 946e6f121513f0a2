"""The table of what an import took from each folder."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping

from mailtriage.actions.filings import Heading
from mailtriage.mail.clean import one_line
from mailtriage.store.entries import Label

MOST_FOLDERS = 60  # about a screenful; past it, folders that fared alike are added up
LARGEST_ALIKE = 10
NAME_WIDTH = 44

Row = tuple[str, Counter[str]]


def table(by_folder: Mapping[Heading, Counter[str]]) -> list[str]:
    if not by_folder:
        return []
    uses = Counter(heading.name for heading in by_folder)
    rows = [
        (f"{heading.name} ({heading.path})" if uses[heading.name] > 1 else heading.name, counts)
        for heading, counts in sorted(by_folder.items())
    ]
    if len(rows) > MOST_FOLDERS:
        rows = _condensed(rows)
    cells = [("Folder", "Spam", "Ham", "Left out")]
    for name, counts in rows:
        left_out = [f"{n:,} {why}" for why, n in counts.most_common() if why not in list(Label)]
        spam, ham = (f"{counts[label]:,}" for label in (Label.SPAM, Label.HAM))
        cells.append((_shortened(one_line(name)), spam, ham, ", ".join(left_out)))
    width = max(_width(name) for name, *_ in cells)
    return [
        f"{name}{' ' * (width - _width(name))}  {spam:>7}  {ham:>7}  {left_out}".rstrip()
        for name, spam, ham, left_out in cells
    ]


def _condensed(rows: list[Row]) -> list[Row]:
    """The largest folders of each outcome, so that one Junk among thousands still shows."""
    alike: dict[frozenset[str], list[Row]] = defaultdict(list)
    for name, counts in sorted(rows, key=lambda row: -row[1].total()):
        alike[frozenset(counts)].append((name, counts))
    condensed = []
    for group in alike.values():
        condensed += group[:LARGEST_ALIKE]
        rest = group[LARGEST_ALIKE:]
        if len(rest) > 1:
            total = sum((counts for _, counts in rest), Counter[str]())
            rest = [(f"and {len(rest):,} more folders", total)]
        condensed += rest
    return condensed


def _shortened(name: str) -> str:
    """Both ends of a long name tell more than its middle."""
    if len(name) <= NAME_WIDTH:
        return name
    return f"{name[:15]}…{name[16 - NAME_WIDTH :]}"


def _width(text: str) -> int:
    """In a terminal's columns."""
    letters = [letter for letter in text if unicodedata.category(letter) != "Mn"]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)
