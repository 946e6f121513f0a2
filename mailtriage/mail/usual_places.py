"""Where mailboxes usually are."""

import os
from pathlib import Path

from mailtriage.errors import TriageError
from mailtriage.mail.sources import discover

_PATTERNS = {
    "Maildir": ("Maildir", ".maildir"),
    "Mail folder": ("Mail", "mail", ".mail", ".local/share/mail"),
    "mbox": ("mbox",),
    "Thunderbird": tuple(
        f"{profiles}/*/{store}/*"
        for profiles in (
            ".thunderbird",
            "snap/thunderbird/common/.thunderbird",
            ".var/app/org.mozilla.Thunderbird/.thunderbird",
            "Library/Thunderbird/Profiles",
            "AppData/Roaming/Thunderbird/Profiles",
        )
        for store in ("ImapMail", "Mail")
    ),
    "Apple Mail": ("Library/Mail/V*",),
    "Google Takeout": (
        "Downloads/Takeout/*/*.mbox",
        "Downloads/takeout-*.zip",
        "Downloads/takeout-*.tgz",
    ),
}


def usual_mailboxes() -> dict[Path, str]:
    """Each place that holds mail, and what kind of place it is."""
    places = [(Path(os.environ["MAIL"]), "$MAIL")] if os.environ.get("MAIL") else []
    for kind, patterns in _PATTERNS.items():
        places += [
            (path, kind) for pattern in patterns for path in sorted(Path.home().glob(pattern))
        ]
    found: dict[Path, str] = {}
    for path, kind in places:
        try:
            found.setdefault(discover([path]).paths[0], kind)
        except TriageError:
            continue
    return found
