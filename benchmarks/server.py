"""A sweep on a real Dovecot on loopback. Run it on an idle machine."""

import os
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.bench import MAILTRIAGE, Bench, seconds, show, write_mbox
from benchmarks.keys import corpus_for
from benchmarks.scale import varied
from benchmarks.taught import label
from mailtriage.mail.headers import envelope_length
from tests.imap import accounts as typeless_accounts
from tests.sweep import servers as typeless_servers

SIZE, SWEPT, KEYS = 20_000, 2000, 200

accounts: Any = typeless_accounts
servers: Any = typeless_servers


def run(bench: Bench) -> None:
    for capability in ("MOVE", "UIDPLUS"):
        with servers.dovecot(accounts.settings(capability)) as server:
            mail = [*islice(varied(bench), SIZE)]
            home, mbox = bench.empty("home"), write_mbox(bench.scratch / "export.mbox", mail)
            spam = write_mbox(bench.scratch / "some.mbox", mail[:: SIZE // SWEPT])
            seconds(home, MAILTRIAGE, "learn", "--spam", spam)
            _sweep(f"{SIZE:,} messages, with {capability}", server, home, mbox, mail)
    with servers.dovecot(accounts.settings()) as server:
        corpus, home = corpus_for(bench, "spamassassin", "server"), bench.empty("home")
        label(corpus, len(corpus.pool.rows), home, KEYS)
        mail = [raw[envelope_length(raw) :] for raw in bench.messages("spamassassin")]
        _sweep(f"SpamAssassin, after {KEYS} keys", server, home, bench.mbox("spamassassin"), mail)


def _sweep(name: str, server: Any, home: Path, mbox: Path, mail: list[bytes]) -> None:
    account = server.account("Unwanted")
    owner = account.maildir.stat()
    for number, raw in enumerate(mail):
        path = account.maildir / f"cur/1767225600.M{number}.bench:2,"
        path.write_bytes(raw)
        os.chown(path, owner.st_uid, owner.st_gid)
    account.imap.select("INBOX", readonly=True)  # so that the server has seen them
    seconds(home, MAILTRIAGE, "status", mbox)
    with accounts.relay(server) as line:
        accounts.set_up(home, account, port=line.port)
        for option in ("--yes", "--undo"):
            line.commands = []
            taken = seconds(home, MAILTRIAGE, "sweep", mbox, "--account", "home", option)
            in_junk = int(account.imap.select("Unwanted", readonly=True)[1][0])
            result = f"{taken:.1f} s, {len(line.commands)} round trips; {in_junk:,} in Junk"
            show(f"{name}: sweep {option}", result)
