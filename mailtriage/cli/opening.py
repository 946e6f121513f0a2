"""From the paths and options that a person typed to an open core."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from mailtriage.cli.output import remark
from mailtriage.cli.progress import Progress
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.mail.roles import Role, parse_override
from mailtriage.mail.sources import NO_SOURCES, Sources, discover
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.home import Home
from mailtriage.store.read_only import for_reading
from mailtriage.store.settings import load_config, recall, remember
from mailtriage.sweep.move_labels import follow_moves, held_advice, held_lines

T = TypeVar("T")
Paths = Sequence[Path]

STANDARD_STREAM = Path("-")
OPENING, JUDGING = "Opening the mailbox", "Judging the mail"


def setup_for(
    paths: Paths, roles: Sequence[str], *, labels_suffice: bool = False, may_be_empty: bool = False
) -> Setup:
    """Creates nothing, so that a wrong path leaves no trace.

    Once there are labels, a command for which `labels_suffice` needs no mailbox, and one whose
    paths `may_be_empty` needs no mail in them.
    """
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


def remember_opened(home: Home, sources: Sources) -> None:
    remember(home, mailboxes=tuple(map(str, sources.paths)))


def with_core(setup: Setup, job: Callable[[Core], T], *, as_last_opened: bool) -> T:
    """Read new mail and learn from the person's moves, then do a job that changes no label."""

    def attempt(home: Home) -> T:
        with Core(replace(setup, home=home)) as core:
            with Progress(OPENING) as progress:
                read_mail(core, progress.counter("Reading"))
                held = follow_moves(core).held_moves
            if held:
                for line in (held_advice(held), *held_lines(core.storage)):
                    remark(line)
            if as_last_opened:
                remember_opened(home, setup.sources)
            return job(core)

    with for_reading(setup.home) as home:
        return rebuilding_cache(home, lambda: attempt(home))
