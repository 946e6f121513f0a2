"""Every path that mailtriage writes, and the way it writes them."""

import os
from dataclasses import dataclass
from pathlib import Path

from mailtriage.typed_path import typed_path


@dataclass(frozen=True)
class Home:
    root: Path
    is_temporary: bool = False  # then no process may outlive the command

    @classmethod
    def default(cls) -> "Home":
        if chosen := os.environ.get("MAILTRIAGE_HOME"):
            return cls(typed_path(chosen).absolute())
        from platformdirs import user_data_path

        return cls(user_data_path("mailtriage", appauthor=False))

    @property
    def labels(self) -> Path:
        return self.root / "labels.sqlite3"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def backup_files(self) -> tuple[Path, Path]:
        return self.backups / "labels-latest.sqlite3", self.backups / "labels-previous.sqlite3"

    @property
    def before_upgrade(self) -> Path:
        """The label store and the journals as they were before an upgrade."""
        return self.backups / "before-upgrade"

    @property
    def newest_backup(self) -> Path | None:
        places = (*self.backup_files, self.before_upgrade / self.labels.name)
        return next(filter(Path.exists, places), None)

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def memory(self) -> Path:
        return self.root / "memory.json"

    @property
    def lesson(self) -> Path:
        return self.root / "lesson.bin"

    @property
    def copies(self) -> Path:
        return self.root / "copies"

    @property
    def sweep_lock(self) -> Path:
        return self.root / "sweep.lock"

    @property
    def fit_lock(self) -> Path:
        return self.root / "fit.lock"

    @property
    def watch_lock(self) -> Path:
        return self.root / "watch.lock"

    @property
    def socket(self) -> Path:
        return self.root / "spamd.sock"

    @property
    def index_lock(self) -> Path:
        return self.cache / "indexing.lock"

    @property
    def watched(self) -> Path:
        return self.cache / "watched.json"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def index(self) -> Path:
        return self.cache / "index.sqlite3"

    @property
    def filter(self) -> Path:
        return self.cache / "filter.bin"

    @property
    def search(self) -> Path:
        return self.cache / "search"

    @property
    def unpacked(self) -> Path:
        return self.cache / "unpacked"

    @property
    def has_labels(self) -> bool:
        """Or has had them: a store that is lost must not pass for a new one."""
        return self.labels.exists() or self.newest_backup is not None

    def create(self) -> None:
        for folder in (self.root, self.cache):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def prepare_for_labels(self) -> None:
        """A fresh start must not go on from the lesson of labels that were moved away."""
        self.create()
        if not self.labels.exists():
            self.lesson.unlink(missing_ok=True)

    def drop_cache(self) -> None:
        import shutil

        shutil.rmtree(self.cache, ignore_errors=True)


def write_atomically(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Readers see the old file or the new one, never a part."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with partial.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
