"""Reaching a server over verified TLS, and logging in. Each failure is one line with no secret."""

import imaplib
import re
import socket
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import CapabilityError, LoginError

from mailtriage.errors import TriageError
from mailtriage.imap.providers import provider_at
from mailtriage.store.mail_servers import MailServer
from mailtriage.typed_path import typed_path

TO_CONNECT, TO_ANSWER, FOR_COMMAND = 15, 120, 120  # seconds

_ASKS_FOR_APP_PASSWORD = re.compile(r"app(?:lication)?[- ](?:specific )?password", re.IGNORECASE)
_LOST = "The connection to {} was lost. No mail is lost: do it again to finish."
_HAS_ENDED = re.compile(r"socket error|EOF|BYE")


@dataclass(frozen=True)
class Login:
    server: MailServer
    secret: str = field(repr=False)


def login_by_command(server: MailServer, *, may_use_terminal: bool) -> Login:
    """The secret is the first line that the command prints. None of its output is shown."""
    setting = "token_command" if server.token_command else "password_command"
    try:
        result = subprocess.run(
            server.command,
            shell=True,
            stdin=None if may_use_terminal else subprocess.DEVNULL,
            capture_output=True,
            timeout=FOR_COMMAND,
            start_new_session=not may_use_terminal,
        )
    except subprocess.TimeoutExpired:
        raise TriageError(f"`{setting}` gave no answer in {FOR_COMMAND} seconds.") from None
    secret = b"".join(result.stdout.splitlines()[:1]).decode(errors="replace")
    if result.returncode or not secret:
        fault = f"exited with {result.returncode}" if result.returncode else "printed nothing"
        raise TriageError(f"`{setting}` of {server.name} {fault}. Try it in your shell.")
    return Login(server, secret)


@contextmanager
def connected(login: Login) -> Iterator[IMAPClient]:
    """The server can move mail without deleting any."""
    server = login.server
    client = _connect(server)
    try:
        _log_in(client, login)
        if not client.has_capability("MOVE") and not client.has_capability("UIDPLUS"):
            raise TriageError(
                f"{server.host} has neither MOVE nor UIDPLUS, so a move there could erase other "
                "mail that is marked as deleted. Move the spam in your mail program."
            )
        yield client
        with suppress(imaplib.IMAP4.error, OSError):  # the work is done
            client.logout()  # never CLOSE, which expunges
    except (imaplib.IMAP4.abort, ConnectionError, TimeoutError, ssl.SSLError) as error:
        if isinstance(error, imaplib.IMAP4.readonly):
            raise TriageError(f"{server.host} does not let you change that folder.") from None
        raise TriageError(_LOST.format(server.host)) from None
    except imaplib.IMAP4.error as error:
        said = str(error).replace(login.secret, "...")[:200]
        raise TriageError(f"{server.host} refused: {said}") from None
    finally:
        with suppress(OSError):
            client.shutdown()


def _connect(server: MailServer) -> IMAPClient:
    where, context = f"{server.host}, port {server.port}", _context(server)
    timeout = SocketTimeout(TO_CONNECT, TO_ANSWER)
    try:
        client = IMAPClient(
            server.host, server.port, ssl=not server.starttls, ssl_context=context, timeout=timeout
        )
        if server.starttls:
            client.starttls(context)
        return client
    except ssl.SSLCertVerificationError as error:
        problem = (
            f"The certificate of {server.host} is not trusted: {error.verify_message.rstrip('.')}. "
            "No password was sent. If the server is your own, set it up in config.toml, "
            "with its certificate as `ca_file`."
        )
    except CapabilityError:
        problem = f"{where}, offers no STARTTLS, and no password is sent without TLS."
    except ssl.SSLError:
        problem = f"No TLS could be set up with {where}. Check `port` and `starttls`."
    except (socket.gaierror, UnicodeError):
        problem = f"Cannot find the server {server.host}. Check its name, and your network."
    except OSError as error:
        problem = f"Cannot reach {where}: {error.strerror or 'it does not answer'}."
    except imaplib.IMAP4.error as error:
        if _HAS_ENDED.search(str(error)):
            raise TriageError(_LOST.format(server.host)) from None
        problem = f"{where}, does not answer as an IMAP server. Check `port` and `starttls`."
    raise TriageError(problem)


def _context(server: MailServer) -> ssl.SSLContext:
    file = typed_path(server.ca_file) if server.ca_file else None
    try:
        return ssl.create_default_context(cafile=file)
    except OSError:
        raise TriageError(
            f"`ca_file` must be a certificate in PEM form, and {file} is not."
        ) from None


def _log_in(client: IMAPClient, login: Login) -> None:
    server, secret = login.server, login.secret
    try:
        if server.token_command:
            client.oauth2_login(server.user, secret)
        elif (text := server.user + secret).isascii() and text.isprintable():
            client.login(server.user, secret)
        else:
            client.plain_login(server.user, secret)
    except LoginError as error:
        if _HAS_ENDED.search(str(error)):
            raise ConnectionError from None
        raise TriageError(_why_refused(server, str(error))) from None


def _why_refused(server: MailServer, said: str) -> str:
    if server.token_command:
        return f"{server.host} refused the token for {server.user}. It may have expired."
    refused = f"{server.host} refused the password for {server.user}."
    if provider := provider_at(server.host):
        return f"{refused} {provider.advice}"
    if _ASKS_FOR_APP_PASSWORD.search(said):
        return f"{refused} It needs an app password. Make one in your account's security settings."
    return f"{refused} Check both. Some providers need an app password."
