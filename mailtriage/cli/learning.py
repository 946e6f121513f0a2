"""The `learn` command."""

import sys
from collections.abc import Mapping, Sequence

import click

from mailtriage.actions.import_table import table
from mailtriage.actions.learn import Request, learn
from mailtriage.cli.opening import STANDARD_STREAM, Paths, overrides_for, setup_for
from mailtriage.cli.output import remark, say
from mailtriage.cli.progress import Progress
from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.refitting import follow_new_label
from mailtriage.errors import TriageError
from mailtriage.mail.piped import as_mail
from mailtriage.store.home import Home
from mailtriage.sweep.move_labels import answer_held, answer_sentence, held_moves


def run(roles: Sequence[str], moves: str | None, **given: Paths) -> None:
    if not moves and not any(given.values()):
        raise click.UsageError("Give at least one of --spam, --ham, --filed, --forget and --moves.")
    if moves:
        _answer(roles, learn=moves == "yes")
    if any(given.values()):
        _learn(roles, given)


def _answer(roles: Sequence[str], *, learn: bool) -> None:
    """Only on the moves that the person was told of, so no new ones are noticed."""
    setup = setup_for([], roles)
    with Core(setup) as core, Progress("Learning") as progress:
        pool = read_mail(core, progress.counter("Reading")).pool
        if not held_moves(core.storage):
            raise TriageError("No move is waiting for an answer.")
        learned = answer_held(core.storage, pool, learn=learn)
        follow_new_label(core.storage.store)
    say(answer_sentence(learned))


def _learn(roles: Sequence[str], given: Mapping[str, Paths]) -> None:
    piped_to = [option for option in given for path in given[option] if path == STANDARD_STREAM]
    if len(piped_to) > 1 or "filed" in piped_to:
        raise TriageError("Standard input can be given once, to --spam, --ham or --forget.")
    piped = as_mail(sys.stdin.buffer.read()) if piped_to else b""
    paths = {option: [p for p in given[option] if p != STANDARD_STREAM] for option in given}
    home, request = Home.default(), Request(paths, piped, "".join(piped_to))
    with Progress("Learning") as progress:
        reading, saving = progress.counter("Reading"), progress.counter("Saving")
        learned = learn(home, overrides_for(home, roles), request, reading, saving)
    for line in table(learned.by_folder):
        remark(line)
    for what, count in sorted(learned.passed_over.items()):
        remark(f"Passed over: {count:,} × {what}")
    if learned.overruled:
        remark(
            f"A rule overrules {learned.overruled:,} of these labels. To beat a rule, label the "
            "message in the app, or pipe it alone to `learn --ham -` or `learn --spam -`."
        )
    if learned.has_cast_doubt:
        remark(
            "The filter is now less sure of your mailbox. Open it, and label until it says done."
        )
    say(", ".join(f"{n:,} {what}" for what, n in learned.outcome.items()) or "No mail found.")
