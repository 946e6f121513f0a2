import socket
import tomllib

import pytest

from tests.actions.mail import like
from tests.imap.accounts import set_up
from tests.support import write_mbox
from tests.ui.driving import running

SPAM, SECRET = like("spam"), "hunter-two"


@pytest.fixture
def account(server):
    account = server.account("Unwanted")
    account.deliver("INBOX", [SPAM])
    return account


@pytest.fixture
def export(tmp_path):
    return write_mbox(tmp_path / "export.mbox", [SPAM, like("ham")])


@pytest.mark.parametrize("way", ["starttls", "token"])
def test_other_ways_to_log_in(taught, account, export, way):
    ways = {
        "starttls": {"port": account.port, "starttls": True},
        "token": {"password_command": None, "token_command": "printf 'test\\nnotes'"},
    }
    set_up(taught.home, account, **ways[way])
    assert b"Moved 1" in taught("sweep", export, "--account", "home", "--yes").stdout


def test_each_failure_is_one_line_and_shows_no_secret(taught, account, export):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failures = {
            "is not trusted: self": {"ca_file": None},
            "is not trusted: Hostname": {"host": "localhost"},
            "must be a certificate": {"ca_file": str(export)},
            "Cannot reach": {"port": closed.getsockname()[1]},
            "No TLS": {"port": account.port},
            "exited with 3": {"password_command": f"echo {SECRET}; echo {SECRET} >&2; exit 3"},
            "needs a `password_command`": {"password_command": None},
            "must not hold a password": {"password": SECRET},
            "`port` must be a number": {"port": "993"},
            "refused the password": {"password_command": f"echo {SECRET}é"},
        }
        for words, chosen in failures.items():
            set_up(taught.home, account, **chosen)
            result = taught("sweep", export, "--account", "home", "--yes", expect=1)
            (line,) = (result.stdout + result.stderr).decode().splitlines()
            assert words in line
            assert SECRET not in line
    assert b"There are: home" in taught("sweep", export, "--account", "work", expect=1).stderr
    files = [path for path in taught.home.rglob("*") if path.is_file()]
    assert [f.name for f in files if SECRET.encode() in f.read_bytes()] == ["config.toml"]
    assert account.mail("INBOX") == [SPAM]


async def test_the_app_sets_up_an_account_and_sweeps_it(taught, account, export, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(account.server.certificate))
    (taught.home / "config.toml").write_text('keys.spam = "s"\ncaution = "normal"')
    async with running(taught.home, export) as person:
        await person.press("m")
        await person.sees("never saved")
        person.app.focused.value = "me@gmail.com"
        await person.sees("Gmail needs an app password")
        answers = account.user, f"127.0.0.1:{account.server.tls_port}", "test"
        for box, text in zip(person.app.screen.query("Input"), answers, strict=True):
            box.value = text
        await person.press("enter")
        await person.sees("y moves 1 message")
        await person.press("y")
        await person.sees("Moved 1 message")
        assert account.mail("Unwanted") == [SPAM]
        await person.sees("There is nothing to move")
        await person.press("escape", "m")
        await person.sees("There is nothing to move")
        await person.press("U")
        await person.sees("Moved 1 message back")
    (saved,) = tomllib.loads((taught.home / "config.toml").read_text())["accounts"].values()
    assert saved == {"host": "127.0.0.1", "port": account.server.tls_port, "user": account.user}
