"""The stored copies of large messages: a file each, so that no backup repeats them.

A thread of their own writes and removes them, in the order asked, so that no key waits for it.
"""

import zlib
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from mailtriage.store.home import Home, write_atomically
from mailtriage.store.packing import pack

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

LARGE = 256 * 1024  # bytes; a smaller message is packed in 5 ms
START = 64 * 1024  # of a large one, kept with its label in case the file is never written


def write_copy(home: Home, id: str, raw: bytes) -> None:
    home.copies.mkdir(mode=0o700, exist_ok=True)
    write_atomically(home.copies / id, pack(raw), durable=True)


class LargeCopies:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._waiting: dict[str, bytes] = {}
        self._writer: ThreadPoolExecutor | None = None

    def has(self, id: str) -> bool:
        return id in self._waiting or (self._home.copies / id).exists()

    def read(self, id: str) -> bytes | None:
        if raw := self._waiting.get(id):
            return raw
        try:
            return zlib.decompress((self._home.copies / id).read_bytes())
        except (OSError, zlib.error):
            return None

    def keep(self, id: str, raw: bytes) -> None:
        self._waiting[id] = raw
        self._thread().submit(self._write, id, raw)

    def remove(self, id: str) -> None:
        if self.has(id):
            self._thread().submit((self._home.copies / id).unlink, missing_ok=True)

    def remove_all_but(self, ids: Collection[str]) -> None:
        self.wait()
        for file in self._home.copies.glob("*"):
            if file.name not in ids:
                file.unlink(missing_ok=True)

    def wait(self) -> None:
        if self._writer:
            self._writer.shutdown()
            self._writer = None

    def _write(self, id: str, raw: bytes) -> None:
        # If the disk is full, a later command copies it from the mailbox.
        with suppress(OSError):
            if not (self._home.copies / id).exists():
                write_copy(self._home, id, raw)
        self._waiting.pop(id, None)

    def _thread(self) -> "ThreadPoolExecutor":
        from concurrent.futures import ThreadPoolExecutor  # `classify` has no use for it

        self._writer = self._writer or ThreadPoolExecutor(1)
        return self._writer
