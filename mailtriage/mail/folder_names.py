"""From a path on the disk to the name that the folder has in its mail program."""

import re
from pathlib import Path

from mailtriage.mail import maildir
from mailtriage.mail.clean import one_line

_SUFFIX = re.compile(r"(?:\.(?:mbox|mbx|sbd|gz|txt))+$", re.IGNORECASE)


def folder_name(path: Path, root: Path) -> str:
    if path.name == "mbox" and path.parent.suffix == ".mbox":  # an Apple Mail export
        path = path.parent
    parts = path.relative_to(root).parts if root in path.parents else (path.name,)
    if path.name == "Messages":  # Apple Mail's store: Name.mbox/<id>/Data/1/Messages
        named = [part for part in (root.name, *parts) if part.endswith(".mbox")]
        parts = tuple(named) or parts
    return one_line("/".join(maildir.decode_name(_SUFFIX.sub("", part)) for part in parts))


def maildir_name(path: Path, root: Path, children: set[str]) -> str:
    has_subfolders = any(name[0] == "." and (path / name / "cur").is_dir() for name in children)
    if path == root and (path.name.lower() in ("maildir", ".maildir") or has_subfolders):
        return "Inbox"
    name = folder_name(path, root)
    if path == root and not name.lower().startswith((".", "inbox.", "[")):
        return name  # an address, say, whose dots are no levels
    return "/".join(filter(None, re.split("[./]", name)))
