"""Tick boxes and radio buttons that need no colour to be read."""

from textual.content import Content
from textual.widgets import Checkbox, RadioButton, RadioSet


class TickBox(Checkbox):
    @property
    def _button(self) -> Content:
        return Content("[x]" if self.value else "[ ]")


class Choice(RadioButton):
    @property
    def _button(self) -> Content:
        return Content("(•)" if self.value else "( )")


class Choices(RadioSet):
    """The arrows choose, so that the highlight and the choice never differ."""

    def on_focus(self) -> None:
        self._selected = self.pressed_index

    def action_next_button(self) -> None:
        super().action_next_button()
        self._choose()

    def action_previous_button(self) -> None:
        super().action_previous_button()
        self._choose()

    def _choose(self) -> None:
        if self.has_focus:  # it also moves the highlight as it is mounted
            self.action_toggle_button()
