"""The `learn` command."""

import sys
from collections import Counter

import click

from mailtriage.cli.opening import STANDARD_STREAM, Paths, Progress, in_workspace, setup_for
from mailtriage.cli.output import say
from mailtriage.errors import TriageError
from mailtriage.session.workspace import NO_SOURCES, Setup, Workspace
from mailtriage.store.home import Home


def learn(spam: Paths, ham: Paths, filed: Paths, forget: Paths) -> None:
    from mailtriage.actions import learn
    from mailtriage.mail.message import Message
    from mailtriage.mail.sources import discover
    from mailtriage.session.training import current_filter
    from mailtriage.store.backups import back_up
    from mailtriage.store.label_store import Label

    given = [*spam, *ham, *filed, *forget]
    if not given:
        raise click.UsageError("Give at least one of --spam, --ham, --filed and --forget.")
    if given.count(STANDARD_STREAM) > 1 or STANDARD_STREAM in filed:
        raise TriageError("Standard input is one message: for one of --spam, --ham and --forget.")
    message = Message(sys.stdin.buffer.read()) if STANDARD_STREAM in given else None
    if message and not message.raw.strip():
        raise TriageError("There is no message on standard input.")
    found = {p: discover([p], require_mail=False) for p in given if p != STANDARD_STREAM}
    lessons = [
        learn.Lesson(found[path], label)
        for paths, label in ((spam, Label.SPAM), (ham, Label.HAM), (filed, None))
        for path in paths
        if path in found
    ]
    setup = setup_for([*found], ()) if found else Setup(Home.default(), NO_SOURCES, {})

    def teach(workspace: Workspace) -> Counter[str]:
        with Progress("Saving") as progress:
            outcome = learn.learn_sorted(workspace, lessons, progress)
        unwanted = {id for p in forget if p in found for id in learn.ids_in(workspace, found[p])}
        if message and STANDARD_STREAM in forget:
            unwanted.add(message.id)
        elif message:
            outcome += learn.learn_one(
                workspace, message, Label("ham" if STANDARD_STREAM in ham else "spam")
            )
        workspace.labels.refresh()
        if unwanted:
            outcome += learn.forget(workspace, unwanted)
        current_filter(workspace)
        back_up(workspace.store)
        return outcome

    outcome = in_workspace(setup, teach, as_last_opened=False)
    say(", ".join(f"{count:,} {what}" for what, count in outcome.items()) or "No mail found.")
