"""The commands that only read the mail."""

import math
import os
import stat
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from mailtriage.cli.opening import JUDGING, Paths, setup_for, with_core
from mailtriage.cli.output import say, to_json
from mailtriage.cli.progress import Progress
from mailtriage.core.core import Core
from mailtriage.mail.sources import NO_SOURCES
from mailtriage.store.home import Home


def index(paths: Paths, roles: Sequence[str]) -> None:
    from mailtriage.index.searching import build_search_index

    def finish(core: Core) -> None:
        with Progress("Indexing for search") as progress:
            for done, total in build_search_index(core.storage.index):
                progress.step("Indexing for search", done, total)
        pool = core.snapshot.pool
        say(f"{len(pool.rows):,} messages, from {pool.copies:,} found.")

    with_core(setup_for(paths, roles), finish, as_last_opened=bool(paths))


def senders(paths: Paths, roles: Sequence[str], by: str, as_json: bool) -> None:
    from mailtriage.actions.senders import as_records, as_table, senders
    from mailtriage.core.senders import By

    def tell(core: Core) -> None:
        with Progress(JUDGING) as progress:
            found = senders(core, By(by), progress.counter("Scoring"))
            if as_json:
                text = to_json(as_records(found, core, progress.counter("Sender")))
            else:
                text = as_table(found)
        say(text)

    with_core(setup_for(paths, roles), tell, as_last_opened=bool(paths))


def status(paths: Paths, roles: Sequence[str], as_json: bool) -> None:
    from mailtriage.actions.status import status

    def tell(core: Core) -> None:
        with Progress(JUDGING) as progress:
            counts = status(core, progress.counter("Scoring"))
        say(to_json(asdict(counts)) if as_json else "\n".join(counts.lines()))

    with_core(setup_for(paths, roles, labels_suffice=True), tell, as_last_opened=bool(paths))


def report(
    paths: Paths,
    roles: Sequence[str],
    as_json: bool,
    output: Path | None,
    labels_only: bool,
    details: bool,
    **chosen: Any,
) -> None:
    from mailtriage.actions.destination import appearing_whole, check_destination
    from mailtriage.evaluate import experiments_text, report_json, report_text
    from mailtriage.evaluate.experiments import Options, run_experiments
    from mailtriage.evaluate.report import build_report

    options, setup = Options(**chosen), setup_for(paths, roles, labels_suffice=True)
    if output:
        check_destination(output, setup.sources)
    # Labels have their stored copies, so they need no mailbox.
    opened = replace(setup, sources=NO_SOURCES) if labels_only else setup

    def tell(core: Core) -> str:
        """Gives all that it printed."""
        index, text = core.storage.index, ""
        with Progress(JUDGING) as progress:
            *_, result = build_report(core, progress.step, labels_only=labels_only)
        if not as_json:
            say(text := report_text.as_text(result))
            if not details and options == Options():
                return text
        with Progress("Running the experiments") as progress:
            experiments = run_experiments(index, result.answers, options, progress.step)
        if as_json:
            say(text := to_json(report_json.as_json(result, experiments, index)))
            return text
        say("\n" + (more := experiments_text.as_text(experiments)))
        return f"{text}\n\n{more}"

    printed = with_core(opened, tell, as_last_opened=False)
    if output:
        with appearing_whole(output, setup.sources) as partial:
            partial.write_text(printed + "\n", encoding="utf-8")


def classify(paths: Paths, roles: Sequence[str]) -> None:
    from mailtriage.core.judging import in_arrival_order

    def list_verdicts(core: Core) -> None:
        rows, is_to_a_file = core.snapshot.pool.rows, stat.S_ISREG(os.fstat(1).st_mode)
        with Progress(JUDGING) as progress:
            for done, judged in enumerate(
                in_arrival_order(core, rows, progress.counter("Scoring"))
            ):
                progress.step("Listing", done, len(rows))
                if not is_to_a_file:  # lines in a pipe may reach the terminal too
                    progress.end()
                id, _, sender, subject, _ = judged.summary
                score = 0.5 if judged.score is None else judged.score
                sys.stdout.write(f"{judged.verdict}\t{score:.6f}\t{id}\t{sender}\t{subject}\n")

    with_core(setup_for(paths, roles), list_verdicts, as_last_opened=False)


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
    trial = replace(trial, every=min(math.ceil(trial.every / batch) * batch, trial.keys))
    with TemporaryDirectory(prefix="mailtriage-") as scratch:
        with Progress("Opening the corpus") as progress:
            opened = open_corpus(corpus, Home(Path(scratch)), progress.counter("Reading"))
        with Progress("Simulating") as progress:
            result = simulate(opened, trial, progress.counter("Key"))
    say(to_json(simulation_text.as_json(result)) if as_json else simulation_text.as_text(result))
