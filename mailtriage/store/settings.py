"""What the person chose: `config.toml`, which they write, and what the app remembers."""

import json
import tomllib
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from mailtriage.errors import TriageError
from mailtriage.mail.roles import Role, fold
from mailtriage.store.home import Home, write_atomically


@dataclass(frozen=True)
class Config:
    keys: dict[str, str] = field(default_factory=dict)  # action to keys
    folders: dict[str, Role] = field(default_factory=dict)  # folded name to role


@dataclass(frozen=True)
class Memory:
    mailboxes: tuple[str, ...] = ()
    theme: str = ""
    newest_arrival: int = 0  # when the app last closed; what came later is new mail


def load_config(home: Home) -> Config:
    try:
        tables = tomllib.loads(home.config.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except ValueError as error:
        raise TriageError(f"{home.config} is not valid TOML: {error}") from None
    for name, table in tables.items():
        if name not in ("keys", "folders") or not isinstance(table, dict):
            raise TriageError(f"{home.config}: `{name}` is neither [keys] nor [folders].")
        for key, value in table.items():
            if not isinstance(value, str):
                raise TriageError(f"{home.config}: the value of `{key}` must be in quotes.")
    folders = {}
    for name, role in tables.get("folders", {}).items():
        if role not in list(Role):
            raise TriageError(f"{home.config}: the role of `{name}` must be {', '.join(Role)}.")
        folders[fold(name)] = Role(role)
    return Config(tables.get("keys", {}), folders)


def recall(home: Home) -> Memory:
    try:
        memory = Memory(**json.loads(home.memory.read_bytes()))
        return replace(memory, mailboxes=tuple(memory.mailboxes))
    except (OSError, ValueError, TypeError):
        return Memory()


def remember(home: Home, **changes: Any) -> None:
    old = recall(home)
    if (new := replace(old, **changes)) != old:
        with suppress(OSError):  # a convenience, never worth stopping for
            write_atomically(home.memory, json.dumps(asdict(new), indent=2).encode())
