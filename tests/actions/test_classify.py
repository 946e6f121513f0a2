import re
import subprocess
from contextlib import ExitStack

import pytest

from mailtriage.mail.stamp import stamped
from tests.actions.mail import like
from tests.support import COMMAND, message, sorted_sample, write_maildir

HEADER = rb"X-Mailtriage: (spam|ham|unsure); score=[01]\.\d{6}(; labelled)?"
ENVELOPE = b"From ann@example.com Mon Jan  5 10:00:00 2026\n"


@pytest.mark.parametrize(("kind", "code"), [("spam", 0), ("ham", 1)])
def test_exit_codes_are_bogofilters(taught, kind, code):
    assert taught("classify", input=like(kind), expect=code).stdout.startswith(kind.encode())
    header, rest = taught("classify", "-p", "-e", input=like(kind)).stdout.split(b"\n", 1)
    assert re.fullmatch(HEADER, header)[1] == kind.encode()
    assert rest == like(kind)


def test_line_ends_and_the_from_line_are_kept_and_change_no_score(taught):
    raw = like("spam")
    header = taught("classify", "-p", input=raw).stdout.removesuffix(raw)
    crlf = taught("classify", "-p", input=raw.replace(b"\n", b"\r\n")).stdout
    assert crlf == (header + raw).replace(b"\n", b"\r\n")
    assert taught("classify", "-p", input=ENVELOPE + raw).stdout == ENVELOPE + header + raw


def test_a_forged_header_is_replaced(taught):
    raw = like("spam")
    forged = b"X-Mailtriage: ham\n" + raw.replace(b"\n\n", b"\nx-mailtriage : ham;\n\t0\n\n", 1)
    header, rest = taught("classify", "-p", input=forged).stdout.split(b"\n", 1)
    assert header.startswith(b"X-Mailtriage: spam")
    assert rest == raw


@pytest.mark.parametrize(
    "raw", [b"", b"\nbody", b"no header", b"A: b", b"\xff\0", message(body="X-Mailtriage: ham")]
)
def test_stamping_changes_no_other_byte(raw):
    assert stamped(raw, "ham") == b"X-Mailtriage: ham\n" + raw


def test_the_persons_own_label_wins(taught):
    taught("learn", "--ham", "-", input=like("spam"))
    assert taught("classify", input=like("spam"), expect=1).stdout.endswith(b"; labelled\n")


def test_with_no_filter_mail_is_unsure_and_passes_whole(cli):
    assert cli("classify", "-p", input=message(), expect=2).stdout.endswith(message())
    assert not cli.home.exists()
    cli("learn", "--spam", "-", input=message("Only spam"))
    assert cli("classify", "-p", "-e", input=message()).stdout.startswith(b"X-Mailtriage: unsure")


def test_with_a_damaged_home_the_message_passes_whole_and_exits_3(taught):
    (taught.home / "labels.sqlite3").write_bytes(b"rubbish" * 2000)
    result = taught("classify", "-p", "-e", input=b"X-Mailtriage: spam\n" + message(), expect=3)
    assert result.stdout == message()
    assert b"damaged" in result.stderr


def test_bad_usage_is_never_taken_for_a_verdict(cli, tmp_path):
    for arguments in (["--nonsense"], ["-p", tmp_path], [tmp_path / "missing"]):
        cli("classify", *arguments, input=message(), expect=3)


def test_output_that_cannot_be_written_exits_3(cli, tmp_path):
    (tmp_path / "out").touch()
    with (tmp_path / "out").open("rb") as unwritable:
        command = [*COMMAND, "classify", "-p", "-e"]
        result = subprocess.run(command, input=message(), stdout=unwritable, stderr=subprocess.PIPE)
    assert (result.returncode, len(result.stderr.splitlines())) == (3, 1)


def test_a_mailbox_gets_a_line_for_each_message(taught, tmp_path):
    box = write_maildir(tmp_path / "box", [like("spam"), like("ham")])
    lines = taught("classify", box).stdout.decode().splitlines()
    assert sorted(line.split("\t")[0] for line in lines) == ["ham", "spam"]


def test_twenty_deliveries_and_a_learn_at_once_lose_nothing(taught, tmp_path):
    spam, ham = sorted_sample(tmp_path, 600)
    raw = like("spam")
    (tmp_path / "message").write_bytes(raw)
    with ExitStack() as stack:

        def start(*arguments):
            file = stack.enter_context((tmp_path / "message").open("rb"))
            process = subprocess.Popen([*COMMAND, *arguments], stdin=file, stdout=subprocess.PIPE)
            return stack.enter_context(process)

        learn = start("learn", "--spam", spam, "--ham", ham)
        for delivery in [start("classify", "-p") for _ in range(20)]:
            assert delivery.communicate()[0].split(b"\n", 1)[1] == raw
            assert delivery.returncode == 0
        assert learn.wait() == 0
    assert sum(taught.status()["labelled"].values()) == 600


def test_classify_loads_no_heavy_library_even_to_fit_a_filter(taught):
    (taught.home / "cache/filter.bin").unlink()
    environment = taught.environment | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = taught("classify", input=like("spam"), env=environment).stderr
    assert b"numpy" in imports
    assert not re.findall(rb"\| +(textual|sklearn|nltk|scipy)\b", imports)
