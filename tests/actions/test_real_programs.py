"""Our output in the hands of the programs that it is meant for."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.actions.mail import held, labelled, like
from tests.support import COMMAND, message, run, write_maildir

DELIVERY_PAGE = Path(__file__).parents[2] / "docs/delivery.md"


def recipe(agent, cli, folder):
    """The documented recipe, in a file that points it at this test's home and Maildir."""
    text = re.search(rf"## {agent}\n.*?```\n(.*?)```", DELIVERY_PAGE.read_text(), re.DOTALL)[1]
    command = shlex.join(["env", f"MAILTRIAGE_HOME={cli.home}", *COMMAND])
    text = text.replace("$HOME/.local/share/mailtriage", str(cli.home))
    text = text.replace("$HOME/.local/bin/mailtriage", command).replace("$HOME", str(folder))
    path = folder / "recipe"
    path.write_text(text)
    path.chmod(0o600)
    return path


@pytest.mark.parametrize("agent", ["procmail", "maildrop"])
def test_the_documented_recipe_files_spam_and_survives_a_damaged_home(taught, tmp_path, agent):
    inbox = write_maildir(tmp_path / "Maildir", [])
    junk = write_maildir(inbox / ".Junk", [])
    arguments = ["-m"] * (agent == "procmail") + [recipe(agent, taught, tmp_path)]
    for kind, folder in (("spam", junk), ("ham", inbox)):
        run(agent, *arguments, input=like(kind))
        (delivered,) = held(folder)
        assert delivered.startswith(b"X-Mailtriage: %s;" % kind.encode())
        assert like(kind) in delivered
    (taught.home / "labels.sqlite3").write_bytes(b"rubbish" * 2000)
    run(agent, *arguments, input=like("spam", 1))
    assert any(like("spam", 1) in raw for raw in held(inbox))
    shutil.rmtree(taught.home)  # with no labels, all mail is unsure
    unsure = write_maildir(inbox / ".Unsure", [])
    run(agent, *arguments, input=like("ham", 1))
    assert len(held(unsure)) == 1


@pytest.mark.parametrize(("format", "suffix"), [("maildir", ""), ("mbox", ".mbox")])
def test_bogofilter_trains_on_an_export(taught, tmp_path, format, suffix):
    taught("export", "--format", format, "--output", tmp_path / "out")
    words = ["-C", "-d", tmp_path / "words"]
    for kind, option in (("spam", "-s"), ("ham", "-n")):
        said = run("bogofilter", *words, option, "-vMB", tmp_path / f"out/{kind}{suffix}")
        assert b" %d messages" % len(labelled(kind)) in said.stdout + said.stderr
    run("bogofilter", *words, input=like("spam"), expect=0)
    run("bogofilter", *words, input=like("ham"), expect=1)


def test_notmuch_applies_an_export(cli, tmp_path):
    ids = [b'<"a"@x>', b"<a%20b@x>", b"<a b@x>", b"<a(b)*@x>", b"bare@x", b"(note) <c@x> more"]
    ids += [b"<unclosed@x", b"(<not@x>) <d@x>", b"\n <folded@x>"]
    ids += [b"<%s@x>" % (b"e" * length) for length in range(185, 200)]
    spam = [message(f"S{n}").replace(b"<S%d@example.com>" % n, id) for n, id in enumerate(ids)]
    spam.append(re.sub(rb"Message-ID.*\n", b"", message("None")))
    root = tmp_path / "mail"
    cli(
        *("learn", "--spam", write_maildir(root / "a", spam)),
        *("--ham", write_maildir(root / "b", [message("Good")])),
    )
    (tmp_path / "config").write_text(f"[database]\npath={root}\n[new]\ntags=inbox;mine\n")
    config = f"--config={tmp_path / 'config'}"
    run("notmuch", config, "new")
    exported = cli("export", "--format", "notmuch", "--output", "-")
    assert b"Message-ID" not in exported.stderr
    tags = exported.stdout
    assert not run("notmuch", config, "tag", "--batch", input=tags).stderr
    queries = b"tag:spam\ntag:ham\ntag:inbox\ntag:mine\n"
    counts = run("notmuch", config, "count", "--batch", input=queries).stdout
    assert list(map(int, counts.split())) == [len(spam), 1, 1, len(spam) + 1]
