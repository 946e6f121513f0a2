"""What every part needs: the corpora, scratch space, and a way to time a command."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

MAILTRIAGE = str(Path(sys.executable).with_name("mailtriage"))


@dataclass(frozen=True)
class Bench:
    corpora: Path
    scratch: Path
    names: tuple[str, ...]

    def listing(self, name: str) -> list[tuple[bool, Path]]:
        """Whether each message is spam, and its file, in arrival order."""
        index = self.corpora / name / "full/index"
        lines = (line.split() for line in index.read_text().splitlines())
        return [(label == "spam", index.parent / file) for label, file in lines]

    def messages(self, name: str, spam: bool | None = None) -> Iterator[bytes]:
        return (file.read_bytes() for kind, file in self.listing(name) if spam in (None, kind))

    def empty(self, name: str) -> Path:
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        (self.scratch / name).mkdir()
        return self.scratch / name

    def once(self, name: str, build: Callable[[Path], object]) -> Path:
        """Input that is built the first time and kept."""
        path = self.scratch / name
        if not path.exists():
            partial = path.with_name(f"{name}.{os.getpid()}")
            build(partial)
            partial.rename(path)
        return path

    def mbox(self, name: str, spam: bool | None = None) -> Path:
        suffix = {None: "", True: "-s", False: "-h"}[spam]
        return self.once(f"{name}{suffix}.mbox", lambda p: write_mbox(p, self.messages(name, spam)))

    def taught_home(self, listing: Sequence[tuple[bool, Path]]) -> Path:
        """A new home that has learned these messages."""
        home, some = self.empty("home"), self.scratch / "some.mbox"
        for flag, wanted in (("--spam", True), ("--ham", False)):
            raws = (file.read_bytes() for spam, file in listing if spam == wanted)
            seconds(home, MAILTRIAGE, "learn", flag, write_mbox(some, raws))
        return home


def write_mbox(path: Path, messages: Iterable[bytes]) -> Path:
    from mailtriage.mail.mbox import pack

    with path.open("wb") as file:
        file.writelines(pack(raw, None) for raw in messages)
    return path


def write_maildir(path: Path, messages: Iterable[bytes]) -> None:
    for part in ("cur", "new", "tmp"):
        (path / part).mkdir(parents=True)
    for number, raw in enumerate(messages):
        (path / "cur" / f"0.M{number}.bench:2,S").write_bytes(raw)


def environment(home: Path) -> dict[str, str]:
    """With compiled modules kept, as after an installation."""
    kept = {name: value for name, value in os.environ.items() if "DONTWRITEBYTECODE" not in name}
    kept.pop("OPENBLAS_NUM_THREADS", None)
    return kept | {"MAILTRIAGE_HOME": str(home), "TERM": "xterm-256color"}


def seconds(home: Path, *command: object, input: bytes = b"") -> float:
    started = time.perf_counter()
    result = subprocess.run(
        [str(word) for word in command],
        input=input,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=environment(home),
        timeout=3600,
    )
    if result.returncode > 2 * (
        Path(str(command[0])).name == "bogofilter" or "classify" in command
    ):
        raise RuntimeError(result.stderr.decode())
    return time.perf_counter() - started


def show(name: str, value: object) -> None:
    print(f"{name:<62} {value}", flush=True)
