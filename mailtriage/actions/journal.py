"""Moving Maildir files so that it can be undone. This is the only code that changes a mailbox.

The journal is on the disk before anything moves, and each move is one rename. So a kill at any
point leaves every message in exactly one place, and an undo that finds it there.
"""

import errno
import json
import os
import re
import time
from collections.abc import Sequence
from pathlib import Path

from mailtriage.actions.sweep import Move
from mailtriage.errors import TriageError, explain
from mailtriage.mail import maildir
from mailtriage.store.home import Home, write_atomically

_OUR_NAME = re.compile(r"\d+\.R[0-9a-f]{16}\.mailtriage")
_SYNC_MARK = re.compile(r",(?:U|FMD5)=")


def carry_out(home: Home, moves: Sequence[Move]) -> int:
    """Gives how many moved. One that another program has renamed meanwhile stays where it is."""
    if not moves:
        return 0
    entries = [
        {"folder": str(m.folder), "file": m.file, "target": str(m.target), "name": _fresh(m.file)}
        for m in moves
    ]
    for target in {move.target for move in moves}:
        _make_maildir(target)
    home.sweeps.mkdir(mode=0o700, exist_ok=True)
    journal = home.sweeps / f"{time.time_ns():020}.json"
    write_atomically(journal, json.dumps(entries, indent=1).encode(), durable=True)
    moved = 0
    try:
        for move, entry in zip(moves, entries, strict=True):
            moved += _move(move.folder / move.file, move.target, entry["name"], keywords="")
    except (OSError, TriageError) as error:
        if moved:
            raise TriageError(
                f"{explain(error)} {moved:,} messages had moved: `mailtriage sweep --undo` "
                "brings them back."
            ) from None
        journal.unlink()  # or it would stand between `--undo` and the last real sweep
        raise
    if not moved:
        journal.unlink()
    return moved


def undo_last(home: Home) -> str:
    """Gives a sentence that says what happened."""
    journal = max(home.sweeps.glob("*.json"), default=None)
    if not journal:
        raise TriageError("There is no sweep to undo.")
    try:
        entries = json.loads(journal.read_bytes())
    except ValueError:
        raise TriageError(f"{journal} is damaged. Move it away to undo earlier sweeps.") from None
    # A sync adds its own mark to our name, and a client changes the flags.
    found = {
        match[0]: path
        for target in {entry["target"] for entry in entries}
        for part in ("new", "cur")
        for path in Path(target, part).glob("*.mailtriage*")
        if (match := _OUR_NAME.match(path.name))
    }
    back = 0
    for entry in entries:
        if path := found.get(entry["name"]):
            old = entry["file"].rpartition("/")[2]
            name = _fresh(old) if _SYNC_MARK.search(old) else maildir.INFO.sub("", old)
            keywords = "".join(filter(str.islower, maildir.flag_letters(old)))
            _make_maildir(Path(entry["folder"]))
            back += _move(path, Path(entry["folder"]), name, keywords)
    journal.unlink()
    gone = f" {len(entries) - back:,} were not where the sweep put them, and were left alone."
    return f"Moved {back:,} messages back." + gone * (back < len(entries))


def _fresh(file: str) -> str:
    """A sync tool's UID in a name is only good in the folder that it was given in."""
    delivered = maildir.delivery_time(file.rpartition("/")[2]) or int(time.time())
    return f"{delivered}.R{os.urandom(8).hex()}.mailtriage"


def _move(path: Path, folder: Path, name: str, keywords: str) -> bool:
    """Lower-case flags mean different things in each folder, so they do not travel."""
    info = maildir.INFO.search(path.name)
    flags = info[1] + "".join(filter(str.isupper, info[2])) + keywords if info else ""
    target = folder / path.parent.name / (name + flags)
    if target.exists():
        target = target.with_name(_fresh(name) + flags)
    try:
        path.rename(target)
    except FileNotFoundError:
        return False
    except OSError as error:
        if error.errno == errno.EXDEV:
            raise TriageError(
                f"{folder} is on another disk, so a move there is not safe."
            ) from None
        raise
    return True


def _make_maildir(path: Path) -> None:
    if path.is_dir() and not maildir.is_maildir(path) and any(path.iterdir()):
        raise TriageError(f"{path} is not a Maildir.")
    for part in ("cur", "new", "tmp"):
        (path / part).mkdir(mode=0o700, parents=True, exist_ok=True)
