"""Labels from mail that is already sorted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from mailtriage.actions.filings import OWN_VERDICT, ROLES, Filing, Heading, filings_in
from mailtriage.actions.given_mail import GivenMail
from mailtriage.batches import in_batches
from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.who_wins import is_own_act
from mailtriage.mail.copies import read_copy
from mailtriage.mail.message import Message
from mailtriage.progress import OnProgress
from mailtriage.store.entries import Label
from mailtriage.store.journal import JournalEntry
from mailtriage.store.label_store import FiledMessage
from mailtriage.store.rules import Rule

BATCH = 3000  # labels saved together; an app that is open waits this long at most
BATCH_BYTES = 32 * 1024 * 1024

BOTH_WAYS = "sorted both ways"
SWEPT = "moved there by a sweep"
BY_KEY = "kept as labelled by key"
MOVED = "moved while being read"
KNOWN = "already known"
BY_FOLDER = "left out by folder or flag"
# How the summary words each end, in its order. Any other end is a folder's role or a flag.
_SUMMARY = {
    Label.SPAM: "new spam",
    Label.HAM: "new ham",
    KNOWN: KNOWN,
    BY_KEY: BY_KEY,
    BY_FOLDER: BY_FOLDER,
    BOTH_WAYS: f"left out, as {BOTH_WAYS}",
    OWN_VERDICT: f"left out, as {OWN_VERDICT}",
    SWEPT: f"left out, as {SWEPT}",
    MOVED: MOVED,
}


@dataclass(frozen=True)
class Learned:
    outcome: Counter[str]  # how many messages came to each end
    by_folder: Mapping[Heading, Counter[str]]  # copies, by their label or why they were left out
    passed_over: Counter[str] = field(default_factory=Counter)  # entries that were not read
    overruled: int = 0  # labels that a rule contradicts
    has_cast_doubt: bool = False  # on the verdicts for a mailbox that had been sorted


def import_sorted(
    core: Core,
    given: Sequence[GivenMail],
    on_progress: OnProgress,
    swept: Mapping[str, JournalEntry],
) -> Learned:
    """`swept` holds the move of each message that a sweep was the last to move."""
    by_folder: dict[Heading, Counter[str]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    filings: dict[str, list[Filing]] = defaultdict(list)
    for filing in filings_in(core, given):
        if filing.id:
            filings[filing.id].append(filing)
        else:
            by_folder[filing.heading][filing.reason] += 1
            totals[BY_FOLDER] += 1
    ends = {id: _end(core, copies, swept.get(id)) for id, copies in filings.items()}
    labelled = {id: end for id, end in ends.items() if isinstance(end, Label)}
    new = {
        id: end for id, end in labelled.items() if core.snapshot.decisions.label_of(id) is not end
    }
    ends |= _save(core, new, filings, on_progress)
    for id, end in ends.items():
        if id in labelled and id not in new:
            totals[KNOWN] += 1
        else:
            totals[end if end in _SUMMARY else BY_FOLDER] += 1
        for filing in filings[id]:
            if not filing.label:
                by_folder[filing.heading][filing.reason] += 1
            else:
                by_folder[filing.heading][f"also in {end}" if end in ROLES else end] += 1
    outcome = +Counter({words: totals[end] for end, words in _SUMMARY.items()})
    return Learned(outcome, by_folder, overruled=_overruled(core, labelled))


def _overruled(core: Core, ids: Iterable[str]) -> int:
    decisions, storage = core.snapshot.decisions, core.storage
    if not decisions.rules.in_force:
        return 0
    rows = storage.rows_of_labelled([*filter(decisions.label_of, ids)])
    summaries = storage.index.summaries(rows.values()).values()
    return sum(isinstance(decisions.word_on(s.id, s.sent_by), Rule) for s in summaries)


def _end(core: Core, copies: Sequence[Filing], swept: JournalEntry | None) -> str:
    """The label that a message's copies give it together, or why they give none."""
    # A view speaks only for a message that no real folder speaks for.
    real = [c for c in copies if not c.in_view and (c.label or c.is_left_out_by_role)]
    voting = [copy for copy in real or copies if copy.label]
    roles = [copy.reason for copy in real if copy.is_left_out_by_role]
    if not voting:
        return roles[0] if roles else copies[0].reason
    if swept and any(_is_where_swept(copy, swept) for copy in voting):
        return SWEPT
    label, *others = {copy.label for copy in voting if copy.label}
    if others:
        return BOTH_WAYS
    # Thunderbird can leave deleted mail in its old folder unmarked, so Trash knows better.
    if label is Label.HAM and not any(copy.asked_for for copy in voting):
        if roles:
            return roles[0]
        if any(c.was_thrown_out for c in copies) and not any(c.is_confirmed for c in voting):
            return BOTH_WAYS
    entry = core.snapshot.decisions.entry_of(copies[0].id)
    if entry and entry.label is not label and is_own_act(entry):
        return BY_KEY
    return label


def _is_where_swept(copy: Filing, move: JournalEntry) -> bool:
    same_side = (copy.label is Label.SPAM) == move.junked
    lags_behind_server = bool(move.account) and not copy.asked_for
    return not copy.piped and (same_side or lags_behind_server or copy.heading.path == move.target)


def _save(
    core: Core,
    new: Mapping[str, Label],
    filings: Mapping[str, Sequence[Filing]],
    on_progress: OnProgress,
) -> dict[str, str]:
    """Gives the messages that were not saved after all, and why."""
    unsaved: dict[str, str] = {}

    def readable() -> Iterator[FiledMessage]:
        for id, label in new.items():
            voting = [copy for copy in filings[id] if copy.label is label]
            found = next(filter(None, (copy.read(core) for copy in voting)), None)
            if not found:
                unsaved[id] = MOVED
            elif label is Label.SPAM and _filed_by_us(core, found.message, filings[id]):
                unsaved[id] = OWN_VERDICT
            else:
                yield found

    done = 0
    for batch in in_batches(readable(), lambda found: len(found.message.raw), BATCH, BATCH_BYTES):
        core.apply(events.Imported(batch, new))
        core.storage.store.large.wait()  # or large messages would pile up in memory
        on_progress(done := done + len(batch), len(new))
    on_progress(done, done)  # some may have been passed over
    return unsaved


def _filed_by_us(core: Core, message: Message, copies: Sequence[Filing]) -> bool:
    """Whether a copy was delivered with our verdict of spam, which is then what filed it."""
    voting = [copy for copy in copies if copy.label is Label.SPAM]
    if any(copy.piped for copy in voting):
        return False
    messages = [message]
    if len(copies) > 1 and (row := max(copy.row for copy in voting)):  # they can differ in it
        for place in core.storage.copies_of(row, core.snapshot.pool):
            with suppress(OSError):
                messages.append(read_copy(place.data, place.location).message)
    return any(m.headers.raw(b"x-mailtriage").startswith(b"spam;") for m in messages)
