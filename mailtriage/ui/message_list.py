"""A list of messages. Only the lines in view are ever read or scored."""

from collections.abc import Mapping, Sequence

from mailtriage.core.browser import Browser
from mailtriage.core.judging import Judged
from mailtriage.core.ordering import sender_name
from mailtriage.store.entries import Pick
from mailtriage.ui.cursor_list import LEAD_WIDTH, Cell, CursorList, Heading
from mailtriage.ui.message_text import local_time

_BY = {Pick.IMPORTED: "import", Pick.MOVED: "moved"}
ROOM_FOR_SCORE = 105  # columns; with fewer, the score stands under By where the filter decides


class MessageList(CursorList):
    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self.browser = browser
        self.targets: Mapping[int, str] | None = None  # of a sweep, in place of the folders
        self._lines: dict[int, tuple[Judged, str] | None] = {}  # with the folder

    def judge_again(self) -> None:
        self._lines.clear()
        self.refresh()

    def headings(self, width: int) -> Sequence[Heading]:
        headings = [Heading("Verdict", 8), Heading("By", 6)]
        headings += [Heading("Score", 5)] if width >= ROOM_FOR_SCORE else []
        headings.append(Heading("Date", 10))
        rest = width - sum(heading.width + 1 for heading in headings) - 3
        folder, sender = min(max(rest // 6, 7), 24), min(rest * 3 // 10, 36)
        return [
            *headings,
            Heading("Folder" if self.targets is None else "To", folder),
            Heading("From", sender),
            Heading("Subject", rest - folder - sender),
        ]

    def cells(self, place: int) -> dict[str, Cell]:
        row = int(self.items[place])
        if row not in self._lines:
            page = self.items[place : place + self.size.height].tolist()
            self._lines |= dict.fromkeys(page)
            for judged in self.browser.judged(page).values():
                self._lines[judged.row] = judged, self.browser.folder_of(judged.row)
        if not (line := self._lines[row]):
            return {"Subject": ("muted", "(no longer in the mailbox)")}
        (judged, folder), now = line, self.browser.snapshot
        summary, verdict = judged.summary, judged.verdict.value
        score = "" if judged.score is None else f"{judged.score:.2f}"
        if judged.word:
            by = _BY.get(judged.entry.pick, "you") if judged.entry else "rule"
        elif now.decisions.is_decided(summary.id):
            by = "skip"
        elif score and self.scrollable_content_region.width - LEAD_WIDTH >= ROOM_FOR_SCORE:
            by = "filter"
        else:
            by = score
        if self.targets is not None:
            folder = "stays" if row in self.marks else self.targets.get(row, "")
        return {
            "Verdict": ("muted" if verdict == "unsure" else verdict, verdict),
            "By": ("" if judged.word else "muted", by),
            "Score": ("muted", score),
            "Date": ("muted", local_time(summary.received, "%Y-%m-%d")),
            "Folder": ("muted", folder),
            "To": ("", folder),
            "From": ("", sender_name(summary)),
            "Subject": ("", summary.subject or "(no subject)"),
        }
