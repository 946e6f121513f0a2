"""Small questions over a screen: yes or no, and a folder's name."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.suggester import SuggestFromList
from textual.widgets import Input, Static

from mailtriage.errors import TriageError


class ConfirmScreen(ModalScreen[bool]):
    """Closes with None if the person gives no answer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)"),
        Binding("n", "dismiss(False)"),
        Binding("q,escape", "dismiss"),
    ]

    def __init__(self, question: str, *, wide: bool = False) -> None:
        super().__init__(classes="-roomy" if wide else "")
        self._question = question

    def compose(self) -> ComposeResult:
        yield Vertical(Static(Content(self._question)), Static("y yes · n no", classes="hint"))


class FolderScreen(ModalScreen[str]):
    """Closes with the folder, or with none."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss('')")]

    def __init__(
        self, whom: str, last: str, folders: Iterable[str], check: Callable[[str], object]
    ) -> None:
        """`check` raises for a name that will not do."""
        super().__init__()
        self._whom, self._check = whom, check
        suggester = SuggestFromList(folders, case_sensitive=False)
        self._box = Input(last, "a name, such as Receipts", suggester=suggester, compact=True)
        self._hint = Static("enter files · → completes · esc goes back", classes="hint")

    def compose(self) -> ComposeResult:
        yield Vertical(Static(Content(f"File mail from {self._whom} in:")), self._box, self._hint)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self._check(event.value)
        except TriageError as error:
            self._hint.update(Content(str(error)))
        else:
            self.dismiss(event.value)
