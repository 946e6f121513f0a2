"""Every key, once: bindings, help and the check of `config.toml` all come from this table."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mailtriage.errors import TriageError


class Key(NamedTuple):
    keys: str
    name: str
    help: str


KEYS = {
    "spam": Key("s", "Spam", "Label this message spam"),
    "ham": Key("h", "Ham", "Label this message ham: good mail"),
    "skip": Key("n", "Skip", "Leave it without a label"),
    "undo": Key("u", "Undo", "Take back the last step, as often as you like"),
    "spam_group": Key("S", "Spam group", "Label it and its look-alikes spam"),
    "ham_group": Key("H", "Ham group", "Label it and its look-alikes ham"),
    "down": Key("j,down", "Down", "Move down a line"),
    "up": Key("k,up", "Up", "Move up a line"),
    "page_down": Key("space,pagedown", "Page down", "Move down a page"),
    "page_up": Key("b,pageup", "Page up", "Move up a page"),
    "top": Key("g,home", "Top", "Go to the top"),
    "bottom": Key("G,end", "Bottom", "Go to the bottom"),
    "source": Key("v", "Source", "Show or hide the headers and source"),
    "why": Key("w", "Why", "Show the filter's verdict and its reasons"),
    "list": Key("l", "List", "List all mail, your labels and likely mistakes"),
    "search": Key("/", "Search", "Search by sender, subject and words"),
    "report": Key("r", "Report", "See how the filter will do on future mail"),
    "export": Key("e", "Export", "Write out the labelled mail"),
    "sweep": Key("m", "Sweep", "Move spam to the Junk folder, after asking"),
    "help": Key("?", "Help", "Show the keys"),
    "quit": Key("q", "Quit", "Quit, or go back; every label is already saved"),
}

_RESERVED = {"escape", "enter", "tab", "shift+tab", "ctrl+c", "ctrl+q", "ctrl+p"}
_MOVEMENT = {"up", "down", "left", "right", "pageup", "pagedown", "home", "end", "space"}
_LABELLING = ("spam", "ham", "spam_group", "ham_group")
_NAMED = rf"{'|'.join(_MOVEMENT)}|backspace|delete|insert|f(?:[1-9]|1[0-2])"
_KEY = re.compile(rf"\S|(?:(?:ctrl|alt|shift)\+)+[a-z]|(?:(?:ctrl|alt|shift)\+)*(?:{_NAMED})")


def keymap(chosen: Mapping[str, str], file: Path) -> dict[str, str]:
    """Each action's keys, with the person's choices in place of the defaults."""
    for action in chosen.keys() - KEYS.keys():
        raise TriageError(f"{file}: there is no action `{action}`. There are: {', '.join(KEYS)}.")
    result = {action: chosen.get(action, key.keys).replace(" ", "") for action, key in KEYS.items()}
    owners: dict[str, str] = {}
    for action, keys in result.items():
        for key in keys.split(","):
            if key in _RESERVED or (key in _MOVEMENT and action in _LABELLING):
                raise TriageError(f"{file}: `{key}` is for moving around, so not for `{action}`.")
            if not _KEY.fullmatch(key):
                raise TriageError(
                    f"{file}: `{key}`, for `{action}`, is not a key. Try x or ctrl+x."
                )
            if owners.setdefault(key, action) != action:
                raise TriageError(f"{file}: `{key}` is both `{owners[key]}` and `{action}`.")
    return result


def lines_moved(action: str, height: int) -> int:
    page, far = max(height - 2, 1), 10**9
    moves = {"down": 1, "up": -1, "page_down": page, "page_up": -page, "top": -far, "bottom": far}
    return moves[action]
