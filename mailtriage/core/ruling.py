"""Making a rule from what a person asks for, and what they should know first."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from mailtriage.core.pool import Pool
from mailtriage.core.storage import Storage
from mailtriage.errors import TriageError
from mailtriage.mail import maildir
from mailtriage.mail.roles import Role, is_inbox, is_view, role_of
from mailtriage.mail.sender import Sender, is_domain, is_list
from mailtriage.mail.sites import is_shared
from mailtriage.store.rules import Action, Rule

LONGEST_FOLDER = 80  # characters


def filing_rule(sender: str, typed: str, roles: Mapping[str, Role]) -> Rule:
    folder = "/".join(filter(None, (part.strip(" .") for part in typed.strip().split("/"))))
    levels = [level for part in folder.split("/") for level in part.split(".") if level.strip()]
    is_path = typed.strip().startswith(("/", "~")) or ".." in typed or "\\" in folder
    if is_path or not levels or not folder.isprintable() or len(folder) > LONGEST_FOLDER:
        raise TriageError(
            f"`{typed[:LONGEST_FOLDER]}` is not a folder's name. Give one such as Receipts or "
            f"Lists/Python, of at most {LONGEST_FOLDER} characters."
        )
    maildir.check_levels(levels)
    name = "/".join(levels)
    role = role_of([name], roles)
    if role is Role.JUNK:
        raise TriageError(f"{folder} is for spam. Junk the sender instead.")
    if role is not Role.MAIL or is_view(name):
        raise TriageError(f"{folder} is not a folder for ordinary mail. Choose another.")
    if len(levels) == 1 and is_inbox(name):
        raise TriageError("That is the inbox. Keep the sender instead.")
    return Rule(sender, Action.FILE, folder)


def filing_folders(pool: Pool) -> list[str]:
    """The folders of the open mailboxes that a rule could file mail in."""
    usable = []
    for name in sorted({name for names, _ in pool.by_folder() for name in names}):
        with suppress(TriageError):
            filing_rule("", name, pool.overrides)
            usable.append(name)
    return usable


def shared_domain_warning(rule: Rule) -> str:
    """Empty unless the rule is on a domain that the public shares."""
    if rule.action is Action.REMOVE or not is_domain(rule.sender) or not is_shared(rule.sender):
        return ""
    return f"Many unrelated people send from {rule.sender}, and this rule would cover them all."


def junking_warning(
    names: Collection[str], suspect: Sender | None, pool: Pool, storage: Storage
) -> str:
    """Why to think twice, if there is a reason. `suspect` is on a message that looks forged."""
    if written_to := sorted(storage.names_written_to(pool).intersection(names)):
        return f"You have written to {', '.join(written_to[:3])}."
    met = (sender for sender, _ in storage.index.senders_like(names, range(pool.size)))
    for sender in filter(None, [suspect, *(sender for sender in met if sender.fails_dmarc)]):
        for name in sender.names():
            if name in names and not is_list(name):
                return (
                    f"Some mail from {name} may be forged, and the real mail would be junked too."
                )
    return ""
