"""When a message arrived. The sender writes `Date`, so it is believed last."""

import calendar
import time
from email.utils import parsedate_tz

from mailtriage.mail.headers import Headers

EARLIEST = 473385600  # 1985: anything before is an unset clock
CLOCK_SLACK = 2 * 86400


def arrival_time(headers: Headers, delivered: int | None) -> int | None:
    """Seconds since 1970, or None when nothing gives a plausible time."""
    for received in headers.fields.get(b"received", ()):
        if (moment := parse_time(received.rpartition(b";")[2])) is not None:
            return moment
    return plausible(delivered) or parse_time(headers.raw(b"date"))


def parse_time(text: bytes) -> int | None:
    """A time with no zone is UTC, so that the reader's own zone changes nothing."""
    try:
        parts = parsedate_tz(text[:100].decode("latin-1"))
        return plausible(parts and calendar.timegm(parts[:6]) - (parts[9] or 0))
    except (ValueError, OverflowError, IndexError):
        return None


def plausible(moment: int | None) -> int | None:
    return moment if moment and EARLIEST <= moment <= time.time() + CLOCK_SLACK else None


def iso_time(moment: int | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment)) if moment else None
