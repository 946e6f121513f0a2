"""Sweeping the mail that has come to the inbox since the watcher last looked, and no other.

The person has seen no plan, so all else is left to `sweep`: older mail, mail outside the inbox, any
that has been moved before, and spam that they may have rescued before it was first seen here.
"""

import json
from contextlib import suppress
from typing import NamedTuple

from mailtriage.core.catching_up import margins_of
from mailtriage.core.core import Core
from mailtriage.core.judging import judge
from mailtriage.learn.verdict import Verdict
from mailtriage.mail import maildir
from mailtriage.progress import OnProgress
from mailtriage.store.home import Home, write_atomically
from mailtriage.store.locks import exclusive
from mailtriage.sweep import dovecot, moving
from mailtriage.sweep.file_names import keyword_letters
from mailtriage.sweep.maildir_planner import MaildirPlanner
from mailtriage.sweep.noticing import notice_moves
from mailtriage.sweep.plan import AnyPlan, Move, MoveKind
from mailtriage.sweep.scene import MailFile, Scene
from mailtriage.sweep.wholeness import GONE

CLOCK_SLACK = 60 * 10**9  # nanoseconds; a file's time may come from another machine's clock

# Mail programs set these on a message that is taken out of Junk.
_NOT_JUNK = {b"$notjunk", b"notjunk", b"nonjunk"}


class Bookmark(NamedTuple):
    """How far the mail has been looked at. It is kept with the cache, whose rows it counts."""

    mailboxes: list[str]
    row: int
    time: int  # nanoseconds since 1970


class Swept(NamedTuple):
    moved: int = 0
    spared: int = 0  # spam that the person may have rescued
    plan: AnyPlan | None = None
    is_finished: bool = True  # or the same mail must be looked at again


def sweep_arrivals(core: Core, began: int, on_progress: OnProgress) -> Swept:
    """For a core that has just read its mail. `began` is when that reading started."""
    now, home = core.snapshot, core.snapshot.setup.home
    mailboxes, last = [*map(str, now.setup.sources.paths)], _load_bookmark(home)
    swept, row = Swept(), int(now.pool.rows.max(initial=0))
    if last and last.mailboxes == mailboxes:  # otherwise all that is there counts as old
        swept, row = _sweep(core, last, on_progress), max(row, last.row)
    if swept.is_finished:
        _save_bookmark(home, Bookmark(mailboxes, row, began))
    return swept


def _sweep(core: Core, last: Bookmark, on_progress: OnProgress) -> Swept:
    now = core.snapshot
    rows = now.pool.rows[now.pool.rows > last.row]
    if not len(rows):
        return Swept()
    margins = margins_of(core, rows).tolist() if now.filter else [None] * len(rows)
    judged = judge(now, core.storage.index, rows.tolist(), margins)
    in_junk = set(now.pool.junk[now.pool.junk > last.row].tolist())
    mail = [j for j in judged if (j.verdict is Verdict.SPAM or j.folder) and j.row not in in_junk]
    if not mail:
        return Swept()
    with exclusive(now.setup.home.sweep_lock, lambda: on_progress(0, 0)):
        scene = Scene(core, on_progress, is_read=True)
        moving.settle(scene)
        scene.read_accounts_of(scene.accounts.open_folders)
        notice_moves(core.storage, core.snapshot)
        plan = MaildirPlanner(scene, None).make(
            j for j in mail if _is_untouched(scene, j.summary.id)
        )
        new = [
            move for move in plan.outgoing if _is_new_in_inbox(move.source, last.time - CLOCK_SLACK)
        ]
        moves = [move for move in new if not _may_reverse_a_rescue(move)]
        moved = moving.carry_out(scene, moves) if moves else 0
    is_finished = moved == len(moves) and GONE not in plan.staying
    return Swept(moved, len(new) - len(moves), plan, is_finished)


def _is_untouched(scene: Scene, id: str) -> bool:
    """A message is new to the index again after a sync has taken it away for a moment."""
    return not scene.journal.of(id) and not scene.core.storage.index.changes.was_undone(id)


def _is_new_in_inbox(file: MailFile, since: int) -> bool:
    """Mail on a disk that has come back is new to the index, and still is old."""
    with suppress(FileNotFoundError):  # then the move fails, and is planned again
        if file.path.stat().st_ctime_ns < since:
            return False
    return file.folder == file.account.inbox


def _may_reverse_a_rescue(move: Move[MailFile]) -> bool:
    """Mail is delivered unread and without keywords, so either shows that the person was first.

    Being in `cur` shows nothing: Dovecot moves new mail there whenever a program opens the inbox.
    """
    if move.kind is not MoveKind.JUNK or move.judged.entry:
        return False
    file = move.source
    keywords = dovecot.keyword_names(keyword_letters(file.file), file.folder)
    is_read = "S" in maildir.flag_letters(file.file)
    return is_read or any(keyword.lower() in _NOT_JUNK for keyword in keywords)


def _save_bookmark(home: Home, bookmark: Bookmark) -> None:
    write_atomically(home.watched, json.dumps(bookmark).encode())


def _load_bookmark(home: Home) -> Bookmark | None:
    try:
        return Bookmark(*json.loads(home.watched.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
