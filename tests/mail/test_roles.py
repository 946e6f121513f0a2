import json

import pytest

from mailtriage.mail.folder import Folder
from mailtriage.mail.roles import Role, fold, is_inbox, is_view, role_of
from mailtriage.mail.sources import discover
from tests.actions.test_learn import labels
from tests.support import message, write_maildir, write_mbox

NAMES = {
    Role.JUNK: """[Gmail]/SPAM, Courrier inde\u0301sirable, 迷惑メール, Junk/2024, Junk/Keep,
        INBOX.Spam, İSTENMEYEN, Junk_E-mail, old-spam, Spam (old), ΑΝΕΠΙΘΥΜΗΤΑ, Bulk,
        Correo electrónico no deseado, Ongewenste mail, Uønsket e-mail, [Gmail]_Spam, INBOX_Junk""",
    Role.SENT: """Отправленные, Sent-1, Sent_Items, sent-mail-2019, sent-mail-jan-2019, Odesláno,
        [Gmail].Sent Mail, GÖNDERİLMİŞ POSTALAR, Thư đã gửi, Elküldött levelek, Elements envoyes,
        sent-mail-january-2019, Sent-2019-Jan, Sent 2019-Q1""",
    Role.TRASH: """Trash/Old, Trash/Junk, Junk/Trash, Deleted Messages (Work), Thùng rác, אשפה,
        Geloeschte Elemente, Bin-1""",
    Role.DRAFTS: "Entwürfe, Drafts-1, postponed, postponed-msgs",
    Role.MAIL: """Spam reports, Binary, Consent, Kos, Draft 2024, Bulk (rice), Werbung, Doručené,
        Junk/Not spam, Spam (false positives), 2024, Out, Sent 2019 taxes""",
}


@pytest.mark.parametrize("role", NAMES)
def test_a_role_is_guessed_from_every_level(role):
    names = [name.strip() for name in NAMES[role].split(",")]
    assert [name for name in names if role_of([name], {}) is not role] == []


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("Held/2024", Role.JUNK),
        ("Held/Keep/2024", Role.MAIL),
        ("Other/Keep", Role.CHATS),
        ("Archive/Sent/2019", Role.MAIL),
        ("Work/Sent", Role.SENT),
        ("Held/Trash", Role.TRASH),
    ],
)
def test_an_override_holds_below_and_the_most_specific_wins(name, role):
    given = {"Held": "junk", "Held/Keep": "mail", "Keep": "chats", "Archive/Sent": "mail"}
    overrides = {fold(key): Role(value) for key, value in (given | {"Work": "mail"}).items()}
    assert role_of([name], overrides) is role


def test_inboxes_and_views_are_known_in_many_languages():
    assert all(map(is_inbox, ["INBOX", "Posteingang", "Gelen Kutusu", "收件箱", "INBOX-1"]))
    assert not any(map(is_inbox, ["Inbox zero", "Archive"]))
    views = ["All Mail", "Tous les messages", "[Gmail]/Todos", "[Google Mail].Wichtig", "Starred"]
    assert all(map(is_view, [*views, "[Gmail]_All Mail", "[Gmail]-Wichtig"]))
    assert not any(map(is_view, ["Todos", "Important", "[Gmail]/Spam", "[Gmail]", "INBOX", ""]))


def put(root, layout):
    """One message in each place, with the place as its subject."""
    for place in layout:
        path = root / place.partition(":")[2]
        path.parent.mkdir(parents=True, exist_ok=True)
        if place.startswith("maildir:"):
            write_maildir(path, [message(place)])
        elif place.startswith("mbox:"):
            write_mbox(path, [message(place)])
        else:
            path.write_bytes(message(place))


def learned(cli):
    return {subject: label for subject, (label, _) in labels(cli).items()}


