"""The line that says what is left to do, and then what to do next."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from textual.content import Content

from mailtriage.core.setup import Setup
from mailtriage.core.snapshot import Mark, Snapshot
from mailtriage.learn.estimate import FEWEST_LABELS, Need
from mailtriage.learn.verdict import Caution
from mailtriage.mail.files import Kind
from mailtriage.plurals import counted
from mailtriage.sweep.move_labels import held_sentence
from mailtriage.sweep.other_stores import Way, way_to_act

WHAT_SPAM_IS = "Spam is whatever you do not want. Ham is all the rest."
_NEEDS = {
    Need.DOUBTS: "doubtful mail",
    Need.KINDS: "senders and kinds of mail to ask about",
    Need.CHECKS: "a few random checks",
    Need.SURPRISES: "your answers still surprise it",
    Need.CERTAINTY: "more keys, as many verdicts could still be wrong",
}


def advice(now: Snapshot, key: Callable[[str], str]) -> Content:
    """`key` gives the key of an action."""
    if now.held_moves:
        asking = f" {key('moves')} decides on them."
        return Content(held_sentence(now.held_moves) + asking)
    if now.is_done:
        return Content.assemble(("Done. ", "bold $text-success"), _next_step(now, key))
    normal = now.tallies.get(Caution.NORMAL)
    if not normal or now.decisions.total < FEWEST_LABELS:
        if now.decisions.rules.in_force:
            return Content(f"{_found_in_junk(now)}{step_after_rules(now, key)}")
        return Content(f"{_found_in_junk(now)}{WHAT_SPAM_IS}")
    needs = []
    if not now.has_few_wrong:
        needs.append(_NEEDS[now.scores.outlook.need])
    if not normal.leaves_inbox_clean:
        needs.append(f"{len(normal.left_behind):,} unsure spam")
    if not now.reading.done:
        needs.append("mail to read")
    to_go = Content.assemble(("To go: ", "bold"), ", ".join(needs)) if needs else Content("")
    return Content.assemble(_found_in_junk(now), to_go)


def step_after_rules(now: Snapshot, key: Callable[[str], str]) -> str:
    way = way_for(now.setup)
    if way is Way.SWEEP:
        return f"{key('sweep')} sweeps by your rules, after asking."
    if way is Way.SERVER:
        return (
            f"{key('sweep')} sweeps your mail server by these rules. {key('export')} exports them."
        )
    if way is Way.TAG:
        return f"{key('export')} exports notmuch tags, or rules for your server."
    return f"{key('export')} exports the rules, for Gmail or as Sieve."


def way_for(setup: Setup) -> Way:
    if setup.home.is_temporary:  # the demo's mail is on no server
        return Way.BY_HAND
    maildirs = tuple(f.path for f in setup.sources.folders if f.kind is Kind.MAILDIR)
    return _way_for(maildirs)


@lru_cache(1)
def _way_for(maildirs: tuple[Path, ...]) -> Way:
    return way_to_act(maildirs)


def good_in_junk(now: Snapshot) -> int:
    """Only what was labelled, while it is too early to say how far the verdicts can be trusted."""
    if now.tally and now.decisions.total >= FEWEST_LABELS:
        return len(now.tally.good_in_junk)
    return len(now.marked(Mark.HAM, among=now.pool.junk))


def _found_in_junk(now: Snapshot) -> str:
    good = good_in_junk(now)
    return f"{counted(good, 'good message')} in Junk. " if good else ""


def _next_step(now: Snapshot, key: Callable[[str], str]) -> str:
    assert now.tally
    spam, good = len(now.tally.to_sweep), len(now.tally.good_in_junk)
    if not spam and not good:
        if any(rule.folder for rule in now.decisions.rules.in_force.values()):
            return step_after_rules(now, key)
        if left := len(now.tallies[Caution.NORMAL].to_sweep):
            return f"{left:,} spam stays at this level of caution. {key('caution')} changes that."
        return f"The inbox is clean. {key('export')} exports your labels."
    way = way_for(now.setup)
    if way is Way.SERVER and now.has_swept_server:
        return f"Your server has been swept. {key('sweep')} looks for more to move."
    if way in (Way.SWEEP, Way.SERVER):
        where = " on your server" if way is Way.SERVER else ""
        moves = [f"sweep {spam:,} spam"] if spam else []
        moves += [f"rescue {counted(good, 'good message')}"] if good else []
        return f"Next: {key('sweep')}, to {' and '.join(moves)}{where}."
    if way is Way.TAG:
        return f"Next: {key('export')} exports notmuch tags for {spam:,} spam."
    found = [f"{spam:,} spam"] if spam else []
    found += [f"{good:,} good in Junk"] if good else []
    return f"Next: {key('list')} lists {' and '.join(found)}; {key('export')} exports them."
