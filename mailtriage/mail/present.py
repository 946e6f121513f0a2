"""Finding folders for a program that goes on while a disk is away."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mailtriage.errors import TriageError
from mailtriage.mail.files import stamp_of_path
from mailtriage.mail.folder import Folder
from mailtriage.mail.sources import Sources, discover


def discover_what_is_there(paths: Sequence[Path]) -> tuple[Sources, str]:
    """Also gives what is wrong with a path that cannot be read just now."""
    folders: dict[Path, Folder] = {}
    stamps = {path: stamp_of_path(path) for path in paths}
    trouble = ""
    for path in paths:
        try:
            found = discover([path], require_mail=False)
        except TriageError as error:
            trouble = str(error)
            continue
        folders = {folder.path: folder for folder in found.folders} | folders
        stamps |= found.stamps
        if not found.folders and len(paths) == 1:
            trouble = f"{path} holds no mail just now."
    return Sources(tuple(paths), tuple(folders.values()), Counter(), stamps), trouble