def test_each_program_s_layout_gives_the_role_that_its_owner_sees(cli, tmp_path):
    layout = {
        "maildir:dovecot/.Junk.2024": "spam",
        "maildir:dovecot/.Ind&AOk-sirables": "spam",
        "maildir:offlineimap/INBOX.Spam": "spam",
        "maildir:offlineimap/[Gmail].Sent Mail": None,
        "maildir:offlineimap/Trash.Old": None,
        "maildir:chat.example.org/INBOX": "ham",
        "maildir:evolution/.Junk_5FEmail": "spam",
        "maildir:evolution/.Lists.alt_2Espam": "ham",
        "maildir:cache/folders/Junk/subfolders/Old": "spam",
        "mbox:bird/Trash.sbd/Old": None,
        "mbox:bird/Sent-1": None,
        "mbox:readpst/Junk Email/mbox": "spam",
        "mbox:readpst/Sent Items.mbox00000001": None,
        "file:readpst/Deleted Items/Old/1": None,
        "file:apple/Junk.mbox/Old.mbox/0A/Data/1/Messages/1.emlx": "spam",
        "mbox:apple/Deleted Messages (Work).mbox/mbox": None,
        "mbox:Spam reports": "ham",
        "mbox:eudora/Out.mbx": None,
        "mbox:dotted/Archive.Sent": None,
        "mbox:dotted/not.spam": "ham",
        "maildir:offlineimap/Trash.amazon.com": None,
        "maildir:hosts/spam.example.org": "ham",
        "maildir:flat/[Gmail]_Spam": "spam",
        "maildir:flat/[Gmail]-Spam": "spam",
        "maildir:flat/INBOX_Junk": "spam",
        "mbox:rotated/inbox": "ham",
        "mbox:rotated/sent.2019": None,
        "mbox:rotated/spam.1": "spam",
        "mbox:rotated/Junk.2024": "spam",
        "mbox:rotated/Trash.mbox.1": None,
        "file:.cache/mutt/bodies/1": None,
        "file:.mutt/cache/bodies/1": None,
        "maildir:dovecot/.cache": "ham",
    }
    put(tmp_path / "all", layout)
    cli("learn", "--filed", tmp_path / "all")
    assert learned(cli) == {place: label for place, label in layout.items() if label}


def test_levels_above_the_opened_path_count_if_they_belong_to_the_store(cli, tmp_path):
    layout = {
        "maildir:a/Mail/Junk/Old": "spam",
        "maildir:b/Junk/2024": "spam",
        "maildir:c/Trash/Projects/Old": None,
        "maildir:c/INBOX": "ham",
        "maildir:d/.trash.directory/Old": None,
        "mbox:e/Junk.sbd/Old": "spam",
        "mbox:f/Junk Email/mbox": "spam",
        "file:g/Junk/one.eml": "spam",
        "file:h/saved/spam": "ham",
        "maildir:home/spam/Maildir": "ham",
        "mbox:home/spam/mbox": "ham",
        "maildir:trash/x/Maildir": "ham",
        "mbox:usr/bin/box": "ham",
    }
    put(tmp_path / "disk", layout)
    cli("learn", "--filed", *(tmp_path / "disk" / place.partition(":")[2] for place in layout))
    assert learned(cli) == {place: label for place, label in layout.items() if label}


def test_the_opened_directory_s_own_name_counts_and_can_be_overridden(cli, tmp_path):
    put(tmp_path, ["maildir:Trash/Old", "maildir:Held/A", "maildir:Sent", "maildir:Sent/.Old"])
    put(tmp_path, ["maildir:spam", "maildir:spam/.Sent"])  # an account
    assert cli.status(tmp_path / "Trash")["skipped"] == {"trash": 1}
    assert cli.status(tmp_path / "Held", "--folder", "Held=chats")["skipped"] == {"chats": 1}
    assert cli.status(tmp_path / "Sent")["skipped"] == {"sent": 2}
    (file,) = (tmp_path / "Sent/cur").iterdir()
    assert cli.status(file)["skipped"] == cli.status(file.parent)["skipped"] == {"sent": 1}
    assert cli("learn", "--filed", tmp_path / "spam").stdout.startswith(b"1 new ham")


