"""Which hosts have one owner, by the copy of the Public Suffix List that is installed."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

HOST_LIMIT = 253  # characters, in DNS

# Anyone can have an address at these, so two of their addresses are not one organisation.
_FREE_MAIL = re.compile(
    r"""(?:aol|fastmail|gmx|hotmail|live|outlook|protonmail|yahoo|yandex)\.[a-z.]+
      | (?:126|163|aim|gmail|googlemail|hey|icloud|mac|mail|me|msn|naver|qq|rediffmail)\.com
      | (?:tuta|tutanota|ymail|zoho|zohomail)\.com | (?:pm|proton)\.me | (?:free|orange)\.fr
      | (?:t-online|web)\.de | (?:daum|laposte)\.net | libero\.it | mail\.ru | seznam\.cz | wp\.pl
    """,
    re.VERBOSE,
)
# Internet providers, smaller webmail, and services that send for many unrelated customers.
_ALSO_SHARED = re.compile(
    r"""(?:att|bellsouth|centurylink|charter|comcast|cox|earthlink|frontier|optonline)\.net
      | (?:sbcglobal|verizon|windstream|telus|talktalk|sendgrid|mcsv|ukr|yeah|hanmail|riseup)\.net
      | (?:bigpond|btinternet|excite|juno|lycos|ntlworld|rocketmail|rogers|rr|sky|virginmedia)\.com
      | (?:amazonses|beehiiv|ccsend|googlegroups|mailchimpapp|onmicrosoft|substack)\.com
      | (?:duck|email|foxmail|hushmail|mailfence|mozmail|nate|runbox|sina|sohu|usa)\.com
      | (?:arcor|freenet|posteo|tutanota)\.de | (?:neuf|sfr|wanadoo)\.fr | (?:bol|uol)\.com\.br
      | (?:alice|tiscali|virgilio)\.it | (?:interia|o2|onet)\.pl | (?:bk|inbox|list|rambler|ya)\.ru
      | (?:shaw|sympatico)\.ca | (?:xs4all|ziggo)\.nl | (?:skynet|telenet)\.be | bluewin\.ch
      | (?:docomo|ezweb|softbank)\.ne\.jp | (?:groups|tuta)\.io | (?:disroot|mailbox)\.org
    """,
    re.VERBOSE,
)


def site_of(host_or_address: str) -> str:
    """The part that someone registers or rents: example.co.uk, or ann.github.io."""
    host = host_or_address.rpartition("@")[2].lower().rstrip(".")
    return _site(host[-HOST_LIMIT:])


def is_free_mail(site: str) -> bool:
    return bool(_FREE_MAIL.fullmatch(site))


def is_shared(domain: str) -> bool:
    """Whether unrelated people send mail from it or from its subdomains."""
    if not _suffixes().privatesuffix(domain):
        return True
    return site_of(domain) == domain and bool(
        is_free_mail(domain) or _ALSO_SHARED.fullmatch(domain)
    )


def has_known_ending(host: str) -> bool:
    return _suffixes().publicsuffix(host, accept_unknown=False) is not None


@lru_cache(maxsize=1024)
def _site(host: str) -> str:
    if host.rpartition(".")[2].isdigit() or host.startswith("["):
        return host
    site = _suffixes().privatesuffix(host) or host
    with suppress(UnicodeError):
        return site.encode("idna").decode()
    return site


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # `classify` does not need it

    return PublicSuffixList()
