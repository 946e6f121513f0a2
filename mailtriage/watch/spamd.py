"""Answering spamc, on a socket that only its owner can reach."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mailtriage.core.one_message import Classification
from mailtriage.errors import TriageError, explain
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.message import Message
from mailtriage.mail.stamp import head_of, stamped
from mailtriage.store.entries import Label
from mailtriage.watch.deliveries import Deliveries
from mailtriage.watch.protocol import (
    PATIENCE,
    WITHOUT_MESSAGE,
    Code,
    RefusedError,
    Request,
    answer,
    read_request,
    refusal,
)

LONGEST_PATH = 103  # bytes of a socket's name, on macOS; Linux allows four more
THRESHOLD = 5.0  # points, as SpamAssassin's users expect
MOST_AT_ONCE = 200  # requests; further ones wait their turn
SPARE_THREADS = 2  # left waiting for a request, as to start one takes a tenth of its time

Log = Callable[[str], None]


@contextmanager
def serving(path: Path, deliveries: Deliveries, log: Log) -> Iterator[None]:
    """The caller must be the only watcher of this home."""
    if len(os.fsencode(path)) > LONGEST_PATH:
        raise TriageError(f"{path} is too long a name for a socket. Set a shorter MAILTRIAGE_HOME.")
    path.unlink(missing_ok=True)  # left by a kill
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(os.fsencode(path))
        try:
            path.chmod(0o600)
            listener.listen(socket.SOMAXCONN)
            server = _Server(listener, deliveries, log)
            yield
        finally:
            path.unlink(missing_ok=True)
        server.finish()


class _Server:
    """A thread for each request, so that one that stalls holds up no other."""

    def __init__(self, listener: socket.socket, deliveries: Deliveries, log: Log) -> None:
        self._listener, self._deliveries, self._log = listener, deliveries, log
        self._counts = threading.Condition()
        self._idle = self._busy = 0
        self._add_thread()

    def finish(self) -> None:
        """Give the requests under way a moment."""
        with self._counts:
            self._counts.wait_for(lambda: not self._busy, timeout=1)

    def _add_thread(self) -> None:
        self._idle += 1
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while self._listener.fileno() >= 0:
            try:
                connection, _ = self._listener.accept()
            except OSError:  # such as too many open files
                time.sleep(0.1)
                continue
            with self._counts:
                self._idle, self._busy = self._idle - 1, self._busy + 1
                if not self._idle and self._busy < MOST_AT_ONCE:
                    self._add_thread()
            with connection, suppress(OSError):  # the client has gone
                reply = self._reply(connection)
                connection.settimeout(PATIENCE)
                connection.sendall(reply)
                del reply
            with self._counts:
                self._busy -= 1
                self._counts.notify_all()
                if self._idle >= SPARE_THREADS:
                    return
                self._idle += 1

    def _reply(self, connection: socket.socket) -> bytes:
        try:
            return _carry_out(read_request(connection), self._deliveries)
        except RefusedError as error:
            self._log(f"Refused a request, as {error}.")
            return refusal(error.code)
        except Exception as error:
            self._log(explain(error))
            return refusal(Code.EX_TEMPFAIL)


def _carry_out(request: Request, deliveries: Deliveries) -> bytes:
    command, message = request.command, Message(request.raw)
    if command in WITHOUT_MESSAGE:
        return b"SPAMD/1.5 0 PONG\r\n" if command == "PING" else b""
    if command == "TELL":
        return _tell(request, message, deliveries)
    if command not in ("CHECK", "PROCESS", "HEADERS", "SYMBOLS", "REPORT", "REPORT_IFSPAM"):
        raise RefusedError(Code.EX_PROTOCOL, "its command is unknown")
    result = deliveries.classify(message)
    is_spam, body = result.verdict is Verdict.SPAM, None
    if command in ("PROCESS", "HEADERS"):
        body = stamped(request.raw, result.header_value)
        body = head_of(body) if command == "HEADERS" else body
    elif command == "SYMBOLS":
        body = f"MAILTRIAGE_{result.verdict.upper()}".encode()
    elif command != "CHECK":
        body = f"{result.header_value}\n".encode() if is_spam or command == "REPORT" else b""
    return answer(f"Spam: {is_spam} ; {_points(result):.1f} / {THRESHOLD}", body=body)


def _tell(request: Request, message: Message, deliveries: Deliveries) -> bytes:
    """There is nowhere remote to report to."""
    to_set, to_remove = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
    label = request.headers.get("message-class", "")
    if not request.raw.strip() or (to_set and (to_remove or label not in list(Label))):
        raise RefusedError(Code.EX_DATAERR, "it gives no message and class to learn")
    if to_remove:
        deliveries.forget(message)
        return answer("DidRemove: local")
    is_new = to_set and deliveries.learn(message, Label(label))
    return answer("DidSet: local") if is_new else answer()


def _points(result: Classification) -> float:
    """Spam gets the threshold or more, ham none or fewer, and unsure mail what lies between."""
    score = 0.5 if result.score is None else result.score
    if result.verdict is Verdict.UNSURE:
        return 0.1 + (THRESHOLD - 0.2) * score
    return THRESHOLD * (score + 1 if result.verdict is Verdict.SPAM else score - 1)