def test_a_directory_with_an_inbox_and_a_special_folder_is_an_account(cli, tmp_path):
    layout = {"mbox:x/spam/Inbox": "ham", "mbox:x/spam/Work": "ham", "mbox:x/spam/Junk": "spam"}
    layout |= {"mbox:y/chat/Inbox": "ham", "mbox:y/chat/Sent": None}
    layout |= {"mbox:y/chat/Trash/Inbox": None, "mbox:y/chat/Trash/Junk": None}
    put(tmp_path, layout)
    cli("learn", "--filed", tmp_path / "x/spam", tmp_path / "y")
    assert learned(cli) == {place: label for place, label in layout.items() if label}


def test_a_linked_folder_takes_its_role_from_either_name(cli, tmp_path):
    spam = ["maildir:store/f1", "maildir:M/Quarantine", "mbox:M/held", "maildir:store/Junk"]
    spam += ["maildir:store/f2", "file:store/f3/1.eml"]
    put(tmp_path, [*spam, "maildir:M/INBOX"])
    links = {"M/Junk": "../store/f1", "M/Spam": "Quarantine", "M/Bulk": "held"}
    links |= {"M/Other": "../store/Junk", "Junk": "store/f2", "Spam": "store/f3"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(target)
    cli("learn", "--filed", tmp_path / "M", tmp_path / "Junk", tmp_path / "Spam/1.eml")
    assert learned(cli) == {**dict.fromkeys(spam, "spam"), "maildir:M/INBOX": "ham"}


@pytest.mark.parametrize("link", [".Junk", ".Unwanted"])
def test_a_folder_has_its_real_path_whichever_name_sorts_first(tmp_path, link):
    real = write_maildir(tmp_path / "M/.Spam", [message()])
    (tmp_path / "M" / link).symlink_to(".Spam")
    (tmp_path / "A").mkdir()
    (tmp_path / "A/Held").symlink_to(real)
    (folder,) = discover([tmp_path / "A", tmp_path / "M"]).folders
    assert folder.path == real
    assert Folder.from_json(json.loads(json.dumps(folder.as_json()))) == folder


def test_a_view_never_cancels_the_role_of_another_copy(cli, tmp_path):
    real = ["INBOX", "[Gmail]/Spam", "[Gmail]/Gesendet", "[Gmail]/Papierkorb"]
    for name in real:
        write_maildir(tmp_path / "G" / name, [message(name)])
    write_maildir(tmp_path / "G/INBOX", [message("Archived")], flags="ST")
    write_maildir(tmp_path / "G/[Gmail]/Alle Nachrichten", map(message, [*real, "Archived"]))
    write_maildir(tmp_path / "G/[Gmail]/Wichtig", [message("[Gmail]/Gesendet")])
    status = cli.status(tmp_path / "G")
    assert (status["messages"], status["duplicates"]) == (3, 2)
    assert status["skipped"] == {"deleted": 1, "sent": 3, "trash": 2}
    result = cli("learn", "--filed", tmp_path / "G")
    assert result.stdout == b"1 new spam, 2 new ham, 2 left out by folder or flag\n"
    assert learned(cli) == {"INBOX": "ham", "Archived": "ham", "[Gmail]/Spam": "spam"}


def test_the_real_folder_wins_over_a_forged_gmail_label(cli, tmp_path):
    forged = {"INBOX": ["Spam", "Trash", "Held"], "Junk": ["Sent"], "Sent": ["Inbox"]}
    forged |= {"Held": ["Inbox"], "Archive": ["Spam"]}
    (tmp_path / "bird").mkdir()
    for name, claims in forged.items():
        mail = [message(f"{name} {x}", headers=f"X-Gmail-Labels: {x}\n") for x in claims]
        write = write_maildir if name == "INBOX" else write_mbox
        write(tmp_path / "bird" / name, mail)
    assert cli.status(tmp_path / "bird")["skipped"] == {"sent": 1}
    cli("learn", "--filed", tmp_path / "bird", "--folder", "Held=junk")
    assert learned(cli) == {
        **dict.fromkeys(["INBOX Spam", "INBOX Trash", "INBOX Held"], "ham"),
        **dict.fromkeys(["Junk Sent", "Held Inbox", "Archive Spam"], "spam"),
    }
