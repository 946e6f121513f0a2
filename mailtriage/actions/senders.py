"""The list of senders, as a table and as JSON."""

from mailtriage.core.catching_up import give_verdicts
from mailtriage.core.core import Core
from mailtriage.core.senders import By, SenderView, group_senders, unsubscribe_link
from mailtriage.mail.arrival import iso_time
from mailtriage.progress import OnProgress


def senders(core: Core, by: By, on_scoring: OnProgress) -> SenderView:
    now = give_verdicts(core, on_scoring)
    return SenderView(group_senders(now, core.storage, by), now)


def as_records(found: SenderView, core: Core, on_progress: OnProgress) -> list[dict[str, object]]:
    records: list[dict[str, object]] = []
    for sender in found:
        on_progress(len(records), len(found))
        records.append(
            {
                "sender": sender.name,
                "messages": len(sender.rows),
                "unread": sender.unread,
                "spam": sender.spam,
                "last": iso_time(sender.last),
                "written_to": sender.written_to,
                "rule": sender.rule.action.value if sender.rule else None,
                "folder": sender.rule.folder if sender.rule else None,
                "unsubscribe": unsubscribe_link(sender.rows, found.now, core.storage) or None,
            }
        )
    return records


def as_table(found: SenderView) -> str:
    lines = [f"Messages   Unread     Spam  {'Last':<10}  Sender"]
    for sender in found:
        counts = " ".join(f"{n:>8,}" for n in (len(sender.rows), sender.unread, sender.spam))
        notes = [sender.rule.doing] if sender.rule else []
        notes += ["you write to them"] if sender.written_to else []
        last = (iso_time(sender.last) or "")[:10]
        lines.append(f"{counts}  {last:<10}  {sender.name}{''.join(f'  ({n})' for n in notes)}")
    return "\n".join(lines) if len(found) else "No message names such a sender."
