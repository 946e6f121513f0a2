"""Search, senders and rules in the real app. The part `scale` runs these at each size."""

from benchmarks.bench import show
from benchmarks.terminal import Terminal

_SOME = rb"[1-9][\d,]* message"
_QUERIES = {
    "zqxjk": b"Nothing matches",
    '"the the of of"': b"Nothing matches|" + _SOME,
    "the": _SOME,
    '"thank you"': _SOME,
    "pre*": _SOME,
    "from:com -is:spam (price OR offer) after:2002": _SOME,
}


def search_times(app: Terminal) -> None:
    """From the list of all mail, until the first matches are painted, or that there are none."""
    app.press(b"/", b"a phrase")
    for query, painted in _QUERIES.items():
        app.idle(2)
        pasted = b"\x1b[200~%s\x1b[201~" % query.encode()
        show(f"  search for {query}", f"{app.press(pasted, painted):.0f} ms")
        app.press(b"\x15", b"a phrase")  # ctrl+u empties the box
    app.press(b"\x1b", b"Skip")


def sender_times(app: Terminal) -> None:
    """From the labelling screen."""
    opening = app.press(b"p", b"Their latest|\\d senders")
    app.idle(2)
    rules = [app.press(b"+", rb"messages? from") for _ in range(5)]
    show("  senders, slowest of 5 rules", f"{opening:.0f} ms, {max(rules):.0f} ms")
    app.press(b"\x1b", b"Skip")
