"""The accounts that the person has set up in `config.toml`. No secret is ever kept there."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_type_hints

from mailtriage.errors import TriageError

_KINDS = {str: "in quotes", int: "a number", bool: "true or false"}
STARTTLS_PORT, TLS_PORT = 143, 993


@dataclass(frozen=True)
class MailServer:
    name: str
    host: str
    user: str
    port: int = TLS_PORT
    starttls: bool = False
    ca_file: str = ""
    password_command: str = ""
    token_command: str = ""

    @property
    def key(self) -> str:
        """By which the journal knows it, whatever the person calls it."""
        return f"{self.user} at {self.host.lower()}"

    @property
    def command(self) -> str:
        """That prints the secret. With none, the person is asked."""
        return self.token_command or self.password_command


def parse_server(name: str, table: object) -> MailServer:
    heading = f"[accounts.{name}]"
    if not isinstance(table, Mapping):
        raise TriageError(f"an account starts with a line such as [accounts.home], not `{name}`.")
    kinds = {key: kind for key, kind in get_type_hints(MailServer).items() if key != "name"}
    for key, value in table.items():
        if key in ("password", "token"):
            raise TriageError(f"{heading} must not hold a {key}. Use `{key}_command`, or be asked.")
        if key not in kinds:
            raise TriageError(f"{heading} has no setting `{key}`. There are: {', '.join(kinds)}.")
        if type(value) is not kinds[key]:
            raise TriageError(f"in {heading}, `{key}` must be {_KINDS[kinds[key]]}.")
    if not table.get("host") or not table.get("user"):
        raise TriageError(f"{heading} needs a `host` and a `user`.")
    if "password_command" in table and "token_command" in table:
        raise TriageError(f"{heading} takes `password_command` or `token_command`, not both.")
    if not 0 < table.get("port", TLS_PORT) < 65536:
        raise TriageError(f"in {heading}, `port` must be from 1 to 65535.")
    implied: dict[str, Any] = {
        "port": STARTTLS_PORT if table.get("starttls") else TLS_PORT,
        "starttls": table.get("port") == STARTTLS_PORT,
    }
    return MailServer(name, **implied | dict(table))
