"""Our output in the hands of the programs that it is meant for."""

import grp
import imaplib
import os
import pwd
import re
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.actions.mail import held, labelled, like
from tests.support import COMMAND, message, write_maildir

DELIVERY_PAGE = Path(__file__).parents[2] / "docs/delivery.md"


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


def run(name, *arguments, input=b"", expect=0, **options):
    result = subprocess.run(
        [program(name), *map(str, arguments)], input=input, capture_output=True, **options
    )
    assert result.returncode == expect, result.stderr.decode()
    return result


def recipe(agent, cli, folder):
    """The documented recipe, in a file that points it at this test's home and Maildir."""
    text = re.search(rf"## {agent}\n.*?```\n(.*?)```", DELIVERY_PAGE.read_text(), re.DOTALL)[1]
    command = shlex.join(["env", f"MAILTRIAGE_HOME={cli.home}", *COMMAND])
    text = text.replace("$HOME/.local/bin/mailtriage", command).replace("$HOME", str(folder))
    path = folder / "recipe"
    path.write_text(text)
    path.chmod(0o600)
    return path


@pytest.mark.parametrize("agent", ["procmail", "maildrop"])
def test_the_documented_recipe_files_spam_and_survives_a_damaged_home(taught, tmp_path, agent):
    inbox = write_maildir(tmp_path / "Maildir", [])
    junk = write_maildir(inbox / ".Junk", [])
    arguments = ["-m"] * (agent == "procmail") + [recipe(agent, taught, tmp_path)]
    for kind, folder in (("spam", junk), ("ham", inbox)):
        run(agent, *arguments, input=like(kind))
        (delivered,) = held(folder)
        assert delivered.startswith(b"X-Mailtriage: %s;" % kind.encode())
        assert like(kind) in delivered
    (taught.home / "labels.sqlite3").write_bytes(b"rubbish" * 2000)
    run(agent, *arguments, input=like("spam", 1))
    assert any(like("spam", 1) in raw for raw in held(inbox))


@pytest.mark.parametrize(("format", "suffix"), [("maildir", ""), ("mbox", ".mbox")])
def test_bogofilter_trains_on_an_export(taught, tmp_path, format, suffix):
    taught("export", "--format", format, "--output", tmp_path / "out")
    words = ["-C", "-d", tmp_path / "words"]
    for kind, option in (("spam", "-s"), ("ham", "-n")):
        said = run("bogofilter", *words, option, "-vMB", tmp_path / f"out/{kind}{suffix}")
        assert b" %d messages" % len(labelled(kind)) in said.stdout + said.stderr
    run("bogofilter", *words, input=like("spam"), expect=0)
    run("bogofilter", *words, input=like("ham"), expect=1)


def test_notmuch_applies_an_export(cli, tmp_path):
    ids = [b'<"a"@x>', b"<a%20b@x>", b"<a b@x>", b"<a(b)*@x>", b"bare@x", b"(note) <c@x> more"]
    spam = [message(f"S{n}").replace(b"<S%d@example.com>" % n, id) for n, id in enumerate(ids)]
    spam.append(re.sub(rb"Message-ID.*\n", b"", message("None")))
    root = tmp_path / "mail"
    cli(
        *("learn", "--spam", write_maildir(root / "a", spam)),
        *("--ham", write_maildir(root / "b", [message("Good")])),
    )
    (tmp_path / "config").write_text(f"[database]\npath={root}\n[new]\ntags=inbox;mine\n")
    config = f"--config={tmp_path / 'config'}"
    run("notmuch", config, "new")
    tags = cli("export", "--format", "notmuch", "--output", "-").stdout
    assert not run("notmuch", config, "tag", "--batch", input=tags).stderr
    queries = b"tag:spam\ntag:ham\ntag:inbox\ntag:mine\n"
    counts = run("notmuch", config, "count", "--batch", input=queries).stdout
    assert list(map(int, counts.split())) == [len(spam), 1, 1, len(spam) + 1]


