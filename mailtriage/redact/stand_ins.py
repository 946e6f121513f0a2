"""What takes the place of a personal detail.

It is a keyed hash. The key is random and is never kept, so no guess can be checked against it.
"""

import base64
import hmac
import os
from collections import Counter
from enum import StrEnum
from functools import lru_cache


class Detail(StrEnum):
    OWNER = "the owner's names and addresses"
    ADDRESS = "other addresses and message ids"
    PHONE = "phone numbers"
    CARD = "card numbers"
    STREET = "street addresses"
    IP = "IP addresses"
    LINK = "paths and queries of links"
    CODE = "codes, passwords and unusual headers"
    ATTACHMENT = "attachments' contents"


_PREFIXES = {
    Detail.OWNER: "owner-",
    Detail.PHONE: "phone-",
    Detail.CARD: "card-",
    Detail.STREET: "street-",
}


class StandIns:
    def __init__(self) -> None:
        self._key = os.urandom(32)
        self._made = lru_cache(50_000)(self._make)
        self.counts: Counter[Detail] = Counter()

    def of(self, detail: Detail, value: str) -> str:
        self.counts[detail] += 1
        return self._made(detail, value)

    def _make(self, detail: Detail, value: str) -> str:
        digest = hmac.digest(self._key, f"{detail} {value}".encode(errors="replace"), "sha256")
        if detail is Detail.IP and ":" in value:
            return f"2001:db8::{digest[:6].hex(':', 2)}"
        if detail is Detail.IP:  # in a range that is on no network
            return ".".join(map(str, (240 + digest[0] % 15, *digest[1:4])))
        return _PREFIXES.get(detail, "") + base64.b32encode(digest[:10])[:10].decode().lower()
