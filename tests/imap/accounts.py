"""An account on our own Dovecot, and a relay that watches, counts and cuts what is said to it."""

import json
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress

SETTINGS = """
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
namespace inbox {
  inbox = yes
  mailbox Unwanted {
    special_use = \\Junk
  }
  mailbox Everything {
    special_use = \\All
  }
}
"""


def settings(capabilities=None):
    only = f"imap_capability = IMAP4rev1 SASL-IR LITERAL+ {capabilities}"
    return SETTINGS if capabilities is None else SETTINGS + only


def set_up(home, account, **chosen):
    server = account.server
    table = {"host": "127.0.0.1", "port": server.tls_port, "user": account.user}
    table |= {"ca_file": str(server.certificate), "password_command": "echo test"} | chosen
    lines = [f"{key} = {json.dumps(value)}" for key, value in table.items() if value is not None]
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text("\n".join(["[accounts.home]", *lines, ""]))


def everything(account):
    """Each folder's messages and their flags."""
    found = {}
    for folder in account.folders():
        name = f'"{folder}"'
        if mail := account.mail(name):
            lines = account.imap.fetch("1:*", "(FLAGS)")[1]
            flags = (set(line.partition(b"FLAGS (")[2].rstrip(b")").split()) for line in lines)
            found[folder] = mail, sorted(sorted(some - {b"\\Recent"}) for some in flags)
    return found


class Relay:
    """It ends TLS with the server's certificate, and so sees each command."""

    def __init__(self, server, listener):
        self.port, self._server, self._listener = listener.getsockname()[1], server, listener
        self.commands = []
        self.cut_at = None  # a number of commands, and whether the last still reaches the server
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(server.certificate, server.root / "key.pem")
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError):
            while True:
                plain, _ = self._listener.accept()
                with (
                    suppress(OSError),
                    self._tls.wrap_socket(plain, server_side=True) as near,
                    socket.create_connection(("127.0.0.1", self._server.port)) as far,
                ):
                    self._pass_on(near, far)

    def _pass_on(self, near, far):
        while True:
            source = near if near.pending() else select.select([near, far], [], [])[0][0]
            if not (data := source.recv(1 << 16)):
                return
            if source is near:
                self.commands.append(data)
                if self.cut_at and len(self.commands) >= self.cut_at[0]:
                    if self.cut_at[1]:
                        far.sendall(data)
                        far.recv(1 << 16)
                    return
            (far if source is near else near).sendall(data)


@contextmanager
def relay(server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        try:
            yield Relay(server, listener)
        finally:
            with suppress(OSError):  # closing alone leaves its thread waiting in `accept`
                listener.shutdown(socket.SHUT_RDWR)
