"""The `rule` command. It reads no mail, so it is quick with any mailbox."""

import sys
from collections.abc import Sequence
from contextlib import closing

import click

from mailtriage.cli.output import remark, say, to_json
from mailtriage.cli.progress import Progress
from mailtriage.core.refitting import follow_new_label
from mailtriage.core.ruling import filing_rule, shared_domain_warning
from mailtriage.errors import TriageError
from mailtriage.mail.arrival import iso_time
from mailtriage.mail.sender import parse_name
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore
from mailtriage.store.read_only import for_reading
from mailtriage.store.rules import Action, Rule, Rules
from mailtriage.store.settings import load_config


def run(
    spam: Sequence[str],
    ham: Sequence[str],
    remove: Sequence[str],
    file: Sequence[tuple[str, str]],
    yes: bool,
    undo: bool,
    export: str | None,
    to: str,
    as_json: bool,
) -> None:
    home = Home.default()
    rules = [Rule(parse_name(sender), Action.SPAM) for sender in spam]
    rules += [Rule(parse_name(sender), Action.HAM) for sender in ham]
    # A rule that was made in the app may be on a name that nobody would type.
    in_force = _load(home).in_force if remove else {}
    rules += [Rule(s if s in in_force else parse_name(s), Action.REMOVE) for s in remove]
    rules += [filing_rule(parse_name(s), folder, load_config(home).folders) for s, folder in file]
    if sum(map(bool, (rules, undo, export, as_json))) > 1:
        raise click.UsageError("Change the rules, undo, export or list them: one at a time.")
    if rules:
        _change(home, list(dict.fromkeys(rules)), yes=yes)
    elif undo:
        _undo(home)
    elif export:
        _export(home, export, to)
    else:
        _list(_load(home), as_json=as_json)


def _load(home: Home) -> Rules:
    if not home.has_labels:
        return Rules()
    with for_reading(home, with_index=False) as readable, closing(LabelStore(readable)) as store:
        return store.rules()


def _change(home: Home, rules: list[Rule], *, yes: bool) -> None:
    in_force, names = _load(home).in_force, [rule.sender for rule in rules]
    for rule in rules:
        if names.count(rule.sender) > 1:
            raise TriageError(f"{rule.sender} is given two rules. Choose one.")
        if rule.action is Action.REMOVE and rule.sender not in in_force:
            raise TriageError(f"{rule.sender} has no rule. `mailtriage rule` lists them.")
        if not yes and (warning := shared_domain_warning(rule)):
            if not sys.stdin.isatty():
                raise TriageError(f"{warning} Nothing was changed. If you mean it, add --yes.")
            if not click.confirm(f"{warning} Go on?", err=True):
                raise TriageError("Nothing was changed.")
    with closing(LabelStore(home)) as store:
        store.record_rules(rules)
        follow_new_label(store)
    say("\n".join(f"{rule.sender}: {rule.doing}" for rule in rules))


def _undo(home: Home) -> None:
    steps = _load(home).steps
    if not steps:
        raise TriageError("There is no change to the rules to undo.")
    step = [*steps.values()][-1]
    with closing(LabelStore(home)) as store:
        store.undo_rules(step)
        follow_new_label(store)
        in_force = store.rules().in_force
    for rule in step:
        now = in_force.get(rule.sender, rule._replace(action=Action.REMOVE))
        say(f"{rule.sender}: {now.doing}")


def _export(home: Home, format: str, junk: str) -> None:
    from mailtriage.actions.rule_formats import RULE_FORMATS
    from mailtriage.index.database import Index

    if not junk.strip() or not junk.isprintable():
        raise TriageError("--to takes a folder's name, such as Junk.")
    rules = _load(home)
    with (
        Progress("Looking up the senders"),
        for_reading(home) as readable,
        closing(Index(readable)) as index,
    ):
        text, notes = RULE_FORMATS[format](rules, junk, index)
    sys.stdout.buffer.write(text.encode())
    for note in notes:
        remark(note)


def _list(rules: Rules, *, as_json: bool) -> None:
    listed = sorted(rules.in_force.values())
    if as_json:
        records = [
            {
                "sender": rule.sender,
                "rule": rule.action,
                "folder": rule.folder,
                "made": iso_time(rule.time // 10**9),
            }
            for rule in listed
        ]
        say(to_json(records))
    elif listed:
        say("\n".join("\t".join(filter(None, (r.action, r.sender, r.folder))) for r in listed))
    else:
        remark("There are no rules. `mailtriage senders` shows who sends the most.")
