"""The `learn` workflow: imports, a piped message, and forgetting."""

import shutil
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mailtriage.actions.filings import filings_in
from mailtriage.actions.given_mail import GivenMail, mail_given
from mailtriage.actions.importing import Learned, import_sorted
from mailtriage.actions.restoring import OwnExport, own_export, restore
from mailtriage.core import events
from mailtriage.core.catching_up import fit_filter, fit_holding_lock, read_mail
from mailtriage.core.core import Core
from mailtriage.core.lessons import forget_in_lesson
from mailtriage.core.one_message import label_piped
from mailtriage.core.setup import Setup
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.teaching import ENOUGH_LABELS
from mailtriage.errors import TriageError
from mailtriage.learn.verdict import FilterStage
from mailtriage.mail.message import Message
from mailtriage.mail.piped import several_in
from mailtriage.mail.roles import Role
from mailtriage.mail.sources import NO_SOURCES, discover
from mailtriage.progress import OnProgress
from mailtriage.store.backups import back_up
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.entries import Label
from mailtriage.store.home import Home
from mailtriage.store.locks import exclusive
from mailtriage.store.saved_filter import load_lesson
from mailtriage.store.settings import recall
from mailtriage.sweep.move_labels import follow_moves
from mailtriage.sweep.swept import swept_messages


@dataclass(frozen=True)
class Request:
    """The mail that is given under each option."""

    paths: Mapping[str, Sequence[Path]]  # by option: spam, ham, filed or forget
    piped: bytes = b""
    piped_to: str = ""  # the option


def learn(
    home: Home,
    roles: Mapping[str, Role],
    request: Request,
    on_reading: OnProgress,
    on_saving: OnProgress,
) -> Learned:
    exports = {path: found for path in request.paths["filed"] if (found := own_export(path))}
    outcome: Counter[str] = Counter()
    for found in exports.values():
        outcome += rebuilding_cache(home, partial(_restore, home, found, on_reading, on_saving))
    filed = [path for path in request.paths["filed"] if path not in exports]
    request = replace(request, paths={**request.paths, "filed": filed})
    if not request.piped and not any(request.paths.values()):
        return Learned(outcome, {})
    several = several_in(request.piped)
    message = Message(request.piped) if request.piped and not several else None
    labels = {"spam": Label.SPAM, "ham": Label.HAM, "filed": None, "forget": None}
    given = {option: mail_given(request.paths[option], labels[option]) for option in labels}
    if several:
        given[request.piped_to] = replace(given[request.piped_to], piped=several)
    setup = _setup(home, roles, given.values())
    passed_over = sum((mail.passed_over for mail in given.values()), setup.sources.passed_over)
    to_forget = given.pop("forget")
    if message and (label := labels[request.piped_to]):
        outcome[f"new {label}" if label_piped(home, message, label) else "already known"] += 1
        if not any(request.paths.values()):
            return Learned(outcome, {})

    def attempt() -> Learned:
        with Core(setup) as core:
            was_sorted = _is_sorted(read_mail(core, on_reading))
            if request.paths["filed"]:  # the other options say themselves what the mail is
                follow_moves(core)
            learned = import_sorted(core, [*given.values()], on_saving, swept_messages(core))
            unwanted = {filing.id for filing in filings_in(core, [to_forget]) if filing.id}
            if message and request.piped_to == "forget":
                unwanted.add(message.id)
            forgotten = _forget(core, unwanted) if unwanted else Counter()
            now = fit_filter(core)
            needs_keys = not _is_sorted(now) and now.decisions.total <= ENOUGH_LABELS
            back_up(core.storage.store)
            total = learned.outcome + outcome + forgotten
            return replace(
                learned,
                outcome=total,
                passed_over=passed_over,
                has_cast_doubt=was_sorted and needs_keys,
            )

    return rebuilding_cache(home, attempt)


def _is_sorted(now: Snapshot) -> bool:
    """The lesson knows when there is no saved filter, as after an upgrade."""
    if now.filter:
        return now.cutoffs.stage is FilterStage.SORTED
    return load_lesson(now.setup.home).was_sorted


def _restore(
    home: Home, export: OwnExport, on_reading: OnProgress, on_saving: OnProgress
) -> Counter[str]:
    """A table alone names its messages, which must then be in the mailboxes last opened."""
    last = [path for path in map(Path, recall(home).mailboxes) if path.exists()]
    paths = [export.path] if export.holds_mail else last
    if not paths:
        raise TriageError(
            f"{export.path} holds labels but no mail. Open the mailbox first, with "
            "`mailtriage index PATH`, or use an export in the format mbox, maildir or trec."
        )
    sources = discover(paths, require_mail=False)
    sources = replace(sources, looked_at=frozenset(folder.path for folder in sources.folders))
    with Core(Setup(home, sources)) as core:
        read_mail(core, on_reading)
        outcome = restore(core, export, on_saving)
        fit_filter(core)
        back_up(core.storage.store)
    return outcome


def _setup(home: Home, roles: Mapping[str, Role], given: Collection[GivenMail]) -> Setup:
    paths = [path for mail in given for path in mail.mailboxes]
    has_other_mail = any(mail.files for mail in given)
    sources = discover(paths, require_mail=not has_other_mail) if paths else NO_SOURCES
    # A damaged mbox is an error only if it was given alone. Among several, it is counted.
    among_several = {f.path for mail in given if mail.has_several_paths for f in mail.folders}
    folders = [replace(f, named=False) if f.path in among_several else f for f in sources.folders]
    every_path = frozenset(folder.path for folder in folders)
    return Setup(home, replace(sources, folders=tuple(folders), looked_at=every_path), roles)


def _forget(core: Core, ids: Collection[str]) -> Counter[str]:
    """Remove the labels, and every copy of these messages from the home."""
    storage = core.storage
    # No other process may save a filter or a backup that it made before this.
    with exclusive(storage.home.fit_lock):
        known = storage.store.forget(ids)
        forget_in_lesson(storage.home, ids, core.apply(events.LabelsMayHaveChanged()).decisions)
        back_up(storage.store, replace_all=True)
        storage.index.forget(ids)
        shutil.rmtree(storage.home.unpacked, ignore_errors=True)
        fit_holding_lock(core)
    return +Counter({"forgotten": known, "not known": len(ids) - known})
