"""The `export` command."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from mailtriage.actions.description import Contents
from mailtriage.actions.destination import check_destination
from mailtriage.actions.export import Form, check_redactable, export, what_will_be_replaced
from mailtriage.actions.formats import STREAMS
from mailtriage.actions.selection import Wanted, owner_of, select
from mailtriage.cli.opening import STANDARD_STREAM, Paths, setup_for, with_core
from mailtriage.cli.output import remark
from mailtriage.cli.progress import Progress
from mailtriage.core.core import Core
from mailtriage.core.query import parse_query
from mailtriage.errors import TriageError


def run(
    paths: Paths,
    roles: Sequence[str],
    format: str,
    output: Path,
    everything: bool,
    query: str | None,
    redact: bool,
    me: Sequence[str],
    yes: bool,
    split: float | None,
) -> None:
    if me and not redact:
        raise click.UsageError("--me goes with --redact.")
    if redact:
        check_redactable(format)
    wanted = Wanted(everything, bool(paths), None if query is None else parse_query(query))
    setup = setup_for(paths, roles, labels_suffice=not everything, may_be_empty=True)
    if output != STANDARD_STREAM:
        check_destination(output, setup.sources)
    elif format not in STREAMS:
        raise TriageError(f"A {format} export is a folder. Give --output the name of a new one.")
    destination = sys.stdout.buffer if output == STANDARD_STREAM else output

    def write(core: Core) -> Contents:
        with Progress("Choosing the mail") as progress:
            selection = select(core, wanted, progress.step)
            owner = owner_of(core, selection, me) if redact else None
        if owner:
            remark("\n".join([*what_will_be_replaced(owner), "--me adds a name or an address."]))
            if not yes and sys.stdin.isatty() and not click.confirm("Export?", err=True):
                raise TriageError("Nothing was exported.")
        form = Form(format, owner, split or 0)
        with Progress("Preparing the export") as progress:
            if output == STANDARD_STREAM and sys.stdout.isatty():
                progress.end()
            return export(core, selection, form, destination, progress.step)

    contents = with_core(setup, write, as_last_opened=bool(paths))
    remark("\n".join([*contents.notes, contents.sentence()]))
