"""The mail whose place says nothing of the person's opinion, because a sweep put it there."""

from mailtriage.mail.roles import Role
from mailtriage.session.workspace import Workspace
from mailtriage.store.journal import Journal
from mailtriage.store.locks import exclusive
from mailtriage.sweep.moving import settle
from mailtriage.sweep.scene import Scene


def swept_messages(workspace: Workspace) -> set[str]:
    """Those that the open folders hold on the side where a sweep left them."""
    journal = Journal(workspace.store)
    if not all(entry.message for entry in journal.entries()):
        with Workspace(workspace.setup) as other, exclusive(workspace.setup.home.sweep_lock):
            settle(Scene(other, lambda read, found: None))
    latest = {entry.message: entry for entry in journal.entries() if entry.message}
    folders = workspace.folders()
    return {
        id
        for id, row in workspace.index.rows_of(latest).items()
        for place in (workspace.places(row) if latest[id].sweep else [])
        if folders[place.folder].path == latest[id].target
        or (workspace.role_at(place) is Role.JUNK) == latest[id].junked
    }
