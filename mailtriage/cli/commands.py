"""The commands and their options. The work is in the other modules here."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mailtriage.typed_path import typed_path

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Command = TypeVar("Command", bound=Callable[..., object])


class _TypedPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return typed_path(value)


PATH = _TypedPath()


class _AppByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = (*self.commands, "-h", "--help", "--version")
        if not ctx.resilient_parsing and (not args or args[0] not in own):
            args = ["label", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        return super().shell_complete(ctx, incomplete) or PATH.shell_complete(
            ctx, click.Argument(["path"]), incomplete
        )


_roles = click.option(
    "--folder",
    "roles",
    multiple=True,
    metavar="NAME=ROLE",
    help="Treat a folder as mail, junk, sent, drafts, trash or chats.",
)


def _mailboxes(command: Command) -> Command:
    command = _roles(command)
    return click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")(command)


_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_filter = click.option(
    "--filter",
    type=click.Choice(["svm", "bayes", "network"]),
    default="svm",
    help="The default, Segal's boosted Bayes, or Fu's network.",
)


@click.group(
    cls=_AppByDefault,
    subcommand_metavar="[PATH]... | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="mailtriage", message="mailtriage %(version)s")
def mailtriage() -> None:
    """Sort a mailbox into spam and ham with a couple of hundred keys.

    With no command, opens the app on each PATH: a Maildir, an mbox, a Takeout, a Thunderbird or
    Apple Mail folder, or .eml files. Without a PATH, any command uses the mailboxes last opened.
    """


@mailtriage.command()
@_mailboxes
def label(**options: Any) -> None:
    """Label mail in the app (the default)."""
    from mailtriage.cli import launch

    launch.label(**options)


@mailtriage.command()
def demo() -> None:
    """Try the app on a sample mailbox. Nothing is kept."""
    from mailtriage.cli import launch

    launch.demo()


def _job(name: str, options: dict[str, Any]) -> None:
    from mailtriage.cli import jobs

    getattr(jobs, name)(**options)


@mailtriage.command()
@_mailboxes
def index(**options: Any) -> None:
    """Read new mail and make it searchable, with no app."""
    _job("index", options)


@mailtriage.command()
@_mailboxes
@_json
def status(**options: Any) -> None:
    """Show counts, and what was skipped and why."""
    _job("status", options)


@mailtriage.command()
@_mailboxes
@click.option("--labels-only", is_flag=True, help="Let no verdict stand as an answer.")
@click.option(
    "--details", is_flag=True, help="Add Fu's experiments. Changing -k, -v or --filter does too."
)
@click.option("-k", "--folds", "k", default=10, help="Folds, and blocks in each window.")
@click.option("-v", "--validation", "v", default=2, help="Validation blocks in each window.")
@_filter
@_json
@click.option("-o", "--output", type=PATH, help="Also save it to this new file.")
def report(**options: Any) -> None:
    """Say how the filter will do on future mail."""
    _job("report", options)


@mailtriage.command()
@_mailboxes
@click.option(
    "--format",
    required=True,
    type=click.Choice(["jsonl", "csv", "notmuch", "mbox", "maildir", "trec"]),
    help="The first three make a file, and the others a folder.",
)
@click.option("-o", "--output", required=True, type=PATH, help="A new file or folder, or -.")
@click.option("--all", "everything", is_flag=True, help="Add the rest, with the filter's verdicts.")
@click.option("--query", metavar="SEARCH", help="Only the mail that matches, as in the app.")
@click.option("--redact", is_flag=True, help="Replace personal details.")
@click.option("--me", multiple=True, metavar="TEXT", help="A further name or address of yours.")
@click.option("--yes", is_flag=True, help="Do not ask before a redacted export.")
@click.option(
    "--split",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="Set this share of the mail, the newest, aside for testing.",
)
def export(**options: Any) -> None:
    """Write out the labelled mail of each PATH, or with none every label."""
    from mailtriage.cli import exporting

    exporting.run(**options)


@mailtriage.command()
@_mailboxes
@click.option("--by", type=click.Choice(["address", "domain", "list"]), default="address")
@_json
def senders(**options: Any) -> None:
    """List who sends the most."""
    _job("senders", options)


@mailtriage.command()
@click.option("--spam", multiple=True, metavar="SENDER", help="Junk their mail.")
@click.option("--ham", multiple=True, metavar="SENDER", help="Keep their mail.")
@click.option("--file", multiple=True, nargs=2, metavar="SENDER FOLDER", help="File their mail.")
@click.option("--remove", multiple=True, metavar="SENDER", help="End their rule.")
@click.option("--yes", is_flag=True, help="Do not ask about a domain that the public shares.")
@click.option("--undo", is_flag=True, help="Take back the last change to the rules.")
@click.option("--export", type=click.Choice(["sieve", "gmail"]), help="Print them for a server.")
@click.option("--to", metavar="FOLDER", default="Junk", help="Where an export puts spam.")
@_json
def rule(**options: Any) -> None:
    """Decide on all of a sender's mail, past and future.

    A SENDER is an address, a domain with its subdomains, or list:ID. With no option, lists the
    rules.
    """
    from mailtriage.cli import ruling

    ruling.run(**options)


class _ManyPathsAnOption(click.Command):
    """Reads `--spam a b` as `--spam a --spam b`, so that the shell's wildcards work."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_paths = [param.opts[0] for param in self.params if param.type is PATH]
        spelled_out: list[str] = []
        option = ""
        for previous, arg in pairwise(["", *args]):
            if previous in takes_paths:
                pass  # its first path, whatever that looks like
            elif arg.startswith("-") and arg != "-":
                option = arg.partition("=")[0]
            elif option in takes_paths:
                spelled_out.append(option)
            spelled_out.append(arg)
        return super().parse_args(ctx, spelled_out)


