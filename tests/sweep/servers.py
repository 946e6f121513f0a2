"""A Dovecot of our own on loopback, and the real sync tools set up against it."""

import grp
import imaplib
import os
import pwd
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import program, run

DOVECOT = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
{tls}
{extra}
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
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""
CERTIFICATE = """req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
    -subj /CN=test -addext subjectAltName=IP:127.0.0.1"""
TLS_2_3 = "ssl_cert = <{root}/cert.pem\nssl_key = <{root}/key.pem"
TLS_2_4 = "ssl_server_cert_file = {root}/cert.pem\nssl_server_key_file = {root}/key.pem"
STORAGE_2_3 = """mail_location = maildir:{root}/mail/%u/Maildir
passdb {{
  driver = static
  args = password=test
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/mail/%u
}}"""
STORAGE_2_4 = """mail_driver = maildir
mail_home = {root}/mail/%{{user}}
mail_path = ~/Maildir
mail_uid = {user}
mail_gid = {group}
passdb static {{
  password = test
}}"""
MBSYNC = """IMAPStore far
Host 127.0.0.1
Port {port}
User {user}
Pass test
SSLType None
AuthMechs LOGIN

MaildirStore near
{layout}
{store}

Channel all
Far :far:
Near :near:
Patterns {patterns}
Create {create}
Expunge Both
SyncState {state}
{channel}
"""
LAYOUTS = {
    "Verbatim": "Path {local}/\nInbox {local}/INBOX\nSubFolders Verbatim",
    "Inbox at the top": "Path {local}/\nInbox {local}\nSubFolders Verbatim",
    "Legacy": "Path {local}/\nInbox {local}/INBOX\nSubFolders Legacy",
    "Maildir++": "Inbox {local}\nSubFolders Maildir++",
}
OFFLINEIMAP = """[general]
accounts = all

[Account all]
localrepository = near
remoterepository = far

[Repository near]
type = Maildir
localfolders = {local}

[Repository far]
type = IMAP
remotehost = 127.0.0.1
remoteport = {port}
remoteuser = {user}
remotepass = test
ssl = no
starttls = no
{extra}
"""


class Server:
    def __init__(self, root, port, tls_port):
        self.root, self.port, self.tls_port, self._users = root, port, tls_port, count()
        self.certificate = root / "cert.pem"

    def account(self, *folders):
        return Account(self, f"user{next(self._users)}", folders)


class Account:
    """A new user's mail, as their mail client sees it."""

    def __init__(self, server, user, folders):
        self.server, self.port, self.user = server, server.port, user
        self.maildir = server.root / "mail" / user / "Maildir"
        self.imap = imaplib.IMAP4("127.0.0.1", server.port, timeout=30)
        self.imap.login(user, "test")
        for folder in folders:
            self.imap.create(folder)

    def deliver(self, folder, mail, flags=None):
        for raw in mail:
            assert self.imap.append(folder, flags, None, raw)[0] == "OK"

    def folders(self, command="list"):
        lines = getattr(self.imap, command)()[1]
        names = (line.decode() for line in lines if line and b"\\Noselect" not in line)
        return sorted(name.partition('"." ')[2].strip('"') for name in names)

    def mail(self, folder):
        """Its messages, without the header that mbsync adds to whatever it uploads."""
        if self.imap.select(folder, readonly=True)[1] == [b"0"]:
            return []
        parts = self.imap.fetch("1:*", "(BODY.PEEK[])")[1]
        mail = (part[1].replace(b"\r\n", b"\n") for part in parts if isinstance(part, tuple))
        return sorted(re.sub(rb"(?m)^X-TUID: .*\n", b"", raw, count=1) for raw in mail)

    def command(self, folder, raw, *command):
        """Run a UID command, such as MOVE, on one message."""
        self.imap.select(folder)
        message_id = re.search(rb"\nMessage-ID: (\S+)", raw)[1].decode()
        (uid,) = self.imap.uid("SEARCH", "HEADER", "Message-ID", f'"{message_id}"')[1][0].split()
        result, answer = self.imap.uid(command[0], uid, *command[1:])
        assert result == "OK"
        return answer


def mbsync(account, local, config, layout="Verbatim", **chosen):
    """Write the settings, and give the function that syncs."""
    settings = {"patterns": "*", "create": "Both", "state": "*", "store": "", "channel": ""}
    settings |= {"layout": LAYOUTS[layout].format(local=local)} | chosen
    local.mkdir(parents=True, exist_ok=True)
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(MBSYNC.format(port=account.port, user=account.user, **settings))

    def sync(expect=0):
        said = run("mbsync", "-c", config, "-a", expect=expect, timeout=60).stderr
        assert expect or b"error" not in said.lower(), said

    return sync


def offlineimap(account, local, extra=""):
    """Its own state goes under $HOME."""
    config = Path.home() / ".offlineimaprc"
    names = {"port": account.port, "user": account.user, "local": local, "extra": extra}
    config.write_text(OFFLINEIMAP.format(**names))
    return lambda: run("offlineimap", "-c", config, "-o", "-u", "quiet", timeout=60)


@contextmanager
def dovecot(extra=""):
    version = run("dovecot", "--version").stdout.decode()
    is_root = os.getuid() == 0
    owner = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.getuid())
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        port, tls_port = a.getsockname()[1], b.getsockname()[1]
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
            tls_port=tls_port,
            tls=(TLS_2_3 if is_old else TLS_2_4).format(root=root),
            extra=extra,
            **names,
        )
        (root / "conf").write_text(config)
        files = "-keyout", root / "key.pem", "-out", root / "cert.pem"
        run("openssl", *CERTIFICATE.split(), *files)
        with subprocess.Popen([program("dovecot"), "-F", "-c", root / "conf"]) as server:
            try:
                _wait_for(server, port)
                yield Server(root, port, tls_port)
            finally:
                server.terminate()


def _wait_for(server, port):
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            assert server.poll() is None, "Dovecot did not start"
            time.sleep(0.05)
