import csv
import email
import email.header
import os
import re
import subprocess
import sys
from datetime import datetime
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "sample_data"
FOLDERS = ("Inbox", "Junk", "Sent")
RESERVED = re.compile(r"(^|\.)example(\.(com|org|net))?$")
HOST = re.compile(r"(?:@|://|\bwww\.)([a-z0-9-]+(?:\.[a-z0-9-]+)*)")
BARE_HOST = re.compile(r"\b[a-z0-9-]+\.(?:com|org|net|io|co|uk|de|fr|es|ru|jp|cn)\b")
SEPARATOR = re.compile(rb"^From \S+ (.{24})\n", re.MULTILINE)


def mbox(folder):
    return (SAMPLE / "mailbox" / f"{folder}.mbox").read_bytes()


@cache
def messages(*folders):
    if len(folders) > 1:
        return [message for folder in folders for message in messages(folder)]
    return [email.message_from_bytes(raw) for raw in SEPARATOR.split(mbox(*folders))[2::2]]


@cache
def decoded_text():
    """Every header and every part, attachments included, with the encodings undone."""
    pieces = []
    for message in messages(*FOLDERS):
        for part in message.walk():
            for value in part.values():
                pieces.append(str(email.header.make_header(email.header.decode_header(value))))
            if not part.is_multipart():
                pieces.append(
                    part.get_payload(decode=True).decode(part.get_content_charset("ascii"))
                )
    return "\n".join(pieces).lower()


def test_the_generator_reproduces_the_committed_files_byte_for_byte(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "sample_data.generate", str(tmp_path)],
        cwd=ROOT,
        env={**os.environ, "TZ": "JST-9", "LC_ALL": "C", "PYTHONHASHSEED": "random"},
        check=True,
    )
    names = ["answers.csv", *(f"mailbox/{folder}.mbox" for folder in FOLDERS)]
    stale = [n for n in names if (tmp_path / n).read_bytes() != (SAMPLE / n).read_bytes()]
    assert stale == []


def test_every_address_and_link_uses_a_reserved_domain():
    hosts = {*HOST.findall(decoded_text()), *BARE_HOST.findall(decoded_text())}
    assert hosts
    assert {host for host in hosts if not RESERVED.search(host)} == set()


def test_every_ip_address_is_in_a_documentation_range():
    addresses = re.findall(r"\b(\d{1,3}\.\d{1,3}\.\d{1,3})\.\d{1,3}\b", decoded_text())
    assert set(addresses) == {"192.0.2", "198.51.100", "203.0.113"}


def test_each_inbox_and_junk_message_has_exactly_one_answer():
    with (SAMPLE / "answers.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    message_ids = {message["Message-ID"] for message in messages("Inbox", "Junk")}
    assert len(message_ids) == len(messages("Inbox", "Junk"))
    assert sorted(row["message_id"] for row in rows) == sorted(message_ids)
    assert {row["label"] for row in rows} == {"spam", "ham"}


def test_every_sent_message_replies_to_a_received_one():
    received = {message["Message-ID"] for message in messages("Inbox", "Junk")}
    assert {message["In-Reply-To"] for message in messages("Sent")} <= received


@pytest.mark.parametrize("folder", FOLDERS)
def test_messages_are_in_arrival_order_within_the_year(folder):
    stamps = SEPARATOR.findall(mbox(folder))
    arrivals = [datetime.strptime(stamp.decode(), "%a %b %d %H:%M:%S %Y") for stamp in stamps]
    assert arrivals == sorted(arrivals)
    assert {arrival.year for arrival in arrivals} == {2026}
