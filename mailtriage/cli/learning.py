"""The `learn` command."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import click

from mailtriage.actions import learn as learning
from mailtriage.actions.import_table import table
from mailtriage.actions.lessons import Lesson, lesson_from
from mailtriage.cli.opening import STANDARD_STREAM, Paths, Progress, in_workspace
from mailtriage.cli.output import remark, say
from mailtriage.errors import TriageError
from mailtriage.mail.message import Message
from mailtriage.mail.piped import several_in
from mailtriage.mail.roles import parse_override
from mailtriage.mail.sources import discover
from mailtriage.session.training import current_filter
from mailtriage.session.workspace import NO_SOURCES, Setup, Workspace
from mailtriage.store.backups import back_up
from mailtriage.store.home import Home
from mailtriage.store.label_store import Label
from mailtriage.store.settings import load_config
from mailtriage.sweep.own_moves import swept_messages


def learn(spam: Paths, ham: Paths, filed: Paths, forget: Paths, roles: Sequence[str]) -> None:
    given = [*spam, *ham, *filed, *forget]
    if not given:
        raise click.UsageError("Give at least one of --spam, --ham, --filed and --forget.")
    if given.count(STANDARD_STREAM) > 1 or STANDARD_STREAM in filed:
        raise TriageError("Standard input can be given once, to --spam, --ham or --forget.")
    raw = sys.stdin.buffer.read() if STANDARD_STREAM in given else b""
    if STANDARD_STREAM in given and not raw.strip():
        raise TriageError("There is no message on standard input.")
    several = several_in(raw)
    message = Message(raw) if raw and not several else None

    def lesson(paths: Paths, label: Label | None) -> Lesson:
        found = lesson_from([path for path in paths if path != STANDARD_STREAM], label)
        return replace(found, piped=several) if STANDARD_STREAM in paths else found

    lessons = [lesson(spam, Label.SPAM), lesson(ham, Label.HAM), lesson(filed, None)]
    to_forget = lesson(forget, None)
    setup = _setup([*lessons, to_forget], roles)

    def teach(workspace: Workspace) -> learning.Learned:
        swept = swept_messages(workspace) if given != [STANDARD_STREAM] else {}
        with Progress("Saving") as progress:
            learned = learning.learn_sorted(workspace, lessons, progress, swept)
        outcome: Counter[str] = learned.outcome
        unwanted = learning.ids_in(workspace, [to_forget])
        if message and STANDARD_STREAM in forget:
            unwanted.add(message.id)
        elif message:
            label = Label.HAM if STANDARD_STREAM in ham else Label.SPAM
            outcome += learning.learn_one(workspace, message, label)
        workspace.labels.refresh()
        if unwanted:
            outcome += learning.forget(workspace, unwanted)
        current_filter(workspace)
        back_up(workspace.store)
        return replace(learned, outcome=outcome)

    learned = in_workspace(setup, teach, as_last_opened=False)
    for line in table(learned.by_folder):
        remark(line)
    say(", ".join(f"{n:,} {what}" for what, n in learned.outcome.items()) or "No mail found.")


def _setup(lessons: Sequence[Lesson], roles: Sequence[str]) -> Setup:
    home = Home.default()
    overrides = load_config(home).folders | dict(map(parse_override, roles))
    paths = [path for lesson in lessons for path in lesson.mailboxes]
    if not paths:
        return Setup(home, NO_SOURCES, overrides)
    has_other_mail = any(lesson.files for lesson in lessons)
    return Setup(home, discover(paths, require_mail=not has_other_mail), overrides)
