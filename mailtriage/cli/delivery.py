"""`classify` on standard input. Whatever goes wrong, the message is not lost."""

import sys

from mailtriage.mail.stamp import stamped

EXIT_CODES = {"spam": 0, "ham": 1, "unsure": 2}


def classify_input(*, passthrough: bool, embed: bool) -> int:
    raw = sys.stdin.buffer.read()
    header = None
    try:
        from mailtriage.actions.classify import classify
        from mailtriage.store.home import Home

        result = classify(Home.default(), raw)
        header = result.header_value
    finally:
        if passthrough:
            sys.stdout.buffer.write(stamped(raw, header))
    if not passthrough:
        print(header)
    return 0 if embed else EXIT_CODES[result.verdict]