DOVECOT = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl = no
default_login_user = {login}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
{storage}
service anvil {{
  chroot =
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
}}
"""
STORAGE_2_3 = """mail_location = maildir:{root}/mail/Maildir
passdb {{
  driver = static
  args = password=test
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/mail
}}"""
STORAGE_2_4 = """mail_driver = maildir
mail_home = {root}/mail
mail_path = {root}/mail/Maildir
mail_uid = {user}
mail_gid = {group}
passdb static {{
  password = test
}}"""
MBSYNC = """IMAPStore far
Host 127.0.0.1
Port {port}
User bo
Pass test
SSLType None
AuthMechs LOGIN

MaildirStore near
Path {local}/
Inbox {local}/INBOX
SubFolders Verbatim

Channel all
Far :far:
Near :near:
Patterns *
Create Both
Expunge Both
SyncState *
"""


@pytest.fixture
def imap():
    """A connection to a Dovecot of our own, on a free loopback port."""
    program("mbsync")
    version = run("dovecot", "--version").stdout.decode()
    is_root = os.getuid() == 0
    owner = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.getuid())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Not under tmp_path: its sockets need short paths, and its own users must get in.
    with TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        (root / "mail").mkdir()
        os.chown(root / "mail", owner.pw_uid, owner.pw_gid)
        names = {"root": root, "user": owner.pw_name, "group": grp.getgrgid(owner.pw_gid).gr_name}
        is_old = version.startswith("2.3")
        config = "dovecot_config_version = 2.4.0\ndovecot_storage_version = 2.4.0" * (not is_old)
        config += DOVECOT.format(
            storage=(STORAGE_2_3 if is_old else STORAGE_2_4).format(**names),
            login="dovenull" if is_root else owner.pw_name,
            port=port,
            **names,
        )
        (root / "conf").write_text(config)
        with subprocess.Popen([program("dovecot"), "-F", "-c", root / "conf"]) as server:
            try:
                with connected(server, port) as connection:
                    connection.login("bo", "test")
                    yield connection
            finally:
                server.terminate()


def connected(server, port):
    while True:
        try:
            return imaplib.IMAP4("127.0.0.1", port, timeout=30)
        except ConnectionRefusedError:
            assert server.poll() is None, "Dovecot did not start"
            time.sleep(0.05)


def test_a_synced_mailbox_is_swept_and_unswept_with_nothing_lost_or_doubled(taught, imap, tmp_path):
    spam, ham = labelled("spam")[:7], labelled("ham")[:6]
    imap.create("Junk")
    for folder, mail in (("INBOX", [*ham, *spam[1:]]), ("Junk", spam[:1])):
        for number, raw in enumerate(mail):
            imap.append(folder, r"(\Seen)" if number % 2 else None, None, raw)
    local = tmp_path / "local"
    local.mkdir()
    (tmp_path / "mbsyncrc").write_text(MBSYNC.format(port=imap.port, local=local))

    def plain(mail):
        return sorted(re.sub(rb"X-TUID: .*\n", b"", raw.replace(b"\r\n", b"\n")) for raw in mail)

    def sync_and_expect(**folders):
        said = run("mbsync", "-c", tmp_path / "mbsyncrc", "-a").stderr
        assert b"error" not in said.lower()
        for name, mail in folders.items():
            imap.select(name, readonly=True)
            parts = imap.fetch("1:*", "(BODY.PEEK[])")[1]
            assert plain(part[1] for part in parts if isinstance(part, tuple)) == plain(mail)
            assert plain(held(local / name)) == plain(mail)

    sync_and_expect(INBOX=[*ham, *spam[1:]], Junk=spam[:1])
    taught("sweep", local, "--yes")
    sync_and_expect(INBOX=ham, Junk=spam)
    taught("sweep", "--undo")
    sync_and_expect(INBOX=[*ham, *spam[1:]], Junk=spam[:1])
