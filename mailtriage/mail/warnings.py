"""What is misleading about a message. A warning that stands on harmless mail is soon ignored."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mailtriage.mail import authentication
from mailtriage.mail.authentication import FAILURES, METHODS, Result
from mailtriage.mail.body import Body
from mailtriage.mail.document import Link
from mailtriage.mail.headers import Headers, header_text, names_and_addresses
from mailtriage.mail.link_warning import link_warning
from mailtriage.mail.links import final_host
from mailtriage.mail.sender import list_id
from mailtriage.mail.sites import is_free_mail, site_of

VALUE_READ = 2000  # bytes of an address header

# After `@` or `www.` a domain may be in any script, as a forger borrows letters that look alike.
_MARKED_DOMAIN = re.compile(
    r"(?:@|\bwww\.)((?:[\w-]{1,63}\.){1,6}"
    r"(?:com|org|net|gov|edu|info|example|[a-z]{2}|[a-z]*+[^\W\x00-\x7f]\w*))\b(?![\w.-]*@)",
    re.IGNORECASE,
)
_LETTERS = "a-z0-9\u00c0-\u052f"  # Latin, Greek and Cyrillic, which put spaces around a domain
# With no such mark, only endings that are seldom a name or initials: Wei.Li is a person.
_BARE_DOMAIN = re.compile(
    rf"(?<![{_LETTERS}@.-])((?:[{_LETTERS}-]{{1,63}}\.){{1,6}}"
    r"(?:com|org|net|gov|edu|example|(?:(?<=\w{3}\.)|(?<=\.co\.))"
    r"(?:at|au|be|br|ca|ch|cn|de|dk|es|eu|fr|in|it|jp|mx|nl|nz|pl|ru|se|uk|us)))"
    r"\b(?![\w.-]*@|[.-]\w)",
    re.IGNORECASE,
)
_PRODUCTS = ("ado.net", "asp.net", "ml.net", "vb.net")  # spelled as domains are
_LIST_AUTHOR = re.compile(r"^'.*?' via ")  # how a list that sends as itself names the author
_WRITTEN_LINK = re.compile(r"\b(?:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?)\]']", re.IGNORECASE)
_ADDRESS = re.compile(r"[^\s<>,;:\"()?]{1,254}@[^\s<>,;:\"()?]+")
_WEB_ADDRESS = re.compile(r"<(https?://[^<>]+)>")
_LIST_ADDRESS_FIELDS = (b"list-post", b"mailing-list", b"x-mailing-list", b"x-beenthere")


class Warnings(NamedTuple):
    """Each is empty if there is nothing to say."""

    name: str
    replies: str
    failures: str
    link: str


def warnings_about(headers: Headers, body: Body, name: str, address: str) -> Warnings:
    sender = site_of(address)
    results = authentication.results(headers)
    failed = _failed(headers, results)
    proven = _proven_sites(results, failed, sender)
    if b"spf" in failed and b"dmarc" not in failed and _is_signed_by(sender, results):
        failed.remove(b"spf")  # forwarding breaks SPF, and the signature has proved the sender
    replies = _reply_warning(headers, address)
    is_excused = not replies and _is_harmless(failed, results, sender, proven, body)
    is_genuine = is_excused or (sender in proven and b"dmarc" not in failed)
    # The address for leaving a mailing is one more of its links.
    leaving = _WEB_ADDRESS.findall(headers.text(b"list-unsubscribe"))[:1]
    links = [*body.links(), *(Link("", target) for target in leaving)]
    if not failed and _is_from_list(headers, address, proven):
        name = _LIST_AUTHOR.sub("", name)
    return Warnings(
        _name_warning(name, address),
        replies,
        f"Failed {b', '.join(failed).decode().upper()}" if failed and not is_excused else "",
        link_warning(links, proven, may_track=is_genuine and not is_free_mail(sender)),
    )


def _name_warning(name: str, address: str) -> str:
    bare = [named for named in _BARE_DOMAIN.findall(name) if named.lower() not in _PRODUCTS]
    for named in (*_MARKED_DOMAIN.findall(name), *bare):
        if address and site_of(named) != site_of(address):
            return f"The name says {named}, but the address is {address}"
    return ""


def _is_from_list(headers: Headers, address: str, proven: set[str]) -> bool:
    site = site_of(address)
    return (site == "googlegroups.com" and site in proven) or _is_its_list(headers, address)


def _reply_warning(headers: Headers, address: str) -> str:
    for reply_to in _reply_addresses(headers):
        site = site_of(reply_to)
        if reply_to.lower() == address.lower():
            continue
        if is_free_mail(site) or not (site == site_of(address) or _is_its_list(headers, reply_to)):
            return f"Replies go to {reply_to}"
    return ""


def _reply_addresses(headers: Headers) -> list[str]:
    value = headers.raw(b"reply-to")[:VALUE_READ]
    addresses = [address for _, address in names_and_addresses(value) if b"@" in address]
    if not addresses:  # the parser refuses malformed values that a mail client still answers to
        addresses = [found.encode("latin-1") for found in _ADDRESS.findall(value.decode("latin-1"))]
    return [*map(header_text, addresses)]


def _is_its_list(headers: Headers, address: str) -> bool:
    address = address.lower()
    return address.replace("@", ".") == list_id(headers) or any(
        address in _ADDRESS.findall(headers.text(field)[:VALUE_READ].lower())
        for field in _LIST_ADDRESS_FIELDS
    )


def _failed(headers: Headers, results: list[Result]) -> list[bytes]:
    failed = []
    for method in METHODS:
        own = [result for result in results if result.method == method]
        if method == b"spf":  # a test of the sender's domain outranks one of its server's name
            own = [result for result in own if result.domain] or own
        outcomes = {result.outcome for result in own}
        if method == b"spf" and not own:
            outcomes = {headers.raw(b"received-spf").lower().partition(b" ")[0]}
        has_good_signature = method == b"dkim" and b"pass" in outcomes
        if outcomes.intersection(FAILURES) and not has_good_signature:
            failed.append(method)
    return failed


def _proven_sites(results: list[Result], failed: list[bytes], sender: str) -> set[str]:
    passes = [r for r in results if r.outcome == b"pass" and r.method not in failed]
    sites = {site_of(result.domain) for result in passes}
    if _passed_dmarc(passes, sender):
        sites.add(sender)
    return sites - {""}


def _passed_dmarc(results: list[Result], sender: str) -> bool:
    return any(
        (result.method, result.outcome) == (b"dmarc", b"pass")
        and site_of(result.domain) in (sender, "")
        for result in results
    )


def _is_signed_by(sender: str, results: list[Result]) -> bool:
    """Whether DMARC passed, and the receiver names a good signature of the sender's site."""
    signers = {site_of(r.domain) for r in results if (r.method, r.outcome) == (b"dkim", b"pass")}
    return sender in signers - {""} and _passed_dmarc(results, sender)


def _is_harmless(
    failed: list[bytes], results: list[Result], sender: str, proven: set[str], body: Body
) -> bool:
    """Whether only DMARC failed, at a domain that does not enforce it, for a mailing of its own.

    Either another of its hosts sent the mail, or the mail leads nowhere but to the domain.
    """
    if failed != [b"dmarc"] or not proven or is_free_mail(sender):
        return False
    if not all(result.is_unenforced for result in results if result.method == b"dmarc"):
        return False
    if sender in proven:
        return True
    hosts = set(map(final_host, _web_addresses(body))) - {""}
    return not body.attachments and set(map(site_of, hosts)) == {sender}


def _web_addresses(body: Body) -> Iterator[str]:
    """Those written out in the text too, as a mail client makes links of them."""
    for line in body.lines():
        for target, spans in line.runs():
            if target:
                yield target
                continue
            for written in _WRITTEN_LINK.findall("".join(span.text for span in spans)):
                yield f"https://{written}" if written.lower().startswith("www.") else written
