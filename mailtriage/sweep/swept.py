"""The mail that a sweep put where it is. Its place says nothing of the person's opinion."""

from mailtriage.core.core import Core
from mailtriage.store.journal import Journal, JournalEntry
from mailtriage.store.locks import exclusive
from mailtriage.sweep.moving import settle
from mailtriage.sweep.scene import Scene


def swept_messages(core: Core) -> dict[str, JournalEntry]:
    """Each message whose latest known move was a sweep's, and that move."""
    journal, setup = Journal(core.storage.store), core.snapshot.setup
    if journal.unsettled():
        # Settling opens further folders, which the caller's core must not take for its own.
        with Core(setup) as other, exclusive(setup.home.sweep_lock):
            settle(Scene(other, lambda read, found: None))
    return journal.last_sweeps()
