"""An account on a mail server, from the two things that a person types to set it up."""

import re
from collections.abc import Collection

from mailtriage.store.mail_servers import MailServer, parse_server


def new_account(user: str, address: str, taken: Collection[str]) -> MailServer:
    """The address is a host, or host:port. The account is named after the user's domain."""
    user, (host, _, port) = user.strip(), address.strip().partition(":")
    table: dict[str, object] = {"host": host, "user": user}
    if port:
        table["port"] = int(port) if re.fullmatch("[0-9]{1,9}", port) else port
    stem = re.sub(r"\W", "", user.rpartition("@")[2].partition(".")[0].lower()) or "mail"
    names = (f"{stem}{number or ''}" for number in range(len(taken) + 1))
    return parse_server(next(name for name in names if name not in taken), table)
