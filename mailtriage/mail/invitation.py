"""A calendar invitation (RFC 5545) as text."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from icalendar import vDDDTypes
from icalendar.parser import Contentlines, Parameters

CALENDAR_LIMIT = 256 * 1024  # characters; an invitation has a few thousand
EVENT_LIMIT = 20

_ANSWERS = {"ACCEPTED": "Accepted", "DECLINED": "Declined", "TENTATIVE": "Tentatively accepted"}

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
                calendar_fields = nesting[0] if nesting else {}
                if "METHOD" in calendar_fields:  # it says what the message does with the event
                    fields["METHOD"] = calendar_fields["METHOD"]
                yield fields
        elif nesting:
            nesting[-1].setdefault(name.upper(), (value, parameters))
    yield from (fields for fields in nesting if "SUMMARY" in fields)  # cut short


def _event(fields: _Fields) -> Event:
    values = {name: value.strip() for name, (value, _) in fields.items()}
    is_reply = values.get("METHOD", "").upper() == "REPLY"
    title = _title(fields)
    rows = {
        title: values.get("SUMMARY") or ("" if title == "Event" else "(no title)"),
        "When": _when(fields),
        "Where": values.get("LOCATION"),
        "Organiser": _person(*fields["ORGANIZER"]) if "ORGANIZER" in fields else "",
        "Attendee": _person(*fields["ATTENDEE"]) if is_reply and "ATTENDEE" in fields else "",
        "Comment": values.get("COMMENT"),
    }
    heading = "\n".join(f"{name}: {value}" for name, value in rows.items() if value)
    return Event(heading, values.get("DESCRIPTION", ""))


def _title(fields: _Fields) -> str:
    values = {name: value.strip().upper() for name, (value, _) in fields.items()}
    if values.get("METHOD") == "CANCEL" or values.get("STATUS") == "CANCELLED":
        return "Cancelled"
    if values.get("METHOD") == "REPLY":
        answer = _parameter(fields["ATTENDEE"][1], "PARTSTAT") if "ATTENDEE" in fields else ""
        return _ANSWERS.get(answer.upper(), "Reply")
    return "Event"


def _when(fields: _Fields) -> str:
    """In the sender's zones, so that the text is the same on every machine."""
    if "DTSTART" not in fields:
        return ""
    start, zone = fields["DTSTART"][0], _zone(*fields["DTSTART"])
    if "DTEND" not in fields:
        return f"{_time(start)} {zone}".strip()
    end, end_zone = fields["DTEND"][0], _zone(*fields["DTEND"])
    if "T" not in start:
        return _days(start, end)
    if zone and end_zone and zone != end_zone:
        return f"{_time(start)} {zone} to {_time(end)} {end_zone}"
    return f"{_time(start)} to {_time(end)} {zone or end_zone}".strip()


def _days(start: str, end: str) -> str:
    """An event of whole days gives the day after its last as its end."""
    with suppress(ValueError, OverflowError):
        first, last = date.fromisoformat(start), date.fromisoformat(end) - timedelta(days=1)
        if last > first:
            return f"{first} to {last}"
    return _time(start)


def _zone(value: str, parameters: Parameters) -> str:
    return "UTC" if value.endswith("Z") else _parameter(parameters, "TZID")


def _parameter(parameters: Parameters, name: str) -> str:
    """The library makes a list of a value with a comma that is not in quotes."""
    value = parameters.get(name, "")
    return ", ".join(piece.strip() for piece in value) if isinstance(value, list) else str(value)


def _time(value: str) -> str:
    with suppress(ValueError, OverflowError):
        moment = vDDDTypes.from_ical(value)  # type: ignore[no-untyped-call]
        return f"{moment:%Y-%m-%d %H:%M}" if isinstance(moment, datetime) else str(moment)
    return value


def _person(uri: str, parameters: Parameters) -> str:
    address = uri[7:] if uri.lower().startswith("mailto:") else uri
    name = _parameter(parameters, "CN") or address
    return address if name == address else f"{name} <{address}>"
