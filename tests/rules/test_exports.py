import os
import re
from xml.etree import ElementTree

from tests.rules.mail import FORGED, header, on_list, sent_by
from tests.support import run, write_maildir

ODD_LIST = 'a"]{discard;}#\\*&b'


def make_rules(cli):
    cli("rule", "--spam", "shop.example", "--ham", "orders@shop.example")
    cli("rule", "--file", "list:deals.example", 'Büro/"Deals"', "--spam", f"list:{ODD_LIST}")


def sieve_does(script, raw, folder):
    """What Dovecot's Sieve does with a message: the folders that it stores it in."""
    (folder / "message").write_bytes(raw)
    (folder / "settings").write_text(f"mail_location = maildir:{folder}/mail\n")
    for path in (folder, *folder.iterdir()):
        path.chmod(0o777)
    # It refuses to run as root. Relative paths need no right to the folders above.
    user = {"user": 65534, "group": 65534} if os.geteuid() == 0 else {}
    arguments = "-c", "settings", script.name, "message"
    done = run(
        "sieve-test", *arguments, cwd=folder, env={"HOME": str(folder), "USER": "nobody"}, **user
    )
    return re.findall(r"\* (?:store message in folder: )?(.+)", done.stdout.decode())


def test_a_real_sieve_does_what_classify_says(cli, open_folder):
    make_rules(cli)
    script = open_folder / "rules.sieve"
    script.write_bytes(cli("rule", "--export", "sieve", "--to", "Spam").stdout)
    places = {"spam; rule": "Spam", 'ham; rule; folder="Büro/\\"Deals\\""': 'Büro/"Deals"'}
    mail = [
        sent_by("ads@mail.Shop.example"),
        sent_by("ads@myshop.example"),
        sent_by("orders@shop.example"),
        sent_by("orders@shop.example", headers=FORGED),
        sent_by("orders@shop.example", headers=FORGED.replace("fail", "pass") + FORGED),
        on_list("ads@shop.example", "deals.example"),
        on_list("orders@shop.example", "deals.example"),
        on_list("ann@example.org", "not-deals.example"),
        on_list("ann@example.org", ODD_LIST),
    ]
    done = [sieve_does(script, raw, open_folder) for raw in mail]
    assert done == [[places.get(header(cli, raw), "INBOX")] for raw in mail]
    assert len({place for (place,) in done}) == 3


def test_gmail_filters_leave_out_what_a_more_specific_rule_decides(cli, tmp_path):
    make_rules(cli)
    cli("rule", "--spam", "list:a&b or {c}")
    cli(
        "status",
        write_maildir(tmp_path / "Maildir", [on_list("ads@shop.example", "deals.example")]),
    )
    result = cli("rule", "--export", "gmail")
    feed, apps = ElementTree.fromstring(result.stdout), "{http://schemas.google.com/apps/2006}"
    filters = [
        {found.get("name"): found.get("value") for found in entry.iter(f"{apps}property")}
        for entry in feed.iter("{http://www.w3.org/2005/Atom}entry")
    ]
    assert filters == [
        {"from": "orders@shop.example", "shouldNeverSpam": "true"},
        {"hasTheWord": 'list:"a&b or {c}"', "shouldArchive": "true", "label": "Junk"},
        {"hasTheWord": "list:deals.example", "shouldArchive": "true", "label": 'Büro/"Deals"'},
        {
            "from": "shop.example",
            "hasTheWord": "-list:deals.example -from:orders@shop.example",
            "shouldArchive": "true",
            "label": "Junk",
        },
    ]
    assert f"Left out list:{ODD_LIST}".encode() in result.stderr
