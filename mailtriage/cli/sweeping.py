"""The `sweep` command."""

import sys
from collections.abc import Sequence

import click

from mailtriage.cli.opening import Paths, in_workspace, setup_for
from mailtriage.cli.output import remark, say
from mailtriage.store.home import Home


def sweep(
    paths: Paths, roles: Sequence[str], to: str | None, yes: bool, rescue: bool, undo: bool
) -> None:
    from mailtriage.actions.journal import carry_out, undo_last
    from mailtriage.actions.sweep import check_sweepable, plan_sweep

    if undo:
        say(undo_last(Home.default()))
        return
    setup = setup_for(paths, roles)
    check_sweepable(setup)
    plan = in_workspace(setup, lambda space: plan_sweep(space, to), as_last_opened=bool(paths))
    say("\n".join(plan.lines()))
    asking = not yes and sys.stdin.isatty()
    moves = []
    if plan.to_junk and (yes or (asking and click.confirm("Move the spam?", err=True))):
        moves += plan.to_junk
    if plan.rescues and (
        (yes and rescue) or (asking and click.confirm("Rescue the good mail?", err=True))
    ):
        moves += plan.rescues
    if moves:
        moved = carry_out(setup.home, moves)
        say(f"Moved {moved:,} messages." + " `mailtriage sweep --undo` reverses it." * bool(moved))
    elif plan.to_junk and not asking:
        remark("Nothing was moved. Add --yes to move the spam.")
    if plan.rescues and not asking and not (yes and rescue):
        remark("The good mail stays in Junk. Add --rescue --yes to move it to the inbox.")
