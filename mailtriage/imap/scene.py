"""Where on the server each message lies just now."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from imapclient import IMAPClient

from mailtriage.core.core import Core
from mailtriage.imap.finding import Candidate, Content, Finder
from mailtriage.imap.folders import ServerAccount
from mailtriage.mail.roles import Role
from mailtriage.store.journal import Journal
from mailtriage.store.mail_servers import MailServer
from mailtriage.sweep.places import Placed

GMAILS_SHARE = 1000 * 1024 * 1024  # bytes a run; Gmail locks IMAP past 2,500 MB a day


class Sought(NamedTuple):
    id: str
    clue: str
    outline: str = ""  # if the local copy lacks its attachments, and so has another id

    def matches(self, content: Content | None) -> bool:
        if not content:
            return False
        return content.id == self.id or (bool(self.outline) and content.outline == self.outline)


@dataclass(frozen=True)
class ServerCopy(Placed[ServerAccount]):
    sought: Sought
    candidate: Candidate
    content: Content | None  # None if it was not read, as it is not going to move


class ServerScene:
    def __init__(self, core: Core, client: IMAPClient, server: MailServer, finder: Finder) -> None:
        self.core, self.client, self.finder = core, client, finder
        self.journal = Journal(core.storage.store)
        self.account = ServerAccount(client, server, core.snapshot.setup.roles)
        self.put_off = 0  # messages that were not checked, for Gmail's limit

    def find(
        self,
        mail: Collection[Sought],
        folders: Collection[Path],
        needs_proof: Callable[[Sought, list[Candidate]], bool],
    ) -> dict[str, list[ServerCopy]]:
        """By id, with the copies that are marked as deleted.

        Where a message's candidates need no proof, they are all taken for its copies.
        """
        there = [folder for folder in self.account.folders if folder in folders]
        found = self.finder.candidates(self.client, there, {sought.clue for sought in mail})
        proving = {
            s: found[s.clue] for s in mail if found.get(s.clue) and needs_proof(s, found[s.clue])
        }
        affordable = self._affordable(proving)
        outlines = any(sought.outline for sought in mail)
        self.finder.read(self.client, chain(*affordable), outlines=outlines)
        copies: dict[str, list[ServerCopy]] = {}
        for sought in mail:
            for candidate in found.get(sought.clue, ()):
                content = self.finder.content_of(candidate)
                is_taken_on_trust = not content and sought not in proving
                if sought.matches(content) or is_taken_on_trust:
                    copies.setdefault(sought.id, []).append(self._copy(sought, candidate, content))
        return copies

    @property
    def real_folders(self) -> set[Path]:
        """Those in which received mail can lie."""
        roles = Role.MAIL, Role.JUNK, Role.TRASH
        return {f.path for f in self.account.folders.values() if f.role in roles and not f.is_view}

    def _copy(self, sought: Sought, candidate: Candidate, content: Content | None) -> ServerCopy:
        folder = self.account.folders[candidate.folder]
        return ServerCopy(
            folder.path, self.account, folder.role, folder.is_view, sought, candidate, content
        )

    def _affordable(self, proving: Mapping[Sought, list[Candidate]]) -> list[list[Candidate]]:
        left, chosen = GMAILS_SHARE - self.finder.downloaded, []
        for candidates in proving.values():
            cost = sum(c.size for c in candidates if not self.finder.content_of(c))
            if self.account.is_gmail and cost > max(left, 0):
                self.put_off += 1
            else:
                chosen.append(candidates)
                left -= cost
        return chosen
