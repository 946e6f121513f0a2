"""Messages whose verdict does not depend on the exact cut-offs."""

from collections import Counter

from tests.support import sample


def labelled(kind, count=300):
    """Messages that the `taught` fixture has labels for."""
    return [raw for raw, label in sample()[:count] if label == kind]


def like(kind, number=0):
    """An unlabelled twin of the labelled message that is most typical of its kind."""
    mail = labelled(kind)
    pairs = [set(zip(words := raw.split(), words[1:], strict=False)) for raw in mail]
    seen = Counter(pair for found in pairs for pair in found)
    typical = max(range(len(mail)), key=lambda n: sum(map(seen.get, pairs[n])) / len(pairs[n]))
    return mail[typical].replace(b"\nMessage-ID: <", b"\nMessage-ID: <%d." % number)


def held(folder):
    """The messages of one Maildir folder."""
    files = [*folder.glob("cur/*"), *folder.glob("new/*")]
    return sorted(path.read_bytes() for path in files)
