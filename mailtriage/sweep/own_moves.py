"""The mail whose place says nothing of the person's opinion, because a sweep put it there."""

from mailtriage.session.workspace import Workspace
from mailtriage.store.journal import Journal, JournalEntry
from mailtriage.store.locks import exclusive
from mailtriage.sweep.moving import settle
from mailtriage.sweep.scene import Scene


def swept_messages(workspace: Workspace) -> dict[str, JournalEntry]:
    """Each message whose latest known move was a sweep's, and that move."""
    journal = Journal(workspace.store)
    if not all(entry.message for entry in journal.entries()):
        with Workspace(workspace.setup) as other, exclusive(workspace.setup.home.sweep_lock):
            settle(Scene(other, lambda read, found: None))
    latest = {entry.message: entry for entry in journal.entries()}
    return {id: entry for id, entry in latest.items() if entry.sweep}
