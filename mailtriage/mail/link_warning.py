"""A link whose text names one site and that leads to another, told apart from a click tracker."""

import re
from collections import Counter
from collections.abc import Iterable, Set

from mailtriage.mail.document import Link
from mailtriage.mail.links import claimed_destination, destination, host_of
from mailtriage.mail.sites import has_known_ending, is_free_mail, site_of

TEXT_READ = 300  # characters of a link's text
TARGET_READ = 2000  # characters
TRACKED_LINKS = 3  # a tracker rewrites a mailing's every link; a lure is usually one address

_NAMED_HOST = re.compile(
    r"(?<![\w@./-])(https?://)?((?:[\w-]{1,63}\.){1,8}[\w-]{1,63})(?![\w@-]|\.\w)(?:[:/?#]\S*)?",
    re.IGNORECASE,
)
_USUAL_ENDINGS = re.compile("app|bank|biz|com|dev|edu|example|gov|info|mil|net|online|org|shop|xyz")
_FILE_ENDINGS = re.compile("cc|md|ml|mk|pm|ps|py|rs|sh|so|tf")  # they are countries' too
_TRACKER_HOST = re.compile(
    r"(?:^|[.-])(?:act|cl|clicks?|ct|e|em|email|go|l|links?|lnk|r|t|track|tracking|trk|url)\d*[.-]"
)
_TRACKER_PATH = re.compile(r"click|redir|track|/(?:c|cl0|l0|r|t)/", re.IGNORECASE)
_RECIPIENT_CODE = re.compile(r"\d{5}|[\w-]{16}")


def link_warning(links: Iterable[Link], proven: Set[str], *, may_track: bool) -> str:
    """`proven` holds the sites that the receiving server found to have sent or signed the mail."""
    ends = [Link(text, destination(target)) for text, target in dict.fromkeys(links)]
    tracked = Counter(site_of(host_of(url)) for url in {url for _, url in ends} if _tracks(url))
    for text, url in ends:
        host = host_of(url)
        named = _named_host(text[:TEXT_READ]) if host else ""
        if not named or site_of(named) == site_of(host):
            continue
        # Both hosts are shown for such a wrapper. One of the sender's own is no mail filter's.
        if claimed := host_of(claimed_destination(url)):
            if site_of(host) not in proven:
                if site_of(claimed) == site_of(named):
                    continue
                host = claimed
        elif site_of(named) in proven and not is_free_mail(site_of(named)) and _could_track(url):
            continue  # a site may count the clicks on its own name
        elif may_track and _tracks(url) and tracked[site_of(host)] >= TRACKED_LINKS:
            continue
        return f"A link reads {named}, but goes to {host[-TEXT_READ:]}"
    return ""


def _named_host(text: str) -> str:
    """A web address anywhere in the text, or a bare domain that ends it."""
    text = text.rstrip(" .,;:!?)]>\"'")
    for match in _NAMED_HOST.finditer(text):
        host = match[2].lower()
        if match[1] or host.startswith("www."):
            return match[2]
        ending = host.rpartition(".")[2]
        if match.end() < len(text) or (_FILE_ENDINGS.fullmatch(ending) and "/" not in match[0]):
            continue
        if _USUAL_ENDINGS.fullmatch(ending) or (len(ending) == 2 and has_known_ending(host)):
            return match[2]
    return ""


def _tracks(url: str) -> bool:
    """Named as a tracker is, on a host set aside for it, and with a code for the recipient."""
    subdomain, path = _subdomain_and_path(url)
    is_named = _TRACKER_HOST.search(subdomain) or _TRACKER_PATH.search(path)
    return bool(subdomain and is_named and _RECIPIENT_CODE.search(path))


def _could_track(url: str) -> bool:
    subdomain, path = _subdomain_and_path(url)
    return bool(subdomain or _TRACKER_PATH.search(path) or _RECIPIENT_CODE.search(path))


def _subdomain_and_path(url: str) -> tuple[str, str]:
    host = host_of(url)
    subdomain = host.removesuffix(site_of(host)).removeprefix("www.")
    return subdomain, "/" + url[:TARGET_READ].partition("//")[2].partition("/")[2]
