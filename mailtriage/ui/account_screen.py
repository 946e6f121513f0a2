"""Choosing or setting up the account whose server is to be swept, and logging in."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from mailtriage.actions.new_account import new_account
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.imap.login import Login, connected, login_by_command
from mailtriage.imap.providers import host_for, provider_at
from mailtriage.mail.clean import one_line
from mailtriage.store.mail_servers import MailServer
from mailtriage.store.settings import load_config, save_account
from mailtriage.ui.base import TriageScreen, footer
from mailtriage.ui.choices import Choice, Choices

_ABOUT = (
    "The moves are made on your mail server, and so reach all your devices. You see the plan "
    "first, and nothing is deleted. The password is never saved."
)


class AccountScreen(TriageScreen[Login]):
    """Closes with a login that the server has taken, or with none."""

    AUTO_FOCUS = "RadioSet, Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "go_on", "Go on", priority=True),
        Binding("tab", "app.focus_next", "Next field"),
        Binding("escape", "dismiss", "Back"),
    ]

    def __init__(self, known: list[MailServer]) -> None:
        super().__init__()
        self._known, self._config = known, self.triage.snapshot.setup.home.config
        names = [*(f"{server.name}: {server.key}" for server in known), "Another account"]
        buttons = (Choice(Content(one_line(n)), n is names[0], compact=True) for n in names)
        self._choices = Choices(*buttons, compact=True)
        self._user = Input(placeholder="me@example.org", compact=True)
        self._host = Input(placeholder="imap.example.org, or with :port", compact=True)
        self._password = Input(password=True, compact=True)
        self._new = _fields({"Address or user name": self._user, "IMAP server": self._host})
        self._secret = _fields({"Password": self._password})
        self._outcome = Static(id="outcome")
        self._suggested = ""  # the host

    def compose(self) -> ComposeResult:
        yield Static("Sweep on your mail server", classes="bar heading")
        with VerticalScroll(id="page", can_focus=False):
            yield Static(_ABOUT)
            if self._known:
                yield from (Static("Account", classes="label"), self._choices)
            yield from (self._new, self._secret, self._outcome)
        yield footer()

    def on_mount(self) -> None:
        self.call_after_refresh(self.on_radio_set_changed)

    @property
    def _chosen(self) -> MailServer | None:
        place = max(self._choices.pressed_index, 0)
        return self._known[place] if place < len(self._known) else None

    def on_radio_set_changed(self) -> None:
        chosen = self._chosen
        self._new.display = not chosen
        self._secret.display = not (chosen and chosen.command)
        self._password.value = ""  # it was meant for another server
        self._advise()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self._user and self._host.value == self._suggested:
            self._host.value = self._suggested = host_for(self._user.value.strip())
        elif event.input is self._host:
            self._advise()

    def action_go_on(self) -> None:
        provider = provider_at(self._host.value.strip())
        if not self._chosen and provider and not provider.takes_password:
            self.show_problem(f"{provider.advice} That file is {self._config}.")
            return
        boxes = [] if self._chosen else [self._user, self._host]
        boxes += [self._password] if self._secret.display else []
        if empty := next((box for box in boxes if not box.value.strip()), None):
            self.set_focus(empty)
            return
        try:
            server = self._chosen or self._typed()
        except TriageError as error:
            self.show_problem(f"Not set up: {error}")
            return
        is_new, password = not self._chosen, self._password.value
        self._say(f"Logging in to {server.host}…")

        def log_in(setup: Setup) -> None:
            login = Login(server, password)
            if server.command:
                login = login_by_command(server, may_use_terminal=False)
            with connected(login):
                self.check_wanted()
            if is_new:
                save_account(setup.home, server)
            self.tell(self._close, login)

        self.in_background(log_in)

    def show_problem(self, text: str) -> None:
        if text.endswith("`ca_file`."):
            text += f" That file is {self._config}."
        self._outcome.update(Content.assemble((text, "$text-warning")))

    def _close(self, login: Login) -> None:
        """`tell` would await what `dismiss` returns, which a screen must not do itself."""
        self.dismiss(login)

    def _typed(self) -> MailServer:
        taken = load_config(self.triage.snapshot.setup.home).accounts
        return new_account(self._user.value, self._host.value, taken)

    def _advise(self) -> None:
        chosen = self._chosen
        provider = provider_at(chosen.host if chosen else self._host.value.strip())
        self._say(provider.advice if provider and self._secret.display else "")

    def _say(self, text: str) -> None:
        self._outcome.update(Content(one_line(text)))


def _fields(boxes: dict[str, Input]) -> Vertical:
    rows = (row for name, box in boxes.items() for row in (Static(name, classes="label"), box))
    return Vertical(*rows, classes="fields")
