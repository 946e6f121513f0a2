"""Moving Maildir files so that it can be undone.

The journal is on the disk before anything moves, and each move is one rename. So a kill at any
point leaves every message in exactly one place, and `settle` finds out which.
"""

import errno
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mailtriage.core import events
from mailtriage.errors import TriageError, explain
from mailtriage.mail import maildir
from mailtriage.mail.copies import Location, read_copy
from mailtriage.plurals import counted
from mailtriage.store.journal import JournalEntry, Stage
from mailtriage.sweep import dovecot
from mailtriage.sweep.accounts import Account
from mailtriage.sweep.file_names import fresh_name, keyword_letters, names_in, renamed, unique_part
from mailtriage.sweep.plan import Move
from mailtriage.sweep.scene import MailFile, Scene
from mailtriage.sweep.syncing import SyncTool


def carry_out(scene: Scene, moves: Sequence[Move[MailFile]]) -> int:
    """Gives how many moved. One that was relabelled or renamed since the plan stays."""
    sweep, after_label = scene.journal.next_sweep(), scene.core.snapshot.decisions.seq
    names = [name_after_move(move.source) for move in moves]
    scene.journal.save(
        replace(move.as_begun(sweep, after_label), old_file=move.source.file, new_name=name)
        for move, name in zip(moves, names, strict=True)
    )
    moved = 0
    try:
        for target, account in {move.target.folder: move.source.account for move in moves}.items():
            make_maildir(target, account)
        for move, name in zip(moves, names, strict=True):
            decisions = scene.core.apply(events.LabelsMayHaveChanged()).decisions
            if move.still_holds(decisions):
                moved += move_file(move.source, move.target.folder, name)
    except (OSError, TriageError) as error:
        if not moved:
            raise
        raise TriageError(
            f"{explain(error)} {counted(moved, 'message')} had moved: `mailtriage sweep --undo` "
            "brings them back."
        ) from None
    finally:
        settle(scene)
    return moved


def name_after_move(file: MailFile) -> str:
    # With `maxage`, offlineimap uploads no file whose name has an old time.
    return fresh_name(file.file, dated_now=file.account.sync_tool is SyncTool.OFFLINEIMAP)


def move_file(file: MailFile, target: Path, name: str, keywords: str = "") -> bool:
    """False if another program has renamed the file meanwhile.

    A keyword's letter means different things in each folder. Where the file's own keywords cannot
    be carried over, it gets the ones that are given.
    """
    if file.account.is_dovecots and target.is_relative_to(file.account.root):
        keywords = dovecot.carry_keywords(keyword_letters(file.file), file.folder, target)
    elif file.account.sync_tool is SyncTool.OFFLINEIMAP:  # its letters hold for the account
        keywords = keyword_letters(file.file)
    path = target / renamed(file.file, name, keywords)
    if path.exists():
        path = target / renamed(file.file, name_after_move(file), keywords)
    try:
        file.path.rename(path)
    except FileNotFoundError:
        return False
    except OSError as error:
        if error.errno == errno.EXDEV:
            raise TriageError(
                f"{target} is on another disk, so a move there is not safe."
            ) from None
        raise
    return True


def make_maildir(path: Path, account: Account) -> None:
    for_dovecot = account.is_dovecots and path.is_relative_to(account.root)
    is_new = not maildir.is_maildir(path)
    for folder in (*reversed(path.parents), path, path / "new", path / "tmp", path / "cur"):
        if not folder.is_dir():
            folder.mkdir(mode=0o700)
            if for_dovecot:
                dovecot.copy_access(folder.parent, folder)
    if is_new and for_dovecot:
        dovecot.announce(path.parent if path.name.startswith(".") else account.root, path)


def settle(scene: Scene) -> None:
    """Find out which of the moves that were begun took place, and write that in the journal."""
    begun = scene.journal.unsettled()
    ends = {end for entry in begun for end in (entry.source, entry.target)}
    if not ends:
        return
    scene.read(ends, were_touched=True)
    names = {end: {unique_part(file): file for file in names_in(end)} for end in ends}
    done, void, ours = [], [], []
    for entry in begun:
        if not entry.source.exists() and not entry.target.exists():
            continue  # the disk is away, so nothing can be told
        name = unique_part(entry.new_name)
        if name not in names[entry.target] and _is_in_source(scene, entry, names[entry.source]):
            void.append(entry)  # never moved, or moved back
            if entry.stage is Stage.RETURNING:
                ours.append(entry)
            continue
        message = entry.message or _identify(entry, name, names)
        if message or entry.stage in (Stage.MOVING, Stage.RETURNING):
            done.append(replace(entry, message=message, stage=Stage.MOVED))
        if message and entry.stage is Stage.MOVING:
            ours.append(entry)
    # These changes are our own doing, and must not be taken for the person's.
    changes = [(entry.message, end) for entry in ours for end in (entry.source, entry.target)]
    scene.core.storage.index.changes.clear(changes)
    scene.journal.save(done, removed=void)


def _is_in_source(scene: Scene, entry: JournalEntry, names: Collection[str]) -> bool:
    if entry.stage is Stage.RETURNING:
        return any(file.folder == entry.source for file in scene.files_of(entry.message))
    return entry.stage is Stage.MOVING and unique_part(entry.old_file) in names


def _identify(entry: JournalEntry, name: str, names: dict[Path, dict[str, str]]) -> str:
    """The message's id, for an entry of the first release, which noted only the file's name."""
    for folder in (entry.target, entry.source):
        if file := names[folder].get(name):
            with suppress(OSError):
                return read_copy(str(folder), Location(file)).message.id
    return ""


def stayed_lines(planned: int, moved: int) -> list[str]:
    """What to tell the person if `carry_out` moved fewer than were planned."""
    stayed = planned - moved
    return [f"{stayed:,} were moved or judged anew meanwhile, and stay."] if stayed > 0 else []
