"""A link whose text names one site and that leads to another, told apart from a click tracker."""

import re
from collections import Counter
from collections.abc import Iterable, Set

from mailtriage.mail.document import Link
from mailtriage.mail.links import after_host, destination, final_host, host_of
from mailtriage.mail.sites import has_known_ending, is_free_mail, site_of

TEXT_READ = 300  # characters of a link's text
TARGET_READ = 2000  # characters
TRACKED_LINKS = 3  # a tracker rewrites a mailing's every link; a lure says one thing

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
_REDIRECT_PATH = re.compile(r"/(?:click|redirect|track)\b", re.IGNORECASE)
# Mailchimp, HubSpot and Constant Contact, by site and the start of the path.
_MAILING_SERVICES = {
    "list-manage.com": "/track/click",
    "hubspotlinks.com": "/Ctc/",
    "rs6.net": "/tn.jsp",
}
_RECIPIENT_CODE = re.compile(r"\d{5}|[\w-]{16}")


def link_warning(links: Iterable[Link], proven: Set[str], *, may_track: bool) -> str:
    """`proven` holds the sites that the receiving server found to have sent or signed the mail."""
    ends = [Link(text, destination(target)) for text, target in dict.fromkeys(links)]
    trackers = {url for _, url in ends if _looks_like_tracker(url, proven)}
    wordings = {(site_of(host_of(url)), text) for text, url in ends if url in trackers}
    tracked = Counter(site for site, _ in wordings)
    for text, url in ends:
        host = final_host(url)
        named = _named_host(text[:TEXT_READ]) if host else ""
        if not named or site_of(named) == site_of(host):
            continue
        names_itself = site_of(named) in proven and not is_free_mail(site_of(named))
        if names_itself and not _is_plain_page(url):
            continue  # a site may count the clicks on its own name
        is_one_of_many = url in trackers and tracked[site_of(host)] >= TRACKED_LINKS
        if may_track and (is_one_of_many or _is_mailing_service(url)):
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


def _is_mailing_service(url: str) -> bool:
    path = _MAILING_SERVICES.get(site_of(host_of(url)))
    return path is not None and after_host(url).startswith(path)


def _looks_like_tracker(url: str, proven: Set[str]) -> bool:
    """Named as a tracker is, and with a code for the recipient.

    It has a host set aside for it, or a redirect path on the sender's own site.
    """
    subdomain, path = _subdomain_and_path(url)
    if not _RECIPIENT_CODE.search(path):
        return False
    if subdomain:
        return bool(_TRACKER_HOST.search(subdomain) or _TRACKER_PATH.search(path))
    return site_of(host_of(url)) in proven and bool(_REDIRECT_PATH.match(path))


def _is_plain_page(url: str) -> bool:
    """On a site's main host, and with nothing of a tracker in its path."""
    subdomain, path = _subdomain_and_path(url)
    return not (subdomain or _TRACKER_PATH.search(path) or _RECIPIENT_CODE.search(path))


def _subdomain_and_path(url: str) -> tuple[str, str]:
    host = host_of(url)
    subdomain = host.removesuffix(site_of(host)).removeprefix("www.")
    return subdomain, after_host(url[:TARGET_READ])
