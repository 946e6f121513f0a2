"""The watcher as the real spamc sees it."""

import socket
import subprocess
import zlib

from benchmarks.watcher import Watcher
from tests.actions.mail import held, like
from tests.actions.test_real_programs import recipe
from tests.support import message, run

SPAM, HAM = like("spam"), like("ham")


def spamc(watcher, *options, input, expect=0):
    return run(*watcher.spamc, *options, input=input, expect=expect, timeout=30).stdout


def ask(watcher, request):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(30)
        connection.connect(str(watcher.socket))
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return connection.recv(4096)


def test_spamc_gets_what_classify_gives(taught, inbox):
    with Watcher(taught.home, inbox) as watcher:
        assert watcher.socket.stat().st_mode & 0o777 == 0o600
        forged = b"X-Mailtriage: ham\n" + SPAM
        for raw in (forged, HAM, HAM.replace(b"\n", b"\r\n"), HAM + b"More.\n" * 200_000):
            wanted = taught("classify", "-p", "-e", input=raw).stdout
            for options in ([], ["--headers"]):
                assert spamc(watcher, *options, input=raw) == wanted
        assert float(spamc(watcher, "-c", input=SPAM, expect=1).removesuffix(b"/5.0\n")) >= 5
        assert float(spamc(watcher, "-c", input=HAM).removesuffix(b"/5.0\n")) <= 0
        assert spamc(watcher, "-y", input=SPAM) == b"MAILTRIAGE_SPAM"
        assert b"spam; score=" in spamc(watcher, "-r", input=SPAM)
        assert b"score=" not in spamc(watcher, "-r", input=HAM)
        assert b"ham; score=" in spamc(watcher, "-R", input=HAM)
        assert b"SPAMD" in spamc(watcher, "-K", input=b"")
        packed = zlib.compress(SPAM)  # Debian's spamc is built without -z
        head = b"CHECK SPAMC/1.5\r\nCompress: zlib\r\nContent-length: %d\r\n\r\n" % len(packed)
        assert b"Spam: True" in ask(watcher, head + packed)
        taught("rule", "--spam", "ann@example.com")
        assert b"; rule\n" in spamc(watcher, input=message())


def test_spamc_teaches_and_forgets(cli, inbox):
    with Watcher(cli.home, inbox) as watcher:
        assert b"unsure; score=0.5000" in spamc(watcher, input=like("spam", 1))
        assert b"successfully" in spamc(watcher, "-L", "spam", input=SPAM)
        assert b"already" in spamc(watcher, "-L", "spam", input=SPAM)
        spamc(watcher, "-L", "ham", input=HAM)
        assert b"; labelled\n" in spamc(watcher, input=SPAM)
        watcher.until(lambda: b"score=0.9" in spamc(watcher, input=like("spam", 1)))
        assert b"successfully" in spamc(watcher, "-L", "forget", input=SPAM)
        assert b"labelled" not in spamc(watcher, input=SPAM)
    assert cli.status()["labelled"] == {"spam": 0, "ham": 1}


def test_bad_requests_are_refused_and_hold_up_no_other(taught, inbox):
    head, bomb = b"CHECK SPAMC/1.5\r\n", zlib.compress(bytes(65 << 20))
    requests = {
        b"Secret\r\n\r\n": b"76",
        head + b"\r\nSecret": b"76",
        head + b"Content-length: -1\r\n\r\n": b"76",
        head + b"Content-length: 99\r\n\r\nSecret": b"76",
        head + b"User: Secret\r\n" * 700: b"76",
        b"SECRET SPAMC/1.5\r\nContent-length: 0\r\n\r\n": b"76",
        head + b"Content-length: 99999999999\r\n\r\n": b"65",
        head + b"Compress: zlib\r\nContent-length: 6\r\n\r\nSecret": b"65",
        head + b"Compress: zlib\r\nContent-length: %d\r\n\r\n%s" % (len(bomb), bomb): b"65",
        b"TELL SPAMC/1.5\r\nSet: local\r\nContent-length: 6\r\n\r\nSecret": b"65",
    }
    with Watcher(taught.home, inbox) as watcher:
        stalled = [socket.socket(socket.AF_UNIX) for _ in range(20)]
        for connection in stalled:
            connection.connect(str(watcher.socket))
            connection.sendall(head)
        for request, code in requests.items():
            assert ask(watcher, request).split()[1] == code
        calls = [subprocess.Popen([*watcher.spamc, "-c"], stdin=-1, stdout=-1) for _ in range(50)]
        for call in calls:
            call.stdin.write(SPAM)
            call.stdin.close()
        assert {call.wait(30) for call in calls} == {1}
        for connection in stalled:
            with connection:
                assert b"EX_TIMEOUT" in connection.recv(100)
        assert "secret" not in watcher.log.lower()


def test_under_procmail_mail_is_filed_or_else_delivered_unchanged(taught, inbox, tmp_path):
    rules = recipe("procmail with spamc", taught, tmp_path)
    with Watcher(taught.home, inbox):
        run("procmail", "-m", rules, input=SPAM)
    run("procmail", "-m", rules, input=like("spam", 1))
    (junked,) = held(inbox / ".Junk")
    assert junked.startswith(b"X-Mailtriage: spam;")
    assert SPAM in junked
    assert [raw.rstrip() for raw in held(inbox)] == [like("spam", 1).rstrip()]


def test_a_damaged_store_lets_mail_through(taught, inbox):
    with Watcher(taught.home, inbox) as watcher:
        spamc(watcher, input=SPAM)
        for path in taught.home.glob("labels.sqlite3*"):
            path.unlink()
        assert spamc(watcher, input=SPAM) == SPAM
        assert "is missing" in watcher.log
