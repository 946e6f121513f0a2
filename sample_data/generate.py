"""Writes the sample mailbox and its answers."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from sample_data import catalogue
from sample_data.delivery import Message, deliver
from sample_data.dice import Dice
from sample_data.drafts import play

JUNK_FROM_MONTH = 11  # providers empty the Junk folder after a month or two
JUNKED_SPAM = 55
JUNKED_HAM = 5


def generate(output: Path) -> None:
    prose = catalogue.load()
    messages = [deliver(draft) for stream in prose.streams for draft in play(stream, prose)]
    messages.sort(key=lambda message: (message.arrived, message.message_id))
    received = [message for message in messages if not message.draft.outgoing]
    junked = _junked(received)
    folders = {
        "Inbox": [message for message in received if message.message_id not in junked],
        "Junk": [message for message in received if message.message_id in junked],
        "Sent": [message for message in messages if message.draft.outgoing],
    }
    (output / "mailbox").mkdir(parents=True, exist_ok=True)
    for name, folder in folders.items():
        (output / "mailbox" / f"{name}.mbox").write_bytes(_mboxrd(folder))
    rows = "".join(f"{message.message_id},{message.draft.stream.label}\n" for message in received)
    (output / "answers.csv").write_bytes(f"message_id,label\n{rows}".encode())


def _junked(received: Sequence[Message]) -> set[str]:
    """What the provider's filter caught: some spam, and good mail that failed authentication."""
    recent = Dice("junk").shuffled([m for m in received if m.arrived.month >= JUNK_FROM_MONTH])
    spam = [m for m in recent if m.draft.stream.label == "spam"]
    ham = [
        m
        for m in recent
        if m.draft.stream.label == "ham" and not m.authenticated and not m.draft.parent
    ]
    return {m.message_id for m in spam[:JUNKED_SPAM] + ham[:JUNKED_HAM]}


def _mboxrd(messages: Sequence[Message]) -> bytes:
    return "".join(
        f"From {message.envelope_sender} {message.arrived.ctime()}\n"
        + re.sub(r"(?m)^(>*From )", r">\1", message.text)
        + "\n"
        for message in messages
    ).encode()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sample_data.generate", description=__doc__)
    parser.add_argument(
        "output",
        metavar="OUTPUT_DIR",
        nargs="?",
        type=Path,
        default=Path(__file__).parent,
        help="where to write mailbox/ and answers.csv (default: sample_data/)",
    )
    generate(parser.parse_args().output)


if __name__ == "__main__":
    main()
