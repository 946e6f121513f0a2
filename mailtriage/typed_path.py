"""A path as a person types it, into a box or after a command."""

from pathlib import Path

from mailtriage.errors import TriageError


def typed_path(text: str | Path) -> Path:
    """With any `~` at its start replaced."""
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise TriageError(
            f"{text} is in no user's home. For your own, start the path with ~/."
        ) from None
