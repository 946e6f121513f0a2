"""What is needed to open a core, in any thread."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mailtriage.learn.verdict import Caution
from mailtriage.mail.roles import Role
from mailtriage.mail.sources import NO_SOURCES, Sources, discover
from mailtriage.store.home import Home


@dataclass(frozen=True)
class Setup:
    home: Home
    sources: Sources = NO_SOURCES
    roles: Mapping[str, Role] = field(default_factory=dict)  # the person's overrides
    durable: bool = True  # whether a label must reach the disk before it counts
    workers: bool = True  # whether reading mail may start processes
    caution: Caution = Caution.NORMAL

    def rediscovered(self) -> "Setup":
        """With the folders that are under its paths now."""
        sources = self.sources
        can_tell = sources.stamps and not sources.looked_at
        if not sources.paths or (can_tell and not sources.may_have_new_folders()):
            return self
        return replace(self, sources=discover(sources.paths, require_mail=False))
