"""Which messages a sweep would move, and where to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mailtriage.errors import TriageError
from mailtriage.learn.linear import Verdict
from mailtriage.mail import maildir
from mailtriage.mail.clean import one_line
from mailtriage.mail.files import Kind
from mailtriage.mail.roles import Role, fold, role_of
from mailtriage.mail.sources import Folder, Sources, discover
from mailtriage.session.pool import reason_to_skip
from mailtriage.session.verdicts import Judged, judge
from mailtriage.session.workspace import Setup, Workspace


@dataclass(frozen=True)
class Move:
    judged: Judged
    folder: Path
    file: str  # such as cur/name
    target: Path

    def line(self) -> str:
        judged = self.judged
        why = "labelled" if judged.entry else f"{judged.score:.4f}"
        return f"  {why:<8}  {judged.summary.sender[:30]:<30}  {judged.summary.subject[:60]}"


@dataclass(frozen=True)
class SweepPlan:
    to_junk: list[Move]
    rescues: list[Move]  # good mail in Junk
    notes: list[str]

    def lines(self) -> list[str]:
        lines = [] if self.to_junk else ["There is no spam to move."]
        for moves, what in ((self.to_junk, "Spam"), (self.rescues, "Good mail in Junk")):
            for target in dict.fromkeys(move.target for move in moves):
                bound = [move.line() for move in moves if move.target == target]
                lines += [f"{what}, to move to {one_line(str(target))}: {len(bound):,}", *bound, ""]
        return [*lines, *self.notes]


def plan_sweep(workspace: Workspace, to: str | None = None) -> SweepPlan:
    setup = workspace.setup
    check_sweepable(setup)
    verdicts = judge(workspace)
    pool = verdicts.pool
    cared_for = set(np.union1d(pool.answered, pool.flagged).tolist())
    in_junk = set(pool.junk.tolist())
    folders = workspace.folders()
    accounts = {id: _Account(f, setup) for id, f in folders.items() if f.kind is Kind.MAILDIR}
    junk_of = {id: account.junk(to) for id, account in accounts.items()}
    plan = SweepPlan([], [], [])
    spared = stuck = doubted = 0
    for judged in verdicts.in_arrival_order(pool.rows):
        spam = judged.verdict is Verdict.SPAM
        likely = judged.verdict is Verdict.UNSURE and (judged.margin or 0) > 0
        doubted += likely and judged.row not in in_junk
        if not spam and not (judged.verdict is Verdict.HAM and judged.row in in_junk):
            continue
        for place in workspace.places(judged.row):
            role, folder = workspace.role_at(place), folders[place.folder].path
            if reason_to_skip(place.state, role) or spam == (role is Role.JUNK):
                continue
            if place.folder not in accounts:
                stuck += spam
            elif spam and not judged.entry and judged.row in cared_for:
                spared += 1
            elif not spam:
                inbox = accounts[place.folder].inbox()
                plan.rescues.extend([Move(judged, folder, place.spot.file, inbox)] if inbox else [])
            elif folder != junk_of[place.folder]:
                plan.to_junk.append(Move(judged, folder, place.spot.file, junk_of[place.folder]))
    if doubted:
        plan.notes.append(f"{doubted:,} messages may be spam, but stay until the filter is sure.")
    if spared:
        plan.notes.append(f"{spared:,} flagged or answered messages look like spam, and stay.")
    if stuck:
        plan.notes.append(f"{stuck:,} spam messages are not in a Maildir, and stay: use export.")
    return plan


def check_sweepable(setup: Setup) -> None:
    if not any(folder.kind is Kind.MAILDIR for folder in setup.sources.folders):
        raise TriageError(
            "Only a Maildir can be swept: an mbox is never rewritten. To get its spam and ham "
            "apart, use `mailtriage export --all --format mbox --output DEST`."
        )


class _Account:
    """The folders that sync together with one folder. Mail never moves between accounts."""

    def __init__(self, folder: Folder, setup: Setup) -> None:
        self.roles = setup.roles
        self.root = _account_root(folder.path, setup.sources.paths)
        self.folders = _maildirs(self.root, setup.sources)
        if fold(self.root.name) == "inbox" and not self._with_role(Role.JUNK):
            # Only the inbox of an mbsync tree was named: its Junk lies beside it.
            beside = [path for path in self.root.parent.iterdir() if maildir.is_maildir(path)]
            self.folders += [Folder(path, path.name, Kind.MAILDIR) for path in sorted(beside)]

    def junk(self, name: str | None) -> Path:
        if name and Path(name).expanduser().is_absolute():
            return Path(name).expanduser().resolve()
        if not name:
            return next(iter(self._with_role(Role.JUNK)), None) or self._new("Junk")
        wanted = fold(name.strip("./"))
        if ".." in name or not wanted:
            raise TriageError(f"{name} is not a folder name. Give a name or an absolute path.")
        named = (f.path for f in self.folders if wanted in (fold(f.name), fold(f.path.name[1:])))
        return next(named, None) or self._new(name.strip("./"))

    def inbox(self) -> Path | None:
        named = (f.path for f in self.folders if fold(f.path.name) == "inbox")
        return self.root if maildir.is_maildir(self.root) else next(named, None)

    def _with_role(self, role: Role) -> list[Path]:
        found = [f.path for f in self.folders if role_of([f.name], self.roles) is role]
        return sorted(found, key=lambda path: len(str(path)))

    def _new(self, name: str) -> Path:
        dotted = maildir.is_maildir(self.root)
        return self.root / ("." + name.replace("/", ".") if dotted else name)


def _account_root(path: Path, opened: Sequence[Path]) -> Path:
    if path.name.startswith(".") and maildir.is_maildir(path.parent):
        return path.parent
    top = min((root for root in opened if path.is_relative_to(root)), key=lambda p: len(p.parts))
    for place in (path, *path.parents):
        has_inbox = any(maildir.is_maildir(place / name) for name in ("INBOX", "Inbox", "inbox"))
        has_dotted = maildir.is_maildir(place) and any(place.glob(".*/cur"))
        if has_inbox or place == top or (has_dotted and fold(place.name) != "inbox"):
            return place
    return top


def _maildirs(root: Path, sources: Sources) -> list[Folder]:
    if not any(root.is_relative_to(path) for path in sources.paths):
        sources = discover([root], require_mail=False)
    return [f for f in sources.folders if f.kind is Kind.MAILDIR and f.path.is_relative_to(root)]
