"""What the receiving server found of SPF, DKIM and DMARC: `Authentication-Results`, RFC 8601."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mailtriage.mail.headers import VALUE_LIMIT, Headers

METHODS = (b"spf", b"dkim", b"dmarc")
FAILURES = (b"fail", b"softfail", b"hardfail")
HEADERS_READ = 20  # iCloud writes five, and one more for each further signature

_QUOTED = rb'"(?:[^"\\]|\\.)*+"'
_MARK = re.compile(rb'%s|[(;")]' % _QUOTED)
# Servers copy the sender's address into a comment, and do not escape its brackets.
_MARK_IN_COMMENT = re.compile(rb'"(?:[^"\\]|\\.){0,254}+"@|\\.|[()]')
_METHOD = re.compile(rb"\s*+([\w-]++)\s*+(?:/\s*+\d++\s*+)?=\s*+([a-z]++)(?!\S)")
_PROPERTY = re.compile(rb'\s*+([\w-]++(?:\s*+\.\s*+[\w-]++)?)\s*+=\s*+((?:%s|[^\s"])*+)' % _QUOTED)
_FAILURE = re.compile(rb";\s*+(%s)\s*+=\s*+(%s)\b" % (b"|".join(METHODS), b"|".join(FAILURES)))
_NO_POLICY = re.compile(rb"(?:\bp|\bpolicy\.published-domain-policy)=none\b")
_DOMAIN_PROPERTIES = {
    b"spf": (b"smtp.mailfrom", b"smtp.mail"),
    b"dkim": (b"header.d", b"header.i"),
    b"dmarc": (b"header.from",),
}


class Result(NamedTuple):
    method: bytes
    outcome: bytes
    details: bytes = b""  # what follows the outcome, without comments
    comments: bytes = b""

    @property
    def domain(self) -> str:
        """The domain that was tested, if the server names it."""
        properties, at = {}, 0
        while match := _PROPERTY.match(self.details, at):
            properties[b"".join(match[1].split())] = match[2]
            at = match.end()
        for name in _DOMAIN_PROPERTIES[self.method]:
            if name in properties:
                return properties[name].rpartition(b"@")[2].strip(b'"').decode(errors="replace")
        return ""

    @property
    def is_unenforced(self) -> bool:
        """Whether the domain's DMARC policy asks that mail which fails be treated as usual."""
        return bool(_NO_POLICY.search(b"%s %s" % (self.details, self.comments)))


def results(headers: Headers) -> list[Result]:
    """The receiver's results, then failures from the headers that a sender could have written."""
    found: list[Result] = []
    above: bytes | None = None
    is_receivers = True
    for value in headers.fields.get(b"authentication-results", ())[:HEADERS_READ]:
        server, reported = _parse(value.lower())
        if above is not None:
            is_receivers = is_receivers and _is_same_receiver(above, server, bool(found))
        above = server if reported else b""
        settled = {r.method for r in found if r.outcome == b"pass" or r.outcome in FAILURES}
        earlier = {result.method for result in found}
        passed = {result.method for result in reported if result.outcome == b"pass"}
        for result in reported:
            if result.method not in METHODS or result.method in settled:
                continue
            is_failure = result.outcome in FAILURES and result.method not in passed
            if is_failure or (is_receivers and result.method not in earlier):
                found.append(result)
    return found


def fails_dmarc(headers: Headers) -> bool:
    return any(r.method == b"dmarc" and r.outcome in FAILURES for r in results(headers))


def _is_same_receiver(above: bytes, server: bytes, has_reported: bool) -> bool:
    """Whether the receiver that wrote the header above wrote this one too.

    A sender can copy the server's name, so that counts only until the receiver has given a result.
    """
    if server == above:
        return bool(server) and not has_reported
    # iCloud has a server for each method: dmarc.icloud.com, dkim-verifier.icloud.com, and so on.
    task_above, _, domain_above = above.partition(b".")
    task, _, domain = server.partition(b".")
    tasks = (*METHODS, b"arc", b"bimi")
    return domain == domain_above and task.startswith(tasks) and task_above.startswith(tasks)


def _parse(value: bytes) -> tuple[bytes, list[Result]]:
    """The server's name, which Microsoft leaves out, and its results."""
    try:
        clauses = list(_clauses(value))
    except ValueError:
        # The sender's text may have broken it: believe no pass, and overlook no failure.
        failures = dict.fromkeys(_FAILURE.findall(b";" + value))
        return b"", [Result(*failure) for failure in failures]
    reported = [
        Result(match[1], match[2], text[match.end() :], comments)
        for text, comments in clauses
        if (match := _METHOD.match(text))
    ]
    opening = clauses[0][0]
    server = b"" if b"=" in opening else opening.strip().partition(b" ")[0].strip(b'"')
    return server, reported


def _clauses(value: bytes) -> Iterator[tuple[bytes, bytes]]:
    """What stands between semicolons, and apart from it, its comments."""
    if len(value) > VALUE_LIMIT:
        raise ValueError("too long")
    text, comments, at = b"", b"", 0
    while mark := _MARK.search(value, at):
        text += value[at : mark.start()]
        at = mark.end()
        if mark[0] == b";":
            yield text, comments
            text = comments = b""
        elif mark[0] == b"(":
            at = _comment_end(value, at)
            text += b" "
            comments += value[mark.start() : at]
        elif mark[0] in (b'"', b")"):
            raise ValueError("unpaired quote or bracket")
        else:
            text += mark[0]
    yield text + value[at:], comments


def _comment_end(value: bytes, start: int) -> int:
    depth = 1
    for mark in _MARK_IN_COMMENT.finditer(value, start):
        if mark[0] == b"(":
            depth += 1
        elif mark[0] == b")":
            depth -= 1
            if not depth:
                return mark.end()
    raise ValueError("unclosed comment")
