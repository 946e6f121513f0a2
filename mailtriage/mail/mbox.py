"""The mbox format: finding separators, and quoting and unquoting messages.

Some writers never quote body lines, and bodies quote whole messages and patches. So a `From ` line
is a separator only when it, and what follows it, fit the rest of the file.
"""

import calendar
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Protocol

from mailtriage.mail.headers import BOM, FIELD_START, KNOWN_FIELD, envelope_length
from mailtriage.mail.identity import QUOTE_LIMIT

BLOCK = 1024 * 1024
PROBE = 16 * 1024  # read after a `From ` line to judge it; modern headers reach 10 KB
DIALECT_SAMPLE = 20  # `From ` lines that settle a file's habits

_LINE = re.compile(rb"From ([^\r\n]{0,1000})(?:\r\n?|\n|\Z)")
_DATED = re.compile(
    rb"(?:^|\s)\w{3},? +(?:\w{3} +\d\d?|\d\d? +\w{3} +\d{4}) +\d\d?:\d\d[\w:+ ()-]{0,30}$"
)
_PATCH = re.compile(rb"[0-9a-f]{40,64} Mon Sep 17 00:00:00 2001")
_CONTENT_LENGTH = re.compile(rb"[\r\n]content-length:[ \t]*(\d{1,12})")
_GARBAGE = re.compile(rb"[\r\n]|\Z|[^\r\n]{0,200}[\x00-\x08\xfe\xff]")
_OUR_SENDER = b"MAILER-DAEMON "  # programs that write it also quote, so it is never prose
_TELLING = (b"received:", b"message-id:", b"date:")  # headers that quoted mail often lacks
_QUOTED = re.compile(rb">(?<=[\r\n]>)(?=>*+From )")
_TO_QUOTE = re.compile(rb"(\A|[\r\n])(?=>*From )")
_BLANK_LINES = (b"\r\n\r\n", b"\n\r\n", b"\n\n", b"\r\r")
_MONTHS = b"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_TIME = re.compile(
    rb" (\w{3}) +(\d\d?) (\d\d?):(\d\d)(?::(\d\d))? +(?:([+-]\d{4}) |[A-Z]+ )?([12]\d{3})"
    rb"( [+-]\d{4})?"
)


class Readable(Protocol):
    def seek(self, offset: int, whence: int = 0, /) -> int: ...

    def read(self, size: int, /) -> bytes: ...


class _Candidate(NamedTuple):
    """A line that starts with `From `, and its surroundings."""

    style: str  # what follows `From `: see `_style`
    dated: bool
    spaced: bool  # a blank line comes before it
    has_headers: bool
    has_prose: bool  # ordinary text follows it
    telling: frozenset[bytes]  # those of `_TELLING` that its headers have
    declared_end: int  # by Content-Length; 0 without one


@dataclass(frozen=True)
class _Dialect:
    """What the separators of one file are like."""

    style: str
    spaced: bool
    telling: frozenset[bytes]

    def accepts(self, line: _Candidate) -> bool:
        if not line.has_headers:  # a message can lack them, but then all else must fit
            return line.dated and line.style == self.style and line.spaced and not line.has_prose
        if line.style == "patch":
            return self.style == "patch"
        # Two programs may have written the file, so a separator that is sound may differ in style.
        # Thunderbird's drafts lack a Message-ID, but so do the messages that people quote.
        complete = self.telling - {b"received:"} <= line.telling
        fits = line.style == "dash" or (line.spaced and complete)
        sound = line.dated and bool(line.telling) and fits
        foreign = line.style != self.style and not sound
        cramped = self.spaced and not line.spaced
        missing = self.telling - line.telling
        if not (foreign and line.style == "word"):
            missing -= {b"received:"}  # a person's own mail has none
        oddities = foreign + cramped + bool(missing)
        return oddities <= 1


def starts_mbox(start: bytes) -> bool:
    """Whether a file that begins like this is an mbox."""
    line = _inspect(start.removeprefix(BOM).lstrip(b"\r\n"), b"", 0)
    return line is not None and (line.has_headers or line.dated)


def is_separator_start(start: bytes) -> bool:
    return start.removeprefix(BOM).startswith(b"From ")


def is_from_takeout(span: bytes) -> bool:
    match = _LINE.match(span.removeprefix(BOM))
    return match is not None and _style(match[1], dated=True) == "takeout"


def spans(file: Readable, start: int = 0) -> Iterator[tuple[int, int]]:
    """Offset and length of each message, separator included, from the one at `start` on."""
    return _spans(file, start, file.seek(0, 2))


def spans_of_growing(file: Readable) -> Iterator[tuple[int, int]]:
    """The same for a file that is made as it is read, so its size is asked for only at the end."""
    return _spans(file, 0, sys.maxsize)


def _spans(file: Readable, start: int, size: int) -> Iterator[tuple[int, int]]:
    dialect = _dialect(file, size)
    previous, declared_end = start, 0
    for place, (offset, line) in enumerate(_candidates(file, start, size)):
        if place:
            is_body = offset < declared_end and _lands_on_separator(file, declared_end, size)
            if is_body or not dialect.accepts(line):
                continue
            yield previous, offset - previous
        previous, declared_end = offset, line.declared_end
    size = min(size, file.seek(0, 2))
    if size > previous:
        yield previous, size - previous


