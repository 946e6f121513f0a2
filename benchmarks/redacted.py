"""What redaction costs a filter, and what it leaves of the Takeout's owner and links."""

import email
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.bench import MAILTRIAGE, Bench, seconds, show
from mailtriage.evaluate.folds import chronological
from mailtriage.learn.digest import digest
from mailtriage.learn.features import encode
from mailtriage.learn.learner import Example
from mailtriage.learn.svm import fit_roughly
from mailtriage.learn.verdict import leans_spam
from mailtriage.learn.work import finish
from mailtriage.mail.message import Message

EXPORTS = 3  # each has other stand-ins
TOKEN = re.compile(r"[A-Za-z0-9]{12,}")


def run(bench: Bench) -> None:
    home = bench.taught_home(bench.listing("spamassassin"))
    for options in [[], *[["--redact"]] * EXPORTS]:
        out = bench.empty("export") / "out"
        taken = seconds(home, MAILTRIAGE, "export", "--format", "trec", "-o", out, *options)
        name = f"SpamAssassin, {'redacted' if options else 'plain'}: chronological errors"
        show(name, f"{_errors(out)}, exported in {taken:.1f} s")
    _takeout(bench)


def _errors(corpus: Path) -> int:
    lines = [line.split() for line in (corpus / "full/index").read_text().splitlines()]
    spam = np.array([label == "spam" for label, _ in lines])
    vectors = encode([digest(Message((corpus / "full" / f).read_bytes())) for _, f in lines])
    errors = 0
    for split in chronological(len(lines), 10, 1):
        known = [*split.training, *split.validation]
        filter = finish(fit_roughly({str(at): Example(vectors[at], spam[at]) for at in known}))
        margins = filter.margins([vectors[at] for at in split.test])
        errors += int((leans_spam(margins) != spam[split.test]).sum())
    return errors


def _takeout(bench: Bench) -> None:
    takeout, home, out = (
        bench.corpora / "formats/takeout",
        bench.empty("home"),
        bench.empty("export"),
    )
    seconds(home, MAILTRIAGE, "learn", "--filed", takeout)
    seconds(home, MAILTRIAGE, "export", "--format", "maildir", "-o", out / "plain")
    rows = [*map(json.loads, (out / "plain/train.jsonl").read_bytes().splitlines())]
    users = Counter(re.split("[+@]", row["to"].rpartition("<")[2])[0] for row in rows)
    ((user, _),) = users.most_common(1)
    paths = (link.partition("//")[2].partition("/")[2] for row in rows for link in row["links"])
    found = {token for path in paths for token in TOKEN.findall(path)}
    tokens = {token for token in found if len(re.findall(r"\d+", token)) > 1}
    show("Takeout: distinct codes in its links", len(tokens))
    for format in ("plain", "jsonl", "csv", "mbox", "maildir", "trec"):
        if format != "plain":
            seconds(home, MAILTRIAGE, "export", "--redact", "--format", format, "-o", out / format)
        text = _all_text(out / format)
        left = len(tokens.intersection(TOKEN.findall(text)))
        show(f"  {format}: owner's user name, and codes", f"{text.lower().count(user)}, {left}")


def _all_text(path: Path) -> str:
    """As it is written, and with its parts decoded by the standard library."""
    texts = []
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        for raw in file.read_bytes().split(b"\n\nFrom "):
            parts = (part.get_payload(decode=True) for part in email.message_from_bytes(raw).walk())
            texts += [raw, *(part for part in parts if isinstance(part, bytes))]
    return b"\n".join(texts).decode("latin-1")
