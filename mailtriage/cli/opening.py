"""From the paths and options that a person typed to an open core."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from mailtriage.cli.output import remark
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.mail.roles import Role, parse_override
from mailtriage.mail.sources import NO_SOURCES, discover
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.home import Home
from mailtriage.store.read_only import for_reading
from mailtriage.store.settings import load_config, recall, remember
from mailtriage.sweep.move_labels import follow_moves, held_advice

T = TypeVar("T")
Paths = Sequence[Path]

STANDARD_STREAM = Path("-")


def setup_for(
    paths: Paths, roles: Sequence[str], *, labels_suffice: bool = False, may_be_empty: bool = False
) -> Setup:
    """Creates nothing, so that a wrong path leaves no trace."""
    home = Home.default()
    setup = Setup(home, NO_SOURCES, overrides_for(home, roles), caution=load_config(home).caution)
    if paths:
        is_mail_needed = not (may_be_empty and home.has_labels)
        return replace(setup, sources=discover(paths, require_mail=is_mail_needed))
    last = [Path(path) for path in recall(home).mailboxes]
    if labels_suffice and home.has_labels:  # the labelled mail may be all that is left
        present = [path for path in last if path.exists()]
        return replace(setup, sources=discover(present, require_mail=False)) if present else setup
    if not last:
        raise TriageError("No mailbox has been opened yet. Give the PATH of one.")
    return replace(setup, sources=discover(last))


def overrides_for(home: Home, options: Sequence[str]) -> dict[str, Role]:
    return load_config(home).folders | dict(map(parse_override, options))


def with_core(setup: Setup, job: Callable[[Core], T], *, as_last_opened: bool) -> T:
    """Read new mail and learn from the person's moves, then do a job that changes no label."""

    def attempt(home: Home) -> T:
        with Core(replace(setup, home=home)) as core:
            with Progress("Reading") as progress:
                read_mail(core, progress)
            if held := follow_moves(core).held_moves:
                remark(held_advice(held))
            if as_last_opened:
                remember(home, mailboxes=tuple(map(str, setup.sources.paths)))
            return job(core)

    with for_reading(setup.home) as home:
        return rebuilding_cache(home, lambda: attempt(home))


class Progress:
    """A counter on standard error, if that is a terminal and the work is long enough to need it."""

    def __init__(self, doing: str) -> None:
        self.doing = doing
        self._due = time.monotonic() + 0.3
        self._shown = False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() >= self._due and sys.stderr.isatty():
            print(
                f"\r{self.doing} {done:,} of {total:,}".ljust(40),
                end="",
                file=sys.stderr,
                flush=True,
            )
            self._due, self._shown = time.monotonic() + 0.1, True

    def step(self, doing: str, done: int, total: int) -> None:
        """For work in several stages."""
        self.doing = doing
        self(done, total)

    def clear(self) -> None:
        if self._shown:
            print("\r" + " " * 50 + "\r", end="", file=sys.stderr, flush=True)
            self._shown = False
