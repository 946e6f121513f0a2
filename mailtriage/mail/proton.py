"""Proton Mail's export: `ID.eml` beside `ID.metadata.json`, and one `labels.json` for them all."""

import json
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Any

from mailtriage.mail.clean import one_line
from mailtriage.mail.files import open_quietly

_METADATA = ".metadata.json"
_LABELS = "labels.json"
_JSON_LIMIT = 16 * 1024 * 1024
_SYSTEM_FOLDERS = {
    "0": "Inbox",
    "1": "Drafts",  # all drafts, wherever they are filed
    "2": "Sent",  # all sent mail, likewise
    "3": "Trash",
    "4": "Spam",
    "6": "Archive",
    "7": "Sent",
    "8": "Drafts",
    "9": "Sent",  # the outbox
    "12": "Sent",  # scheduled to be sent
}
_BAD_JSON = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


def own_files(names: Collection[str]) -> set[str]:
    """Of the names in a directory, those that only describe an export's messages."""
    own = {
        name
        for name in names
        if name.endswith(_METADATA) and name.removesuffix(_METADATA) + ".eml" in names
    }
    return own | {_LABELS} if own else own


def folders_of(message_path: str) -> list[str]:
    """The folders and labels of an exported message. Any other file has none."""
    if not message_path.endswith(".eml"):
        return []
    try:
        ids = _payload(message_path.removesuffix(".eml") + _METADATA)["LabelIDs"]
        names = _custom_names(Path(message_path).with_name(_LABELS)) | _SYSTEM_FOLDERS
        return list(dict.fromkeys(names[id] for id in ids if id in names))
    except _BAD_JSON:
        return []


def _custom_names(path: Path) -> dict[str, str]:
    try:
        return _read_custom_names(path, path.stat().st_mtime_ns)
    except _BAD_JSON:
        return {}


@lru_cache(maxsize=4)
def _read_custom_names(path: Path, _modified: int) -> dict[str, str]:
    # Proton's own ids are small numbers. Those not listed above are views, such as All Mail.
    return {
        label["ID"]: one_line(str(label.get("Path") or label["Name"]))
        for label in _payload(path)
        if len(label["ID"]) > 2 or not label["ID"].isdigit()
    }


def _payload(path: str | Path) -> Any:
    with open_quietly(path) as file:
        content = json.loads(file.read(_JSON_LIMIT))
    # The first versions of the export tool wrote no envelope.
    return content.get("Payload", content) if isinstance(content, dict) else content
