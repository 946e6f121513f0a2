"""The error that is meant for a person."""


class TriageError(Exception):
    """Something a person can act on. Its text is one line that names the cause and the way out."""
