"""The `sweep` command."""

import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

import click

from mailtriage.cli.opening import Paths, Progress, setup_for
from mailtriage.cli.output import remark, say
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.mail.sources import NO_SOURCES
from mailtriage.plurals import counted
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.home import Home
from mailtriage.store.settings import load_config, remember
from mailtriage.sweep.moving import stayed_lines
from mailtriage.sweep.plan import Move, SweepPlan
from mailtriage.sweep.sweeper import Sweeper, check_sweepable

T = TypeVar("T")


def sweep(paths: Paths, roles: Sequence[str], to: str | None, yes: bool, rescue: bool) -> int:
    setup = setup_for(paths, roles)
    check_sweepable(setup)
    plan = _with_sweeper(setup, Sweeper.plan, to)
    if paths:
        remember(setup.home, mailboxes=tuple(map(str, setup.sources.paths)))
    say("\n".join(plan.lines()))
    for line in plan.refusal_lines():
        remark(line)
    if moves := _approved(plan, yes=yes, rescue=rescue):
        moved = _with_sweeper(setup, lambda sweeper: sweeper.carry_out(moves), to)
        say(
            f"Moved {counted(moved, 'message')}. `mailtriage sweep --undo` reverses it."
            if moved
            else "Nothing was moved."
        )
        for line in stayed_lines(len(moves), moved):
            remark(line)
    return 1 if plan.refusals and not plan.outgoing and not moves else 0


def undo(paths: Paths) -> int:
    home = Home.default()
    if not home.root.exists():
        raise TriageError("There is no sweep to undo.")
    within = [path.expanduser().resolve() for path in paths]
    setup = Setup(home, NO_SOURCES, load_config(home).folders)
    undone = _with_sweeper(setup, lambda sweeper: sweeper.undo(within))
    say("\n".join(undone.lines()))
    return 1 if undone.left else 0


def _approved(plan: SweepPlan, *, yes: bool, rescue: bool) -> list[Move]:
    moves = []
    what = "the spam" if not plan.filings else "these" if plan.to_junk else "the mail with a rule"
    if not yes and sys.stdin.isatty():
        if plan.outgoing and click.confirm(f"Move {what}?", err=True):
            moves += plan.outgoing
        if plan.rescues and click.confirm("Rescue the good mail?", err=True):
            moves += plan.rescues
        return moves
    if yes:
        moves += plan.outgoing
    elif plan.outgoing:
        remark(f"Nothing was moved. Add --yes to move {what}.")
    if yes and rescue:
        moves += plan.rescues
    elif plan.rescues:
        remark("The good mail stays in Junk. Add --rescue --yes to move it to the inbox.")
    return moves


def _with_sweeper(setup: Setup, job: Callable[[Sweeper], T], to: str | None = None) -> T:
    with Progress("Reading") as progress:
        return rebuilding_cache(setup.home, lambda: job(Sweeper(setup, progress, to)))
