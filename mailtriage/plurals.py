"""Counts in words."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def and_more(lines: list[str], total: int) -> list[str]:
    """The first lines of a list, and one that counts the rest."""
    return [*lines, f"  and {total - len(lines):,} more"] if total > len(lines) else lines
