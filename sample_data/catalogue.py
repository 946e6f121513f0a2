"""Reads the people, word pools and streams of mail in `prose/`."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

PROSE = Path(__file__).parent / "prose"

Label = Literal["ham", "spam"]


@dataclass(frozen=True)
class Person:
    mailbox: str
    signature: str


@dataclass(frozen=True)
class Stream:
    """One `[[ham]]` or `[[spam]]` table: mail of one kind, over some months."""

    name: str
    label: Label
    # A subject line, then a paragraph a line. "@Priya " starts that person's turn in a thread.
    scripts: Sequence[str]
    count: int = 0  # zero uses each script once
    copies: int = 1  # more makes a campaign: each script goes out as a wave of look-alikes
    months: Sequence[int] = (1, 12)
    sender: str = ""  # for scripts without turns
    reply_to: str = ""
    at_work: bool = False
    mailing_list: bool = False
    bulk: bool = False
    forged: bool = False  # the sender does not own the domain it claims
    form: Literal["plain", "html", "both", "any"] = "any"
    charset: str = "utf-8"
    attachment: str = ""
    footer: str = ""


@dataclass(frozen=True)
class Catalogue:
    people: dict[str, Person]
    pools: dict[str, list[str]]
    streams: list[Stream]


def load() -> Catalogue:
    catalogue = Catalogue({}, {}, [])
    labels: tuple[Label, ...] = ("ham", "spam")
    for path in sorted(PROSE.glob("*.toml")):
        tables: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8"))
        catalogue.pools.update(tables.get("pools", {}))
        for name, (mailbox, signature) in tables.get("people", {}).items():
            catalogue.people[name] = Person(mailbox, signature)
        for label in labels:
            catalogue.streams.extend(Stream(label=label, **row) for row in tables.get(label, []))
    return catalogue
