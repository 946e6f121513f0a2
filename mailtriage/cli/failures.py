"""How each kind of failure ends: one clear line, the right exit code, and no mail in it."""

import os
import sys

import click

from mailtriage.cli.commands import mailtriage
from mailtriage.errors import explain

DELIVERY_ERROR = 3  # to a delivery agent, 1 and 2 mean ham and unsure
INTERRUPTED = 130
BROKEN_PIPE = 141


def run(arguments: list[str]) -> int:
    delivering = arguments[:1] == ["classify"]
    try:
        code = _invoke(arguments)
        sys.stdout.flush()
        return code
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except (KeyboardInterrupt, click.Abort):
        code = INTERRUPTED
    except BrokenPipeError:
        code = BROKEN_PIPE
    except Exception as error:
        print(explain(error), file=sys.stderr)
        code = 1
    _finish_output()
    return DELIVERY_ERROR if delivering else code


def _finish_output() -> None:
    """Output that cannot be written is dropped, or Python would try again and exit with 120."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _invoke(arguments: list[str]) -> int:
    """Not `Group.main`, which turns a broken pipe into the exit code for ham."""
    if "_MAILTRIAGE_COMPLETE" in os.environ:
        mailtriage.main(arguments, "mailtriage")
    try:
        with mailtriage.make_context("mailtriage", list(arguments)) as context:
            return mailtriage.invoke(context) or 0
    except click.exceptions.Exit as finished:
        return finished.exit_code
