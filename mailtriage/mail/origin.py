"""Where a message comes from, as a person would say it: its mailing list, or else its sender."""

from mailtriage.mail.headers import Headers
from mailtriage.mail.view import addresses_in
from mailtriage.mail.warnings import VALUE_READ, list_id


def origin(headers: Headers) -> str:
    """In lower case. Empty if the message names neither."""
    return list_id(headers) or "".join(addresses_in(headers.raw(b"from")[:VALUE_READ])[-1:])
