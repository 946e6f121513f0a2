"""The real `mailtriage watch`, and the real spamc."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile

from benchmarks.bench import MAILTRIAGE, environment


class Watcher:
    def __init__(self, home: Path, *arguments: object) -> None:
        self.socket = home / "spamd.sock"
        self.spamc = ["spamc", "-U", str(self.socket), "-s", "60000000", "--connect-retries", "1"]
        self._log = TemporaryFile()  # noqa: SIM115
        command = [MAILTRIAGE, "watch", *map(str, arguments)]
        self.process = subprocess.Popen(command, stderr=self._log, env=environment(home))

    def __enter__(self) -> "Watcher":
        try:
            self.until(lambda: "Watching" in self.log, timeout=1200)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self._log.close()

    @property
    def log(self) -> str:
        return os.pread(self._log.fileno(), 1 << 20, 0).decode()

    def until(self, condition: Callable[[], object], timeout: float = 30) -> float:
        """Gives the seconds that it took."""
        started = time.perf_counter()
        while not condition():
            if self.process.poll() is not None or time.perf_counter() - started > timeout:
                raise TimeoutError(self.log)
            time.sleep(0.01)
        return time.perf_counter() - started

    def cpu_seconds(self) -> float:
        ticks = Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) // 1024
