"""The `sweep` command."""

import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TypeVar

import click

from mailtriage.cli.opening import Paths, remember_opened, setup_for
from mailtriage.cli.output import remark, say
from mailtriage.cli.progress import Progress
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.mail.sources import NO_SOURCES
from mailtriage.plurals import counted
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.home import Home
from mailtriage.store.journal import Journal
from mailtriage.store.label_store import LabelStore
from mailtriage.store.mail_servers import MailServer
from mailtriage.store.settings import load_config
from mailtriage.sweep.moving import stayed_lines
from mailtriage.sweep.plan import AnyMove, AnyPlan
from mailtriage.sweep.sweeper import MaildirSweeper, Sweeper, check_sweepable
from mailtriage.sweep.undo import NoSweepError, Undone

T = TypeVar("T")

THIS_MACHINE = ""  # in the journal, in place of a server's key


def sweep(
    paths: Paths, roles: Sequence[str], account: str | None, to: str | None, yes: bool, rescue: bool
) -> int:
    setup = setup_for(paths, roles)
    if not account:
        check_sweepable(setup)
    with_sweeper = _Runner(setup, _server_named(setup.home, account) if account else None, to)
    plan = with_sweeper("Planning the sweep", lambda sweeper: sweeper.plan())
    if paths:
        remember_opened(setup.home, setup.sources)
    say("\n".join(plan.lines()))
    for line in plan.refusal_lines():
        remark(line)
    if moves := _approved(plan, yes=yes, rescue=rescue):
        moved = with_sweeper("Sweeping", lambda sweeper: sweeper.carry_out(moves))
        say(
            f"Moved {counted(moved, 'message')}. `mailtriage sweep --undo` reverses it."
            if moved
            else "Nothing was moved."
        )
        for line in stayed_lines(len(moves), moved):
            remark(line)
    return 1 if plan.refusals and not plan.outgoing and not moves else 0


def undo(paths: Paths, account: str | None) -> int:
    home = Home.default()
    if not home.root.exists():
        raise TriageError("There is no sweep to undo.")
    with closing(LabelStore(home)) as store:
        swept = Journal(store).swept_accounts()
    if account:
        keys = [_server_named(home, account).key]
    else:
        keys = swept if swept and not paths else [THIS_MACHINE]
    failures = []
    for key in keys:
        try:
            undone = _undo_in(home, key, paths)
        except NoSweepError as error:
            failures.append(str(error))
        else:
            say("\n".join(undone.lines()))
            return 1 if undone.left else 0
    hint = " For a sweep on a server, add --account NAME." if any(swept) and not any(keys) else ""
    raise TriageError(failures[0] + hint)


def _undo_in(home: Home, key: str, paths: Paths) -> Undone:
    """The key is a server's, or `THIS_MACHINE`."""
    config = load_config(home)
    server = next((server for server in config.accounts.values() if server.key == key), None)
    if key and not server:
        raise TriageError(
            f"The last sweep was of {key}, which is no longer in {home.config}. Put it back, or "
            "give the PATH of a Maildir to undo its last sweep."
        )
    setup = Setup(home, NO_SOURCES, config.folders)
    if server:  # so that the moves which a mail program has synced are known as the sweep's
        setup = setup_for(paths, [], labels_suffice=True)
    within = [path.resolve() for path in paths]
    return _Runner(setup, server, None)("Undoing the sweep", lambda sweeper: sweeper.undo(within))


def _approved(plan: AnyPlan, *, yes: bool, rescue: bool) -> list[AnyMove]:
    moves = []
    what = "the spam"
    if plan.filings:
        what = "these" if plan.to_junk else "the mail with a rule"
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


class _Runner:
    """Does jobs with one sweeper, and shows their progress."""

    def __init__(self, setup: Setup, server: MailServer | None, to: str | None) -> None:
        self._home, self._progress = setup.home, Progress("")
        self._sweeper: Sweeper = MaildirSweeper(setup, self._progress.counter("Reading"), to)
        if server:
            from mailtriage.imap.login import Login, login_by_command
            from mailtriage.imap.sweeper import ServerSweeper

            if server.command:
                login = login_by_command(server, may_use_terminal=True)
            else:
                login = Login(server, _ask_password(server))
            self._sweeper = ServerSweeper(setup, login, self._progress.step, to)

    def __call__(self, task: str, job: Callable[[Sweeper], T]) -> T:
        self._progress.task = task
        with self._progress:
            return rebuilding_cache(self._home, lambda: job(self._sweeper))


def _ask_password(server: MailServer) -> str:
    if not sys.stdin.isatty():
        raise TriageError(f"With no terminal to ask on, {server.name} needs a `password_command`.")
    return str(click.prompt(f"Password for {server.key}", hide_input=True, err=True))


def _server_named(home: Home, name: str) -> MailServer:
    accounts = load_config(home).accounts
    if name not in accounts:
        known = f"There are: {', '.join(accounts)}. " if accounts else ""
        raise TriageError(
            f"There is no account {name}. {known}To set it up, press m in the app, or write "
            f'[accounts.{name}] in {home.config}, with host = "..." and user = "..." under it.'
        )
    return accounts[name]
