"""Who a message says it is from, and the names by which a rule can know them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from mailtriage.errors import TriageError
from mailtriage.mail.authentication import fails_dmarc
from mailtriage.mail.headers import Headers, header_text, names_and_addresses

LIST = "list:"  # before a mailing list's id
LONGEST_NAME = 320  # characters, as for an address in SMTP

_DOMAIN = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)+")
_ADDRESS = re.compile(r".+@[^@\s]+")
_TYPED_ADDRESS = re.compile(r'(?:".+"|[^\s,:*]+)@(?:[\w.-]+|\[[\w.:]+\])')


class Sender(NamedTuple):
    """In lower case. Either name may be empty."""

    address: str = ""
    list_id: str = ""
    fails_dmarc: bool = False

    @property
    def domain(self) -> str:
        domain = self.address.rpartition("@")[2]
        return domain if _DOMAIN.fullmatch(domain) else ""

    def names(self) -> Iterator[str]:
        """The most specific first: the address, the list, the domain, and those above it."""
        if self.address:
            yield self.address
        if self.list_id:
            yield LIST + self.list_id
        domain = self.domain
        while "." in domain:
            yield domain
            domain = domain.partition(".")[2]


def sender_of(headers: Headers) -> Sender:
    return Sender(plain_address(split_from(headers)[1]), list_id(headers), fails_dmarc(headers))


def split_from(headers: Headers) -> tuple[str, str]:
    """The name and the address."""
    raw = headers.raw(b"from")[:1000]
    if raw.endswith(b">") and b"<" in raw:  # the usual form needs no parser
        name, _, address = raw[:-1].rpartition(b"<")
    else:
        name, address = next(iter(names_and_addresses(raw)), (b"", b""))
        if b"@" not in address:
            name, address = raw, b""
    return header_text(name).strip('" ').replace('\\"', '"'), header_text(address)


def list_id(headers: Headers) -> str:
    if b"list-id" not in headers.fields:
        return ""
    return _bare_id(headers.text(b"list-id"))[: LONGEST_NAME - len(LIST)]


def plain_address(address: str) -> str:
    """One spelling for each address. Empty for what is none."""
    if len(address) > LONGEST_NAME or not _ADDRESS.fullmatch(address):
        return ""
    local, _, domain = address.lower().rpartition("@")
    if local.startswith(LIST):  # or it would pass for a list's name
        local = f'"{local}"'
    return f"{local}@{_in_ascii(domain)}"


def parse_name(typed: str) -> str:
    """An address, a domain or a list as a person types it, in the spelling of `Sender.names`."""
    text = typed.strip().lower().removeprefix("from:").removeprefix("mailto:")
    if text.isprintable() and len(text) <= LONGEST_NAME:
        if text.startswith(LIST):
            if id := _bare_id(text.removeprefix(LIST)):
                return LIST + id
        else:
            if text.endswith(">"):
                text = _bare_id(text)
            domain = _in_ascii(re.sub(r"^(?:\*?@|\*?\.)", "", text))
            if _DOMAIN.fullmatch(domain):
                return domain
            if _TYPED_ADDRESS.fullmatch(text):
                return plain_address(text)
    raise TriageError(
        f"`{typed[:LONGEST_NAME]}` is not a sender. Give an address such as ann@example.org, "
        f"a domain such as example.org, or {LIST}ID."
    )


def names_of_recipient(address: str) -> list[str]:
    """A list's id is mostly its address, with a dot for the `@`."""
    return [*Sender(address, address.replace("@", ".")).names()]


def is_list(name: str) -> bool:
    return name.startswith(LIST)


def is_address(name: str) -> bool:
    return "@" in name and not is_list(name)


def is_domain(name: str) -> bool:
    return "@" not in name and not is_list(name)


def specificity(name: str) -> tuple[bool, bool, int]:
    """Greater for a name that comes earlier in `Sender.names`."""
    return is_address(name), is_list(name), name.count(".") if is_domain(name) else 0


def tail_of(domain: str) -> str:
    """The last two labels, which a domain shares with all its subdomains."""
    return ".".join(domain.rsplit(".", 2)[-2:])


def _bare_id(text: str) -> str:
    return text.lower().rpartition("<")[2].partition(">")[0].strip()


def _in_ascii(domain: str) -> str:
    domain = domain.rstrip(".")
    if not domain.isascii():
        with suppress(UnicodeError):
            return domain.encode("idna").decode()
    return domain
