"""What the driver tells the app."""

from textual import events
from textual.message import Message


class KeysRead(Message):
    """All the keys that one read of the terminal gave."""

    def __init__(self) -> None:
        super().__init__()
        self.keys: list[events.Key] = []
