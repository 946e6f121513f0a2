"""What is known of the large mail providers."""

from typing import NamedTuple

_APP_PASSWORD = "{} needs an app password, not your usual one. Make one at {}."


class Provider(NamedTuple):
    host: str
    domains: tuple[str, ...]
    advice: str
    takes_password: bool = True


PROVIDERS = (
    Provider(
        "imap.gmail.com",
        ("gmail.com", "googlemail.com"),
        _APP_PASSWORD.format("Gmail", "myaccount.google.com/apppasswords"),
    ),
    Provider(
        "imap.mail.me.com",
        ("icloud.com", "me.com", "mac.com"),
        _APP_PASSWORD.format("iCloud", "account.apple.com"),
    ),
    Provider(
        "imap.mail.yahoo.com",
        ("yahoo.com", "ymail.com"),
        _APP_PASSWORD.format("Yahoo", "login.yahoo.com/account/security"),
    ),
    Provider(
        "imap.fastmail.com",
        ("fastmail.com", "fastmail.fm"),
        _APP_PASSWORD.format("Fastmail", "Settings, Privacy & Security"),
    ),
    Provider(
        "outlook.office365.com",
        ("outlook.com", "hotmail.com", "live.com", "msn.com"),
        "Microsoft takes only OAuth. Set it up in config.toml, with a `token_command`.",
        takes_password=False,
    ),
)


def provider_at(host: str) -> Provider | None:
    return next((provider for provider in PROVIDERS if provider.host == host.lower()), None)


def host_for(address: str) -> str:
    """Empty unless the provider is known: a password must not go to a guess."""
    domain = address.rpartition("@")[2].lower()
    return next((provider.host for provider in PROVIDERS if domain in provider.domains), "")
