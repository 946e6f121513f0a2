"""A calendar invitation (RFC 5545) as text."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from icalendar import vDDDTypes
from icalendar.parser import Contentlines, Parameters

CALENDAR_LIMIT = 256 * 1024  # characters; an invitation has a few thousand
EVENT_LIMIT = 20

_Fields = dict[str, tuple[str, Parameters]]


@dataclass(frozen=True)
class Event:
    heading: str  # what, when, where and who
    description: str


def events(calendar: str) -> list[Event]:
    return [_event(fields) for fields in _entries(calendar)][:EVENT_LIMIT]


def _entries(calendar: str) -> Iterator[_Fields]:
    """Line by line: the library's whole parser runs the sender's time zone rules without limit."""
    nesting: list[_Fields] = []
    lines = Contentlines.from_ical(calendar[:CALENDAR_LIMIT])  # type: ignore[no-untyped-call]
    for line in filter(None, lines):
        try:
            name, parameters, value = line.parts()
        except ValueError:
            continue
        if name.upper() == "BEGIN":
            nesting.append({})
        elif nesting and name.upper() == "END":
            fields = nesting.pop()
            if value.strip().upper() in ("VEVENT", "VTODO", "VJOURNAL"):
                yield fields
        elif nesting:
            nesting[-1].setdefault(name.upper(), (value, parameters))
    yield from (fields for fields in nesting if "SUMMARY" in fields)  # cut short


def _event(fields: _Fields) -> Event:
    values = {name: value.strip() for name, (value, _) in fields.items()}
    is_cancelled = values.get("STATUS", "").upper() == "CANCELLED"
    rows = {
        "Cancelled" if is_cancelled else "Event": values.get("SUMMARY"),
        "When": _when(fields),
        "Where": values.get("LOCATION"),
        "Organiser": _person(*fields["ORGANIZER"]) if "ORGANIZER" in fields else "",
    }
    heading = "\n".join(f"{name}: {value}" for name, value in rows.items() if value)
    return Event(heading, values.get("DESCRIPTION", ""))


def _when(fields: _Fields) -> str:
    """In the sender's zone, so that the text is the same on every machine."""
    if "DTSTART" not in fields:
        return ""
    start, parameters = fields["DTSTART"]
    if "T" not in start or "DTEND" not in fields:
        times = _time(start)
    else:
        times = f"{_time(start)} to {_time(fields['DTEND'][0])}"
    zone = "UTC" if start.endswith("Z") else parameters.get("TZID", "")
    return f"{times} {zone}".strip()


def _time(value: str) -> str:
    with suppress(ValueError, OverflowError):
        moment = vDDDTypes.from_ical(value)  # type: ignore[no-untyped-call]
        return f"{moment:%Y-%m-%d %H:%M}" if isinstance(moment, datetime) else str(moment)
    return value


def _person(uri: str, parameters: Parameters) -> str:
    address = uri[7:] if uri.lower().startswith("mailto:") else uri
    name = parameters.get("CN", address)
    return address if name == address else f"{name} <{address}>"
