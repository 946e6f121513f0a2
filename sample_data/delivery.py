"""Adds the headers that mail software writes on the way from sender to mailbox.

Relays, mailers and Message-ID shapes follow from the sender and never from the label, so none
of them gives the answer away.
"""

import string
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime

from sample_data import mime
from sample_data.dice import Dice
from sample_data.drafts import LIST, Draft

MX = "mx.example.org"
NETWORKS = ("192.0.2", "198.51.100", "203.0.113")
MAIL_HOSTS = ("postwick.example", "quillpost.example", "example.net")
BULK_HOSTS = ("sendlark.example", "mailferry.example", "dispatchowl.example")
MAIL_CLIENTS = ("Quillpost Web 7.2", "Letterwren 14.1", "Inkstand Mobile 5.3", "")
BULK_CLIENTS = ("Sendlark Mailer 3", "Postloom 6.9.1", "", "")
ALPHANUMERIC = string.ascii_letters + string.digits

# The classes differ only in degree: most spam is sent from domains set up for it.
AUTHENTICATION_FAULTS = {"ham": 0.13, "spam": 0.24}
WRONG_DATES = {"ham": 0.01, "spam": 0.08}


@dataclass(frozen=True)
class Message:
    draft: Draft
    message_id: str
    envelope_sender: str
    arrived: datetime
    authenticated: bool
    text: str


def deliver(draft: Draft) -> Message:
    dice = Dice(f"delivery/{draft.key}")
    envelope_sender = draft.sender.address
    if draft.outgoing:
        arrived, authenticated, trace = draft.sent, True, []
    else:
        if draft.stream.mailing_list:
            envelope_sender = LIST.address.replace("@", "-bounces@")
        elif draft.stream.bulk:
            envelope_sender = f"bounce-{dice.token(6)}@{draft.sender.domain}"
        arrived = draft.sent + timedelta(seconds=dice.between(3, 90))
        spf, dkim, dmarc = _authentication(draft, dice)
        authenticated = dmarc == "pass"
        trace = [
            f"Return-Path: <{envelope_sender}>",
            f"Authentication-Results: {MX};\n"
            f"\tspf={spf} smtp.mailfrom={envelope_sender.partition('@')[2]};\n"
            f"\tdkim={dkim}; dmarc={dmarc} header.from={draft.sender.domain}",
            *_received(draft, arrived, dice),
        ]
        if dkim != "none":
            trace.append(
                f"DKIM-Signature: v=1; a=rsa-sha256; d={draft.sender.domain}; s=s1;\n"
                f"\th=from:to:subject; bh={dice.token(11, ALPHANUMERIC)}=;"
                f" b={dice.token(24, ALPHANUMERIC)}"
            )
    status = ["Status: RO"] if _was_read(draft) else []
    text = "\n".join([*trace, *_author_headers(draft, dice), *status, mime.content(draft)])
    return Message(draft, _message_id(draft), envelope_sender, arrived, authenticated, text)


def _was_read(draft: Draft) -> bool:
    """Mail from people is read, and some senders' mailings pile up. No filter sees this."""
    stream = draft.stream
    if stream.label == "spam":
        share = 0.1
    elif stream.bulk or stream.mailing_list:
        share = Dice(f"interest/{stream.name}").pick((0.05, 0.3, 0.9, 1.0))
    else:
        share = 0.98
    return draft.outgoing or Dice(f"read/{draft.key}").chance(share)


def _provider(draft: Draft) -> str:
    domain = draft.sender.domain
    if domain in MAIL_HOSTS:
        return domain
    hosts = BULK_HOSTS if draft.stream.bulk else MAIL_HOSTS
    return Dice(f"provider/{domain}").pick((*hosts, domain))


def _message_id(draft: Draft) -> str:
    dice, provider = Dice(f"id/{draft.key}"), _provider(draft)
    shapes = (
        "-".join(dice.token(length) for length in (8, 4, 4, 4, 12)),
        f"{draft.sent:%Y%m%d%H%M%S}.{dice.token(10)}",
        dice.token(24, ALPHANUMERIC),
    )
    return f"<{Dice(f'shape/{provider}').pick(shapes)}@{provider}>"


