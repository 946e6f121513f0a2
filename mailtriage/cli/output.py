"""Results go to standard output, and the rest to standard error."""

import json
import sys

from mailtriage.mail.clean import clean


def to_json(value: object) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def say(text: str) -> None:
    print(clean(text), flush=True)


def remark(text: str) -> None:
    print(clean(text), file=sys.stderr)
