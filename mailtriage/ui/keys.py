"""Every key, once: bindings, help and the check of `config.toml` all come from this table."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mailtriage.errors import TriageError
from mailtriage.ui.key_gate import KeyKind


class Key(NamedTuple):
    keys: str
    name: str
    help: str
    kind: KeyKind


KEYS = {
    "spam": Key("s", "Spam", "Label this message spam", KeyKind.LABEL),
    "ham": Key("h", "Ham", "Label this message ham: good mail", KeyKind.LABEL),
    "skip": Key("n", "Skip", "Leave it without a label", KeyKind.LABEL),
    "undo": Key("u", "Undo", "Take back the last step, as often as you like", KeyKind.UNDO),
    "redo": Key("ctrl+r", "Redo", "Bring back the step that was undone last", KeyKind.UNDO),
    "spam_group": Key("S", "Spam group", "Label it and its look-alikes spam", KeyKind.OPEN),
    "ham_group": Key("H", "Ham group", "Label it and its look-alikes ham", KeyKind.OPEN),
    "junk": Key("!", "Junk", "Make a rule: junk all mail from this sender", KeyKind.LABEL),
    "keep": Key("+", "Keep", "Make a rule: keep all mail from this sender", KeyKind.LABEL),
    "file": Key(">", "File", "Make a rule: file this sender's mail in a folder", KeyKind.OPEN),
    "remove": Key("-", "Remove", "Under Senders, remove the sender's rule", KeyKind.LABEL),
    "unsubscribe": Key("C", "Copy link", "Copy the link to unsubscribe", KeyKind.OTHER),
    "mark": Key("x", "Mark", "In a list, mark this line or unmark it", KeyKind.MOVE),
    "mark_range": Key("X", "Mark to here", "Mark from the last mark to here", KeyKind.OTHER),
    "mark_all": Key("*", "Mark all", "Mark the whole list, or none of it", KeyKind.OTHER),
    "sort": Key("o", "Sort", "Sort a list by its next column", KeyKind.OTHER),
    "reverse": Key("O", "Reverse", "Reverse a list's order", KeyKind.OTHER),
    "down": Key("j,down", "Down", "Move down a line", KeyKind.MOVE),
    "up": Key("k,up", "Up", "Move up a line", KeyKind.MOVE),
    "page_down": Key("space,pagedown", "Page down", "Move down a page", KeyKind.MOVE),
    "page_up": Key("b,pageup", "Page up", "Move up a page", KeyKind.MOVE),
    "top": Key("g,home", "Top", "Go to the top", KeyKind.MOVE),
    "bottom": Key("G,end", "Bottom", "Go to the bottom", KeyKind.MOVE),
    "source": Key("v", "Source", "Show or hide the headers and source", KeyKind.MOVE),
    "targets": Key("t", "Targets", "Show or hide where the links lead", KeyKind.MOVE),
    "why": Key("w", "Why", "Show the filter's verdict and its reasons", KeyKind.MOVE),
    "list": Key("l", "List", "List all mail, your labels and likely mistakes", KeyKind.OPEN),
    "senders": Key("p", "Senders", "See who sends the most, and your rules", KeyKind.OPEN),
    "search": Key("/", "Search", "Search the whole text, as in Gmail or notmuch", KeyKind.OPEN),
    "report": Key("r", "Report", "See how the filter will do on future mail", KeyKind.OPEN),
    "export": Key("e", "Export", "Write out the labelled mail, or the rules", KeyKind.OPEN),
    "sweep": Key("m", "Sweep", "Move spam to Junk and file by rules, after asking", KeyKind.OPEN),
    "caution": Key("c", "Caution", "Choose how sure a spam verdict must be", KeyKind.OPEN),
    "moves": Key("M", "Moves", "Say whether doubtful moves are your labels", KeyKind.OPEN),
    "help": Key("?", "Help", "Show the keys", KeyKind.OPEN),
    "quit": Key("q", "Quit", "Quit, or go back; every label is already saved", KeyKind.OTHER),
}

# These actions move to a spare key if the person has taken theirs for another.
_GIVING_WAY = """redo targets caution senders junk keep file remove unsubscribe
    mark mark_range mark_all sort reverse moves""".split()
_SPARE_KEYS = ("ctrl+y", *(f"f{number}" for number in range(1, 13)))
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
    for action in _GIVING_WAY:
        if action not in chosen:
            taken = {key for other in result if other != action for key in result[other].split(",")}
            free = (key for key in (result[action], *_SPARE_KEYS) if key not in taken)
            result[action] = next(free, result[action])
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


def kinds_of_keys(keys: Mapping[str, str]) -> dict[str, KeyKind]:
    """What the gate needs to know of each key, given each action's keys."""
    controls = ("escape", "ctrl+c", "ctrl+z", "shift+tab", "shift+up", "shift+down", "backspace")
    kinds = dict.fromkeys((*_MOVEMENT, *controls), KeyKind.CONTROL)
    kinds |= dict.fromkeys(("space", "tab", "J", "K"), KeyKind.MOVE) | {"ctrl+p": KeyKind.OPEN}
    for action, names in keys.items():
        kind = KEYS[action].kind
        for name in names.split(","):
            if not (kind is KeyKind.MOVE and kinds.get(name) is KeyKind.CONTROL):
                kinds[name] = kind
    return kinds


def lines_moved(action: str, height: int) -> int:
    page, far = max(height - 2, 1), 10**9
    moves = {"down": 1, "up": -1, "page_down": page, "page_up": -page, "top": -far, "bottom": far}
    return moves[action]
