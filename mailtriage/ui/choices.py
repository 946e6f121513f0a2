"""Tick boxes and radio buttons that need no colour to be read."""

from textual.content import Content
from textual.widgets import Checkbox, RadioButton


class TickBox(Checkbox):
    @property
    def _button(self) -> Content:
        return Content("[x]" if self.value else "[ ]")


class Choice(RadioButton):
    @property
    def _button(self) -> Content:
        return Content("(•)" if self.value else "( )")
