"""`classify` on standard input. Whatever goes wrong, the message is not lost."""

import sys

from mailtriage.mail.stamp import stamped

EXIT_CODES = {"spam": 0, "ham": 1, "unsure": 2}


def classify_input(*, passthrough: bool, embed: bool) -> int:
    raw = sys.stdin.buffer.read()
    header = None
    try:
        from mailtriage.core.one_message import classify
        from mailtriage.mail.message import Message
        from mailtriage.store.home import Home
        from mailtriage.store.read_only import for_reading
        from mailtriage.store.settings import caution_for_delivery

        caution, fault = caution_for_delivery(Home.default())
        if fault:
            print(f"mailtriage: {fault}", file=sys.stderr)
        with for_reading(Home.default(), with_index=False) as home:
            result = classify(home, Message(raw), caution)
        header = result.header_value
    finally:
        if passthrough:
            sys.stdout.buffer.write(stamped(raw, header))
    if not passthrough:
        print(header)
    return 0 if embed else EXIT_CODES[result.verdict]
