import csv
import io
import json
import mailbox
import shutil

import pytest

from tests.actions.mail import held, labelled, like
from tests.support import message, sample, snapshot, write_maildir


def export(cli, format, output, *more, **options):
    return cli("export", *more, "--format", format, "--output", output, **options)


def in_mbox(path):
    box = mailbox.mbox(path, create=False)
    return sorted(box.get_bytes(key) for key in box.iterkeys())


@pytest.fixture
def fresh(tmp_path):
    return write_maildir(tmp_path / "fresh", [like("spam"), like("ham")])


@pytest.mark.parametrize(("format", "suffix"), [("maildir", ""), ("mbox", ".mbox")])
def test_a_corpus_keeps_labels_apart_from_verdicts(taught, fresh, tmp_path, format, suffix):
    out, read = tmp_path / "out", in_mbox if suffix else held
    taught("index", fresh)
    export(taught, format, out, "--all")
    for kind in ("spam", "ham"):
        found = [raw.replace(b"\n>From ", b"\nFrom ") for raw in read(out / f"{kind}{suffix}")]
        assert sorted(found) == sorted(r.replace(b"\n>From ", b"\nFrom ") for r in labelled(kind))
        assert read(out / f"predicted-{kind}{suffix}") == [like(kind)]
    manifest = json.loads((out / "manifest.json").read_text())
    assert manifest["messages"] == 302
    assert manifest["counts"]["spam"] == len(labelled("spam"))
    assert manifest["how_labels_were_made"] == {"imported": 300}
    assert manifest["first_received"] < manifest["last_received"]


def test_deleted_mail_goes_out_byte_for_byte(cli, tmp_path):
    odd = [
        message("Windows").replace(b"\n", b"\r\n"),
        message("Unended").rstrip(),
        message("Quotes", "From here\n>From there\n\n\n") + b"\xff\x00\n",
    ]
    cli("learn", "--spam", write_maildir(tmp_path / "gone", odd))
    shutil.rmtree(tmp_path / "gone")
    export(cli, "maildir", tmp_path / "out")
    assert held(tmp_path / "out/spam") == sorted(odd)


def test_trec_is_in_arrival_order_and_says_whose_judgement_each_line_is(taught, fresh, tmp_path):
    out = tmp_path / "out"
    taught("index", fresh)
    export(taught, "trec", out, "--all")

    def listed(name):
        lines = map(str.split, (out / name / "index").read_text().splitlines())
        return [((out / name / path).read_bytes(), label) for label, path in lines]

    def ids(mail):
        return [(raw.split(b"\nMessage-ID: ")[1].split()[0], label) for raw, label in mail]

    assert ids(listed("labelled")) == ids(sample()[:300])
    assert sorted(listed("predicted")) == sorted((like(kind), kind) for kind in ("spam", "ham"))
    assert len(listed("full")) == 302


def test_json_says_where_each_label_came_from(taught, fresh):
    taught("learn", "--ham", "-", input=message("By key"))
    records = taught.records(fresh)
    assert [r["source"] for r in records if r["subject"] == "By key"] == ["user"]
    assert sorted(r["label"] for r in records if r["source"] == "predicted") == ["ham", "spam"]
    assert sum(r["source"] == "imported" for r in records) == 300
    assert [r["received"] for r in records] == sorted(r["received"] for r in records)
    assert all(0 <= r["score"] <= 1 for r in records)


def test_csv_cells_cannot_become_formulas(cli, tmp_path):
    subjects = ["=1+1", "+2", "-3", "@SUM(A4)", "=?utf-8?q?=3D5?="]
    mail = [message(subject, '\t=6,"x"\n=7', sender="=8@example.com") for subject in subjects]
    cli("learn", "--spam", write_maildir(tmp_path / "box", mail))
    rows = list(csv.DictReader(io.StringIO(export(cli, "csv", "-").stdout.decode())))
    assert {row["subject"] for row in rows} == {"'=1+1", "'+2", "'-3", "'@SUM(A4)", "'=5"}
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@\t"))]


def test_notmuch_ids_are_quoted_and_conflicts_are_reported(cli, tmp_path):
    quoted = message("Quoted").replace(b"<Quoted@", b'<"a"@')
    spam = write_maildir(tmp_path / "a", [quoted, message("Shared", "Buy")])
    ham = write_maildir(tmp_path / "b", [message("Shared", "Lunch")])
    cli("learn", "--spam", spam, "--ham", ham)
    result = export(cli, "notmuch", "-")
    (line,) = result.stdout.decode().splitlines()
    assert line.startswith("+spam -inbox")
    assert line.endswith(' -- id:"""a""@example.com"')
    assert b"Shared@example.com" in result.stderr


def test_a_notmuch_export_counts_what_it_tags(cli, tmp_path, maildir):
    for option in ("--spam", "--ham"):
        cli("learn", option, "-", input=message(option))
    result = export(cli, "notmuch", "-", "--all", maildir)
    unsure = sum(line.startswith(b"+predicted-unsure") for line in result.stdout.splitlines())
    assert unsure > 0
    assert b" %d predicted unsure" % unsure in result.stderr


@pytest.mark.parametrize(
    "id", [b"<caf\xe9@x>", b"<=?utf-8?q?a?=@x>", b"<a\x01b@x>", b"< >", b"a  b"]
)
def test_an_id_that_notmuch_may_read_another_way_is_reported(cli, tmp_path, id):
    cli(
        "learn",
        "--spam",
        write_maildir(tmp_path / "a", [message().replace(b"<Hello@example.com>", id)]),
    )
    assert b"and not tag it" in export(cli, "notmuch", "-").stderr


def test_export_never_overwrites_or_writes_in_a_mailbox(cli, fresh, tmp_path):
    (tmp_path / "taken").write_text("mine")
    (tmp_path / "link").symlink_to(fresh)
    (tmp_path / "dangling").symlink_to(tmp_path / "nowhere")
    before = snapshot(tmp_path)
    for name in ("taken", "dangling", "fresh/out", "link/cur/out", "no/folder"):
        result = export(cli, "jsonl", tmp_path / name, fresh, expect=1)
        assert len(result.stderr.splitlines()) == 1
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(("format", "suffix"), [("maildir", ""), ("mbox", ".mbox")])
def test_learning_an_export_gives_the_same_labels_and_verdicts(taught, tmp_path, format, suffix):
    later = write_maildir(tmp_path / "later", [raw for raw, _ in sample()[300:360]])
    out = tmp_path / "out"
    export(taught, format, out)
    before = taught.records(later)
    shutil.rmtree(taught.home)
    taught("learn", "--spam", out / f"spam{suffix}", "--ham", out / f"ham{suffix}")
    after = taught.records(later)
    assert [(r["id"], r["label"]) for r in after] == [(r["id"], r["label"]) for r in before]
    assert [r["score"] for r in after] == pytest.approx([r["score"] for r in before], abs=1e-3)


def test_verdicts_in_an_export_are_not_taken_for_filed_mail(taught, fresh, tmp_path):
    taught("index", fresh)
    export(taught, "maildir", tmp_path / "out", "--all")
    said = taught("learn", "--filed", tmp_path / "out").stdout
    assert b"300 already known" in said
    assert b"new" not in said