@mailtriage.command(cls=_ManyPathsAnOption)
@click.option("--spam", multiple=True, type=PATH, help="Mail that is all spam.")
@click.option("--ham", multiple=True, type=PATH, help="Mail that is all good.")
@click.option(
    "--filed", multiple=True, type=PATH, help="Mail as it is filed, or an export of ours."
)
@click.option("--forget", multiple=True, type=PATH, help="Erase its labels and stored copies.")
@click.option(
    "--moves", type=click.Choice(["yes", "no"]), help="Learn from the moves that are waiting?"
)
@_roles
def learn(**options: Any) -> None:
    """Take labels from mail that is already sorted.

    Each option takes one PATH or many. A PATH of - is a message or an mbox on standard input.
    """
    from mailtriage.cli import learning

    learning.run(**options)


@mailtriage.command()
@_mailboxes
@click.option("-p", "--passthrough", is_flag=True, help="Write the message with our header added.")
@click.option("-e", "--embed", is_flag=True, help="Exit 0 whenever classification worked.")
def classify(passthrough: bool, embed: bool, **options: Any) -> int:
    """Give the verdict on a message, or a mailbox.

    For the message on standard input, exits 0 for spam, 1 for ham, 2 for unsure and 3 on any
    error. With a PATH, prints a line for each message.
    """
    if options["paths"] in ((), (Path("-"),)):
        from mailtriage.cli.delivery import classify_input

        return classify_input(passthrough=passthrough, embed=embed)
    if passthrough:
        raise click.UsageError("-p is for one message on standard input, not for a PATH.")
    _job("classify", options)
    return 0


@mailtriage.command()
@_mailboxes
@click.option("--account", metavar="NAME", help="Make the moves on this account's IMAP server.")
@click.option("--to", metavar="FOLDER", help="Where spam goes, if not to the Junk folder.")
@click.option("--yes", is_flag=True, help="Move the spam, and file by rules, without asking.")
@click.option("--rescue", is_flag=True, help="Also move good mail from Junk to the inbox.")
@click.option("--undo", is_flag=True, help="Reverse the last sweep, or the last one of PATH.")
def sweep(undo: bool, **options: Any) -> int:
    """Move spam to Junk and file mail by your rules, in a Maildir or on a server."""
    from mailtriage.cli import sweeping

    if not undo:
        return sweeping.sweep(**options)
    if options["to"] or options["rescue"]:
        raise click.UsageError("--undo goes with neither --to nor --rescue.")
    return sweeping.undo(options["paths"], options["account"])


@mailtriage.command()
@_mailboxes
@click.option("--sweep", is_flag=True, help="Also move new spam to Junk, and file by your rules.")
def watch(**options: Any) -> None:
    """Stay running: read new mail, learn from your moves, and answer spamc."""
    from mailtriage.cli import watching

    watching.run(**options)


@mailtriage.command()
@click.argument("corpus", nargs=-1, required=True, type=PATH, metavar="CORPUS | SPAM HAM")
@_filter
@click.option(
    "--sampler",
    type=click.Choice(["anytime", "literal", "exact", "random"]),
    default="anytime",
    help="Our anytime AUS, the paper's AUS, exact uncertainty sampling, or chance.",
)
@click.option("--batch", type=click.IntRange(1), default=1, help="Queries a batch: the paper's M.")
@click.option("--keys", type=click.IntRange(1), default=300, help="Keys in each run.")
@click.option("--every", type=click.IntRange(1), default=10, help="Keys between markings.")
@click.option("--runs", type=click.IntRange(1), default=5)
@click.option("--whole", is_flag=True, help="Give each run the whole corpus, not 80% of it.")
@click.option("--size", type=click.IntRange(2), help="Give each run at most this many messages.")
@click.option(
    "--spam-share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Thin the corpus to this share of spam.",
)
@click.option(
    "--slip-rate", type=click.FloatRange(0, 0.5), default=0.0, help="Share of wrong keys."
)
@click.option(
    "--misfiled",
    type=click.FloatRange(0, 1),
    help="Start in an inbox and Junk, filed by a weak filter that gets this share wrong.",
)
@click.option("--seed", type=click.IntRange(0), default=0)
@_json
def simulate(**options: Any) -> None:
    """Replay a labelled corpus with a simulated teacher.

    CORPUS is in TREC layout. Or give two mailboxes: the spam, then the ham.
    """
    _job("simulate", options)