def _authentication(draft: Draft, dice: Dice) -> tuple[str, str, str]:
    """The SPF, DKIM and DMARC results."""
    if draft.stream.forged:
        return dice.pick(("fail", "softfail")), dice.pick(("none", "fail")), "fail"
    if draft.stream.mailing_list and dice.chance(0.6):
        return "pass", "fail", "fail"  # the list's footer breaks the author's signature
    if dice.chance(AUTHENTICATION_FAULTS[draft.stream.label]):
        return dice.pick(
            (
                ("softfail", "pass", "pass"),
                ("pass", "none", "none"),
                ("none", "none", "none"),
                ("softfail", "none", "fail"),
                ("fail", "fail", "fail"),
            )
        )
    return "pass", "pass", "pass"


def _received(draft: Draft, arrived: datetime, dice: Dice) -> list[str]:
    relay = f"out{dice.between(1, 6)}.{_provider(draft)}"
    origin = f"{'app' if draft.stream.bulk else 'client'}.{draft.sender.domain}"
    hops = [(origin, relay, "ESMTPSA", draft.sent + timedelta(seconds=1))]
    if draft.stream.mailing_list:
        hops.append((relay, LIST.domain, "ESMTPS", draft.sent + timedelta(seconds=2)))
        relay = LIST.domain
    hops.append((relay, MX, "ESMTPS", arrived))
    return [
        f"Received: from {source} ([{_ip_address(source)}])\n"
        f"\tby {target} with {protocol} id {dice.token(8).upper()};\n\t{format_datetime(moment)}"
        for source, target, protocol, moment in reversed(hops)
    ]


def _ip_address(host: str) -> str:
    dice = Dice(f"ip/{host}")
    return f"{dice.pick(NETWORKS)}.{dice.between(2, 254)}"


def _author_headers(draft: Draft, dice: Dice) -> list[str]:
    stream, habit = draft.stream, Dice(f"habit/{draft.sender.address}")
    zone = timezone(timedelta(hours=habit.pick((0, 0, 0, 0, 1, 1, 2, -5))))
    date = draft.sent if draft.outgoing else draft.sent.astimezone(zone)
    if not draft.outgoing and dice.chance(WRONG_DATES[stream.label]):
        date += timedelta(hours=dice.pick((-9000, -70, -13, 11, 50, 700)))
    references: list[str] = []
    ancestor = draft.parent
    while ancestor:
        references.insert(0, _message_id(ancestor))
        ancestor = ancestor.parent
    if not references and draft.subject.startswith("Re: ") and dice.chance(0.6):
        # A cold mail that poses as a reply often makes up its parent too.
        references.append(f"<{dice.token(24, ALPHANUMERIC)}@{_provider(draft)}>")
    unsubscribe = list_id = ""
    if stream.mailing_list:
        list_id = f"Tilewren users <{LIST.address.replace('@', '.')}>"
        unsubscribe = f"<mailto:{LIST.address.replace('@', '-leave@')}>"
    elif stream.bulk and (stream.footer or habit.chance(0.3)):
        unsubscribe = f"<https://{draft.sender.domain}/u/{dice.token(10)}>"
        if Dice(f"list/{draft.sender.address}").chance(0.3):
            list_id = f"<{draft.sender.address.replace('@', '.')}>"
    headers = {
        "Date": format_datetime(date),
        "From": mime.encoded_mailbox(draft.sender, stream.charset),
        "Reply-To": draft.reply_to,
        "To": mime.encoded_mailbox(draft.recipient, stream.charset)
        if habit.chance(0.6)
        else draft.recipient.address,
        "Subject": mime.encoded_words(draft.subject, stream.charset),
        "Message-ID": _message_id(draft),
        "In-Reply-To": references[-1] if references else "",
        "References": "\n ".join(references),
        "List-Id": list_id,
        "List-Unsubscribe": unsubscribe,
        "X-Mailer": Dice(f"mailer/{draft.sender.address}").pick(
            BULK_CLIENTS if stream.bulk else MAIL_CLIENTS
        ),
        "MIME-Version": "1.0",
    }
    return [f"{name}: {value}" for name, value in headers.items() if value]
