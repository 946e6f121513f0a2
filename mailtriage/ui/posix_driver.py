"""Textual's driver for Linux and macOS, made to tell which keys came together."""

import codecs
import os
import select
import signal
from contextlib import suppress

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from mailtriage.ui.keys_read import KeysRead

POLL = 0.05  # seconds; a lone escape and the order to stop are noticed this often
TERMINATED = 128 + signal.SIGTERM


class PosixDriver(LinuxDriver):
    """While it has the terminal, SIGTERM ends the app as quitting does."""

    def start_application_mode(self) -> None:
        if self._is_started():
            return  # SIGCONT also follows SIGSTOP, which gave no chance to leave this mode
        super().start_application_mode()  # type: ignore[no-untyped-call]
        # A job in the background has not started, and must stay easy to kill.
        if self._is_started() and signal.getsignal(signal.SIGTERM) != self._terminate:
            self._on_sigterm = signal.signal(signal.SIGTERM, self._terminate)

    def close(self) -> None:
        super().close()
        signal.signal(signal.SIGTERM, self._on_sigterm)

    def run_input_thread(self) -> None:
        parser = XTermParser()
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while not self.exit_event.is_set():
            ready, _, _ = select.select([self.fileno], [], [], POLL)
            read = KeysRead()
            text = decoder.decode(self._read()) if ready else ""
            for message in parser.feed(text) if text else parser.tick():
                if isinstance(message, events.Key):
                    read.keys.append(message)
                else:
                    self.process_message(message)
            if read.keys:
                self.process_message(read)

    def _is_started(self) -> bool:
        return self._key_thread is not None and self._key_thread.is_alive()

    def _read(self) -> bytes:
        try:
            data = os.read(self.fileno, 1 << 16)
        except OSError:
            data = b""
        if not data:  # the terminal has gone
            self.exit_event.set()
            os.kill(os.getpid(), signal.SIGHUP)
        return data

    def _sigtstp_application(self, *_: object) -> None:
        """Give the terminal back, and only then stop: the shell takes it over at once."""
        if self._is_started():
            self.suspend_application_mode()
            self._must_signal_resume = True
        handler = signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        with suppress(OSError):  # no shell controls this terminal
            if os.tcgetpgrp(self.fileno) == os.getpgrp():
                # The whole job, or the shell would go on waiting for a wrapper such as `uv run`.
                os.killpg(os.getpgrp(), signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        os.kill(os.getpid(), signal.SIGSTOP)

    def _terminate(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._app.exit, None, TERMINATED)
