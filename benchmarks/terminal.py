"""The real app in a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from benchmarks.bench import MAILTRIAGE, environment

MESSAGE = rb"Date    "  # painted with every message
READING = 0.35  # seconds between keys: a fast reader


class Terminal:
    def __init__(
        self,
        home: Path,
        mailbox: Path | None,
        size: tuple[int, int] = (24, 80),
        *,
        until: bytes = MESSAGE,
        typed_ahead: bytes = b"",
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.fd, child = pty.openpty()
        self._set_size(size)
        os.write(self.fd, typed_ahead)
        # These would stand in for the size of the terminal.
        inherited = {k: v for k, v in environment(home).items() if k not in ("COLUMNS", "LINES")}
        started = time.perf_counter()
        self.process = subprocess.Popen(
            [MAILTRIAGE, mailbox] if mailbox else [MAILTRIAGE],
            stdin=child,
            stdout=child,
            stderr=child,
            env=inherited | dict(variables or {}),
        )
        os.close(child)
        self.first_message = self.wait_for(until) - started

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        os.write(self.fd, b"\x03")
        try:
            self.idle(60)
        except OSError:  # it has closed the terminal
            self.process.wait(60)
        finally:
            self.process.kill()
            os.close(self.fd)

    def resize(self, size: tuple[int, int]) -> None:
        self._set_size(size)
        self.process.send_signal(signal.SIGWINCH)

    def _set_size(self, size: tuple[int, int]) -> None:
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))

    def wait_for(self, pattern: bytes, timeout: float = 120) -> float:
        """When the frame that holds the pattern had been written whole."""
        seen, deadline = b"", time.perf_counter() + timeout
        while not re.search(pattern, seen):
            if not select.select([self.fd], [], [], max(deadline - time.perf_counter(), 0))[0]:
                raise TimeoutError(pattern)
            seen = seen[-200:] + os.read(self.fd, 1 << 16)
        finished = time.perf_counter()
        while select.select([self.fd], [], [], 0.001)[0]:
            os.read(self.fd, 1 << 16)
            finished = time.perf_counter()
        return finished

    def idle(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                os.read(self.fd, 1 << 16)

    def press(self, keys: bytes, until: bytes) -> float:
        """Milliseconds from the keys to the paint."""
        self.idle(READING)
        started = time.perf_counter()
        os.write(self.fd, keys)
        return 1000 * (self.wait_for(until) - started)

    def key_times(self, count: int) -> str:
        """The labels are arbitrary, which is the filter's slowest case."""
        times = [self.press(b"sh"[at % 2 :][:1], MESSAGE) for at in range(count)]
        return (
            f"median {np.median(times):.1f} ms, 99th percentile {np.percentile(times, 99):.1f} ms"
        )

    def cpu_seconds(self) -> float:
        """Of the app and its indexer."""
        task = Path(f"/proc/{self.process.pid}/task/{self.process.pid}")
        pids = [self.process.pid, *(task / "children").read_text().split()]
        ticks = (Path(f"/proc/{pid}/stat").read_text().split()[13:15] for pid in pids)
        return sum(int(tick) for pair in ticks for tick in pair) / os.sysconf("SC_CLK_TCK")

    def private_megabytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0]) // 1024
