"""What the person chose: `config.toml`, which they write, and what the app remembers."""

import json
import threading
import tomllib
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from mailtriage.errors import TriageError
from mailtriage.learn.verdict import Caution
from mailtriage.mail.roles import Role, fold
from mailtriage.store.home import Home, write_atomically

if TYPE_CHECKING:
    from mailtriage.store.mail_servers import MailServer

_REMEMBERING = threading.Lock()  # the app's two threads each change some of the memory


@dataclass(frozen=True)
class Config:
    keys: dict[str, str] = field(default_factory=dict)  # action to keys
    folders: dict[str, Role] = field(default_factory=dict)  # folded name to role
    caution: Caution = Caution.NORMAL
    accounts: dict[str, "MailServer"] = field(default_factory=dict)


@dataclass(frozen=True)
class Memory:
    mailboxes: tuple[str, ...] = ()
    theme: str = ""
    newest_arrival: int = 0  # when the app last closed; what came later is new mail
    last_entry: int = 0  # of the label log, then
    sorted_mailboxes: tuple[str, ...] = ()  # which teach the filter
    sorted_roles: dict[str, str] = field(default_factory=dict)  # the overrides they were read with


def load_config(home: Home) -> Config:
    try:
        tables = tomllib.loads(home.config.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except ValueError as error:
        raise TriageError(f"{home.config} is not valid TOML: {error}") from None
    caution = tables.pop("caution", Caution.NORMAL)
    if caution not in list(Caution):
        raise TriageError(f'{home.config}: `caution` must be "low", "normal" or "high".')
    accounts = _accounts(home, tables.pop("accounts")) if "accounts" in tables else {}
    for name, table in tables.items():
        if isinstance(table, dict) and table.get("caution") in list(Caution):
            raise TriageError(f"{home.config}: the `caution` line must come before [{name}].")
        if name not in ("keys", "folders") or not isinstance(table, dict):
            raise TriageError(
                f"{home.config}: `{name}` is not caution, [keys], [folders] or [accounts]."
            )
        for key, value in table.items():
            if not isinstance(value, str):
                raise TriageError(f"{home.config}: the value of `{key}` must be in quotes.")
    folders = {}
    for name, role in tables.get("folders", {}).items():
        if role not in list(Role):
            raise TriageError(f"{home.config}: the role of `{name}` must be {', '.join(Role)}.")
        folders[fold(name)] = Role(role)
    return Config(tables.get("keys", {}), folders, Caution(caution), accounts)


def _accounts(home: Home, tables: object) -> dict[str, "MailServer"]:
    from mailtriage.store.mail_servers import parse_server

    named = tables if isinstance(tables, dict) else {"accounts": None}
    try:
        return {name: parse_server(name, table) for name, table in named.items()}
    except TriageError as error:
        raise TriageError(f"{home.config}: {error}") from None


def caution_for_delivery(home: Home) -> tuple[Caution, str]:
    """A slip in the settings must not stop the filtering, so it is given back to be shown."""
    try:
        return load_config(home).caution, ""
    except TriageError as error:
        return Caution.HIGH, f"{error} Caution is high until that is mended."


def save_caution(home: Home, caution: Caution) -> None:
    import tomlkit

    settings = tomlkit.parse(_config_text(home))
    settings["caution"] = caution.value
    _replace_config(home, tomlkit.dumps(settings))


def save_account(home: Home, server: "MailServer") -> None:
    """At the end of the file, where it can swallow no other line."""
    import tomlkit

    table = {"host": server.host, "port": server.port, "user": server.user}
    text = f"{_config_text(home)}\n{tomlkit.dumps({'accounts': {server.name: table}})}"
    _replace_config(home, text.lstrip("\n"))


def _config_text(home: Home) -> str:
    load_config(home)  # so that a faulty file is named, and left alone
    return home.config.read_text(encoding="utf-8-sig") if home.config.exists() else ""


def _replace_config(home: Home, text: str) -> None:
    try:
        tomllib.loads(text)
    except ValueError:
        raise TriageError(f"{home.config} cannot take that. Write it there yourself.") from None
    file = home.config.resolve()  # it may be a link into a folder of dotfiles
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(file, text.encode(), durable=True)


def recall(home: Home) -> Memory:
    try:
        memory = Memory(**json.loads(home.memory.read_bytes()))
        return replace(
            memory,
            mailboxes=tuple(memory.mailboxes),
            sorted_mailboxes=tuple(memory.sorted_mailboxes),
        )
    except (OSError, ValueError, TypeError):
        return Memory()


def remember(home: Home, **changes: Any) -> None:
    with _REMEMBERING, suppress(OSError):  # a convenience, never worth stopping for
        old = recall(home)
        if changes.get("mailboxes", old.mailboxes) != old.mailboxes:
            changes["newest_arrival"] = 0  # mail is new only against a visit to the same ones
        if (new := replace(old, **changes)) != old:
            write_atomically(home.memory, json.dumps(asdict(new), indent=2).encode())