def unpack(span: bytes) -> bytes:
    """The message in a span: no separator, no closing blank line, one `>` less on `>From `."""
    raw = span[envelope_length(span) :].removesuffix(BOM)  # the next file's, if files were joined
    for blank in _BLANK_LINES:
        if raw.endswith(blank):
            raw = raw[: -2 if blank.endswith(b"\r\n") else -1]
            break
    return _QUOTED.sub(b"", raw, QUOTE_LIMIT) if b">From " in raw else raw


def pack(raw: bytes, received: int | None) -> bytes:
    """A message as an mboxrd span."""
    moment = time.asctime(time.gmtime(received or 0)).encode()
    quoted = _TO_QUOTE.sub(rb"\1>", raw[envelope_length(raw) :])
    if not quoted.endswith(b"\n"):
        quoted += b"\n"
    return b"From %s%s\n%s\n" % (_OUR_SENDER, moment, quoted)


def delivery_time(span: bytes) -> int | None:
    """The time in a span's separator. With no zone it is taken as UTC."""
    match = _TIME.search(span, 0, envelope_length(span))
    if not match or match[1] not in _MONTHS:
        return None
    day, hour, minute, second, year = (int(match[group] or 0) for group in (2, 3, 4, 5, 7))
    zone = int(match[6] or match[8] or 0)
    east = (abs(zone) // 100 * 60 + abs(zone) % 100) * (60 if zone > 0 else -60)
    return calendar.timegm((year, _MONTHS.index(match[1]) + 1, day, hour, minute, second)) - east


def _dialect(file: Readable, size: int) -> _Dialect:
    """The habits of the first separator, and of most of the early ones in its style."""
    sample = [line for _, line in islice(_candidates(file, 0, size), DIALECT_SAMPLE)]
    if not sample:
        return _Dialect("", False, frozenset())
    alike = [line for line in sample if line.style == sample[0].style and line.has_headers]
    counts = Counter(name for line in alike for name in line.telling)
    return _Dialect(
        sample[0].style,
        2 * sum(line.spaced for line in alike[1:]) >= max(len(alike) - 1, 1),
        frozenset(name for name, count in counts.items() if 2 * count > len(alike)),
    )


def _candidates(file: Readable, start: int, size: int) -> Iterator[tuple[int, _Candidate]]:
    for base in range(start, size, BLOCK):
        lead = min(base, 4)
        file.seek(base - lead)
        block = file.read(min(lead + BLOCK + PROBE, size - base + lead))
        if len(block) <= lead:
            return
        at = block.find(b"From ", lead, lead + BLOCK + 4)
        while at >= 0:
            offset, before = base - lead + at, block[max(at - 4, 0) : at]
            if before[-1:] in b"\r\n" or before.endswith(BOM):
                line = _inspect(block[at : at + PROBE], before.removesuffix(BOM), offset)
                if line:
                    yield offset, line
            at = block.find(b"From ", at + 5, lead + BLOCK + 4)


def _inspect(probe: bytes, before: bytes, offset: int) -> _Candidate | None:
    match = _LINE.match(probe)
    if not match:
        return None
    rest = match[1].strip()
    dated = bool(_DATED.search(rest[-25:]) or _DATED.search(rest[-70:]))
    opens_with_field = FIELD_START.match(probe, match.end()) is not None
    if not dated and (b" " in rest or not opens_with_field):
        return None
    head_end = body_start = len(probe)
    blanks = (b"\n\n", b"\n\r\n", b"\r\r") if b"\r" in probe else (b"\n\n",)
    for blank in blanks:
        if (found := probe.find(blank, match.end() - 1, head_end)) >= 0:
            head_end, body_start = found, found + len(blank)
    head = probe[match.end() - 1 : head_end].lower()
    style = _style(rest, dated)
    # "From Russia" above "Subject: x" is prose; only a date, `-` or an address vouches for less.
    vouched = dated or style != "word"
    known = KNOWN_FIELD.search(head) is not None
    named = head.find(b"content-length:")
    length = _CONTENT_LENGTH.search(head, named - 1) if named > 0 else None
    return _Candidate(
        style=style,
        dated=dated,
        spaced=before.endswith(_BLANK_LINES),
        has_headers=known or (dated and opens_with_field),
        has_prose=not _GARBAGE.match(probe, match.end()) and not rest.startswith(_OUR_SENDER),
        telling=frozenset(name for name in _TELLING if vouched and name in head),
        declared_end=offset + body_start + int(length[1]) if length else 0,
    )


def _style(rest: bytes, dated: bool) -> str:
    """Thunderbird writes a dash, Takeout `NUMBER@xxx`, Git a commit, and most others the sender."""
    sender = rest.partition(b" ")[0]
    if sender in (b"", b"-"):
        return "dash"
    if sender.endswith(b"@xxx"):
        return "takeout"
    if _PATCH.match(rest):
        return "patch"
    return "sender" if dated or b"@" in sender else "word"


def _lands_on_separator(file: Readable, offset: int, size: int) -> bool:
    file.seek(offset - 1)
    if offset > size or not file.read(1):
        return False
    probe = file.read(PROBE).lstrip(b"\r\n")
    line = _inspect(probe, b"", offset)
    return not probe or (line is not None and line.has_headers)
