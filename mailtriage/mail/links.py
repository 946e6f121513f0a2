"""Where a link leads, and how that is written."""

import re
from binascii import a2b_base64
from string import ascii_lowercase, ascii_uppercase, digits

TARGET_WIDTH = 60  # a longer link is a tracker's, and only its host says anything
WRAPPERS_OPENED = 5  # each forward through a company's filter can add one
WRAPPER_LIMIT = 16 * 1024  # characters; servers refuse a longer address

# After a web scheme a browser takes any number of slashes, or none.
_HOST = re.compile(
    r"(https?:|[a-z]+:(?=[/\\]{2}))[/\\]*+(?:[^/\\?#]*@)?(\[[\w:.]*\]|[^/\\?#:\s]*)", re.IGNORECASE
)
_WEB = re.compile(r"https?://", re.IGNORECASE)

# Services that send a visitor on to the address that their link spells out. Nobody can register
# under example.com, .net or .org, so made-up mail may use them in place of Microsoft's domains.
_WRAPPER = re.compile(
    r"""https?://(?:
        (?:[a-z0-9-]+\.)?safelinks\.protection\.
            (?:outlook\.com|office365\.us|example\.(?:com|net|org))/(?:ap/[\w-]+/?)?\?
      | (?:www\.)?google\.(?:com|ca|ch|de|es|fr|it|nl|pl|co\.(?:in|jp|uk)|com\.(?:au|br))/url\?
      | urldefense(?:\.proofpoint\.com|\.com|\.us)/(?:(?P<proofpoint>v[12])/url\?|(?P<v3>v3)/__)
      | linkprotect\.cudasvc\.com/url\?
      | [a-z0-9.-]+\.trendmicro\.com(?::443)?/wis/clicktime/v1/query\?
      | lm?\.facebook\.com/l\.php\?
      | www\.youtube\.com/redirect\?
    )""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# Mimecast keeps the address to itself, and names only the domain.
_MIMECAST = re.compile(
    r"https://(?:protect-[a-z]+\.mimecast|url\.[a-z]+\.m\.mimecastprotect)\.com"
    r"/s/[\w-]+/?\?domain=([\w.-]+)",
    re.IGNORECASE | re.ASCII,
)
_TARGET_PARAMETERS = ("url", "u", "q", "a")
_PROOFPOINT_V2 = str.maketrans("-_", "%/")
_PROOFPOINT_GAP = re.compile(r"\*(?:\*([\w-]))?", re.ASCII)
_GAP_LENGTHS = f"{ascii_uppercase}{ascii_lowercase}{digits}-_"  # from 2 upwards


def host_of(url: str) -> str:
    """The host that a browser would visit: `https://bank@evil/` is evil."""
    match = _HOST.match(url)
    return match[2].lower() if match else ""


def after_host(url: str) -> str:
    """The port, path and query."""
    match = _HOST.match(url)
    return url[match.end() :] if match else ""


def destination(url: str) -> str:
    """Where a link ends, past the wrappers of known services. No other host is believed."""
    for _ in range(WRAPPERS_OPENED):
        wrapper = _WRAPPER.match(url)
        if not wrapper or not (inner := _unwrapped(wrapper)):
            break
        url = inner
    return url


def final_host(url: str) -> str:
    """The host that a link ends at, as far as known services say."""
    url = destination(url)
    mimecast = _MIMECAST.fullmatch(url)
    return mimecast[1].lower() if mimecast else host_of(url)


def shortened(url: str) -> str:
    url = destination(url)
    if (len(url) > TARGET_WIDTH or "@" in url) and (match := _HOST.match(url)):
        return f"{match[1]}//{match[2]}/…"
    return url if len(url) <= TARGET_WIDTH else f"{url[:TARGET_WIDTH]}…"


def _unwrapped(wrapper: re.Match[str]) -> str:
    """Empty unless the wrapper holds exactly one web address."""
    from urllib.parse import quote, unquote  # most mail has no wrapper

    if len(wrapper.string) > WRAPPER_LIMIT:
        return ""
    rest, kind = wrapper.string[wrapper.end() :], wrapper.groupdict()
    if kind.get("v3"):
        target = _proofpoint_v3(rest)
    else:
        pairs = (pair.partition("=") for pair in rest.partition("#")[0].split("&"))
        values = [value for name, _, value in pairs if unquote(name).lower() in _TARGET_PARAMETERS]
        if kind.get("proofpoint") == "v2":
            values = [value.translate(_PROOFPOINT_V2) for value in values]
        values = list(filter(None, values))
        target = unquote(values[0]) if len(values) == 1 else ""
    if not target.isprintable() or " " in target:  # decoding must not bring a control to the screen
        target = "".join(c if c.isprintable() and c != " " else quote(c) for c in target)
    return target if _WEB.match(target) and host_of(target) else ""


def _proofpoint_v3(rest: str) -> str:
    """`address__;characters!…`, where stars in the address stand for the characters."""
    address, found, tail = rest.partition("__;")
    if not found or "__;" in tail:
        return ""
    try:
        removed = a2b_base64(tail.partition("!")[0].replace("-", "+").replace("_", "/") + "==")
    except ValueError:
        return ""
    characters = iter(removed.decode(errors="replace"))

    def fill(gap: re.Match[str]) -> str:
        length = _GAP_LENGTHS.index(gap[1]) + 2 if gap[1] else 1
        return "".join(next(characters, "") for _ in range(length))

    return _PROOFPOINT_GAP.sub(fill, address)
