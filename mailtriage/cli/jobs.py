"""What each command does. Results go to standard output, and the rest to standard error."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from mailtriage.cli.opening import Progress, in_workspace, setup_for
from mailtriage.errors import TriageError
from mailtriage.mail.clean import clean
from mailtriage.session.workspace import NO_SOURCES, Setup, Workspace
from mailtriage.store.home import Home

STANDARD_STREAM = Path("-")
Paths = Sequence[Path]


def index(paths: Paths, roles: Sequence[str]) -> None:
    pool = in_workspace(setup_for(paths, roles), Workspace.pool, as_last_opened=bool(paths))
    _say(f"{len(pool.rows):,} messages, from {pool.copies:,} found.")


def status(paths: Paths, roles: Sequence[str], as_json: bool) -> None:
    from mailtriage.actions.status import status

    setup = setup_for(paths, roles, labels_suffice=True)
    counts = in_workspace(setup, status, as_last_opened=bool(paths))
    _say(_json(asdict(counts)) if as_json else "\n".join(counts.lines()))


def report(
    paths: Paths, roles: Sequence[str], as_json: bool, output: Path | None, **chosen: Any
) -> None:
    from mailtriage.actions.destination import appearing_whole, check_destination
    from mailtriage.evaluate import report_text
    from mailtriage.evaluate.report import Options, Report, build_report

    options, setup = Options(**chosen), setup_for(paths, roles, labels_suffice=True)
    if output:
        check_destination(output, setup.sources)

    def build(workspace: Workspace) -> Report:
        with Progress("Fold") as progress:
            for result in build_report(workspace, options, progress):
                progress.clear()
                if not as_json and result.shuffled:
                    _say("\n" + report_text.comparison_text(result))
                elif not as_json:
                    _say(report_text.chronological_text(result))
        return result

    # It rests on labels and their stored copies, so no mailbox need be read.
    result = in_workspace(replace(setup, sources=NO_SOURCES), build, as_last_opened=False)
    text = _json(report_text.as_json(result)) + "\n" if as_json else report_text.full_text(result)
    if as_json:
        _say(text.rstrip())
    if output:
        with appearing_whole(output, setup.sources) as partial:
            partial.write_text(text, encoding="utf-8")


def export(paths: Paths, roles: Sequence[str], format: str, output: Path, everything: bool) -> None:
    from mailtriage.actions.destination import check_destination
    from mailtriage.actions.export import Tally, export
    from mailtriage.actions.formats import STREAMS

    setup = setup_for(paths, roles, labels_suffice=not everything)
    if output != STANDARD_STREAM:
        check_destination(output, setup.sources)
    elif format not in STREAMS:
        raise TriageError(f"A {format} export is a folder. Give --output the name of a new one.")
    destination = sys.stdout.buffer if output == STANDARD_STREAM else output

    def write(workspace: Workspace) -> Tally:
        with Progress("Exporting") as progress:
            return export(
                workspace, format, destination, everything=everything, on_progress=progress
            )

    tally = in_workspace(setup, write, as_last_opened=bool(paths))
    _remark("\n".join([*tally.notes, tally.sentence()]))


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
    _say(", ".join(f"{count:,} {what}" for what, count in outcome.items()) or "No mail found.")


def classify(paths: Paths, roles: Sequence[str]) -> None:
    from mailtriage.session.verdicts import judge

    def list_verdicts(workspace: Workspace) -> None:
        verdicts = judge(workspace)
        for judged in verdicts.in_arrival_order(verdicts.pool.rows):
            id, _, sender, subject = judged.summary
            score = 0.5 if judged.score is None else judged.score
            sys.stdout.write(f"{judged.verdict}\t{score:.6f}\t{id}\t{sender}\t{subject}\n")

    in_workspace(setup_for(paths, roles), list_verdicts, as_last_opened=False)


def sweep(
    paths: Paths, roles: Sequence[str], to: str | None, yes: bool, rescue: bool, undo: bool
) -> None:
    from mailtriage.actions.journal import carry_out, undo_last
    from mailtriage.actions.sweep import check_sweepable, plan_sweep

    if undo:
        _say(undo_last(Home.default()))
        return
    setup = setup_for(paths, roles)
    check_sweepable(setup)
    plan = in_workspace(setup, lambda space: plan_sweep(space, to), as_last_opened=bool(paths))
    _say("\n".join(plan.lines()))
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
        _say(f"Moved {moved:,} messages." + " `mailtriage sweep --undo` reverses it." * bool(moved))
    elif plan.to_junk and not asking:
        _remark("Nothing was moved. Add --yes to move the spam.")
    if plan.rescues and not asking and not (yes and rescue):
        _remark("The good mail stays in Junk. Add --rescue --yes to move it to the inbox.")


def simulate(corpus: Paths, sampler: str, batch: int, as_json: bool, **chosen: Any) -> None:
    from tempfile import TemporaryDirectory

    from mailtriage.evaluate import simulation_text
    from mailtriage.evaluate.corpus import open_corpus
    from mailtriage.evaluate.simulation import Trial, simulate
    from mailtriage.learn.sampling import Method, Sampler

    if len(corpus) > 2:
        raise click.UsageError("Give one corpus, or a spam and a ham mailbox.")
    if batch > 1 and sampler == "anytime":
        raise click.UsageError("The anytime sampler has no batches. Choose another --sampler.")
    trial = Trial(sampler=Sampler(Method(sampler), batch), **chosen)
    # The filter learns between batches, so that is when it is marked.
    trial = replace(trial, every=min(-(-trial.every // batch) * batch, trial.keys))
    with TemporaryDirectory(prefix="mailtriage-") as scratch:
        with Progress("Reading") as progress:
            opened = open_corpus(corpus, Home(Path(scratch)), progress)
        with Progress("Key") as progress:
            result = simulate(opened, trial, progress)
    _say(_json(simulation_text.as_json(result)) if as_json else simulation_text.as_text(result))


def _json(value: object) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def _say(text: str) -> None:
    print(clean(text), flush=True)


def _remark(text: str) -> None:
    print(clean(text), file=sys.stderr)
