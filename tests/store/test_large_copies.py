import base64
import random

from tests.actions.mail import held
from tests.support import message, write_maildir

SIZE = 2_000_000


def large(number):
    noise = random.Random(number).randbytes(SIZE)
    return message(f"Large {number}", base64.encodebytes(noise).decode())


def test_each_is_stored_once_however_many_backups_there_are(cli, tmp_path):
    mail = [large(number) for number in range(3)]
    for raw in mail:
        cli("learn", "--spam", "-", input=raw)
    assert len(list(cli.home.glob("backups/labels-*"))) == 2
    assert sum(path.stat().st_size for path in cli.home.rglob("*")) < 1.6 * 3 * SIZE
    cli("export", "--format", "maildir", "--output", tmp_path / "out")
    assert held(tmp_path / "out/spam") == sorted(mail)
    cli("learn", "--forget", "-", input=mail[0])
    assert len(list(cli.home.glob("copies/*"))) == 2


def test_one_that_a_kill_left_unwritten_keeps_its_label_and_is_finished_later(cli, tmp_path):
    cli("learn", "--spam", "-", input=large(0))
    (file,) = cli.home.glob("copies/*")
    file.unlink()
    result = cli("export", "--format", "maildir", "--output", tmp_path / "start")
    assert b"Only the start" in result.stderr
    assert large(0).startswith(*held(tmp_path / "start/spam"))
    box = write_maildir(tmp_path / "box", [large(0)])
    cli("status", box)
    next(box.glob("cur/*")).unlink()
    cli("export", "--format", "maildir", "--output", tmp_path / "whole")
    assert held(tmp_path / "whole/spam") == [large(0)]
