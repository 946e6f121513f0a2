from tests.support import message

FORGED = "Authentication-Results: mx.example.org; dmarc=fail header.from=shop.example\n"


def sent_by(address, subject=None, headers=""):
    return message(subject or f"From {address}", sender=f"Someone <{address}>", headers=headers)


def on_list(address, id, subject=None):
    return sent_by(address, subject or f"{address} on {id}", f"List-Id: A list <{id}>\n")


def header(cli, raw):
    """What `classify` says, without the score."""
    verdict, _, *rest = cli("classify", "-e", input=raw).stdout.decode().strip().split("; ")
    return "; ".join([verdict, *rest])
