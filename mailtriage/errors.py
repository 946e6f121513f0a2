"""Errors, as a person is told of them."""

import sqlite3


class TriageError(Exception):
    """Something a person can act on. Its text is one line that names the cause and the way out."""


def explain(error: BaseException) -> str:
    """Safe to print. An unforeseen error's own text may quote mail, so only its place is given."""
    from mailtriage.mail.clean import one_line

    if isinstance(error, TriageError):
        return one_line(str(error))
    if isinstance(error, OSError) and error.strerror:
        return one_line(f"{error.filename or 'Cannot go on'}: {error.strerror}.")
    if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
        return "Another program has kept the index locked too long. End it, and try again."
    if isinstance(error, sqlite3.Error):
        return f"Cannot use the index: {error}. Check that its folder is writable and has room."
    import traceback

    places = traceback.extract_tb(error.__traceback__)[-6:]
    lines = [f"  {place.filename}:{place.lineno} in {place.name}" for place in places]
    title = f"mailtriage met an unexpected {type(error).__name__}. Your labels are safe."
    return "\n".join([title, *lines])
