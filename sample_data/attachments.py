"""Small, well-formed files for messages to carry."""

from datetime import timedelta

from sample_data.dice import Dice
from sample_data.drafts import Draft


def attachment(draft: Draft) -> tuple[str, bytes]:
    """The content type and content of the file that the draft names."""
    dice = Dice(f"attachment/{draft.key}")
    match draft.attachment.rpartition(".")[2]:
        case "ics":
            return "text/calendar; charset=utf-8; method=REQUEST", _invitation(draft, dice)
        case "csv":
            rows = "".join(f"{week},{dice.between(900, 4200)}\r\n" for week in range(1, 9))
            return "text/csv", f"week,total\r\n{rows}".encode()
        case "pdf":
            return "application/pdf", _pdf(draft.attachment.removesuffix(".pdf"))
    raise ValueError(f"cannot make a file like {draft.attachment!r}")


def _invitation(draft: Draft, dice: Dice) -> bytes:
    start = draft.event_day.replace(hour=14, minute=0, second=0)  # the hour the scripts name
    lines = [
        "BEGIN:VCALENDAR",
        "VERSION:2.0",
        "PRODID:-//Dayleaf//Calendar//EN",
        "METHOD:REQUEST",
        "BEGIN:VEVENT",
        f"UID:{dice.token(16)}@dayleaf.example",
        f"DTSTAMP:{draft.sent:%Y%m%dT%H%M%SZ}",
        f"DTSTART:{start:%Y%m%dT%H%M%S}",
        f"DTEND:{start + timedelta(minutes=45):%Y%m%dT%H%M%S}",
        f"SUMMARY:{draft.subject.partition(': ')[2]}",
        f"ORGANIZER:mailto:{draft.sender.address}",
        f"ATTENDEE;RSVP=TRUE:mailto:{draft.owner.address}",
        "END:VEVENT",
        "END:VCALENDAR",
    ]
    return "".join(f"{line}\r\n" for line in lines).encode()


def _pdf(title: str) -> bytes:
    page = f"BT /F1 18 Tf 72 760 Td ({title}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>",
        f"<</Length {len(page)}>>\nstream\n{page}\nendstream",
    ]
    text, index = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + index + trailer).encode("ascii")
