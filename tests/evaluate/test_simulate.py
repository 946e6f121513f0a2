import json

import pytest

from tests.support import sample, sorted_sample


@pytest.fixture
def trec(tmp_path):
    for part in ("data", "full"):
        (tmp_path / "corpus" / part).mkdir(parents=True)
    lines = []
    for number, (raw, label) in enumerate(sample()[:300], 1):
        (tmp_path / f"corpus/data/inmail.{number}").write_bytes(raw)
        lines.append(f"{label} ../data/inmail.{number}\n")
    (tmp_path / "corpus/full/index").write_text("".join(lines))
    return tmp_path / "corpus"


def simulate(cli, *options):
    return json.loads(cli("simulate", *options, "--json").stdout)


def test_choosing_beats_chance_and_the_home_is_untouched(cli, trec, home):
    ours, chance = (
        simulate(cli, trec, "--keys", 60, "--runs", 2, "--sampler", name)
        for name in ("anytime", "random")
    )
    assert [run["messages"] for run in ours["runs"]] == [240, 240]
    assert ours["curve"][-1]["error"] < chance["curve"][-1]["error"] / 2
    assert not home.exists()


@pytest.mark.parametrize(("filter", "sampler"), [("bayes", "literal"), ("network", "exact")])
def test_the_papers_systems_run_in_batches(cli, trec, filter, sampler):
    options = "--filter", filter, "--sampler", sampler, "--batch", 40, "--keys", 160, "--runs", 1
    curve = simulate(cli, trec, *options)["curve"]
    assert [point["keys"] for point in curve] == [40, 80, 120, 160]
    assert curve[-1]["error"] < curve[0]["error"]


def test_two_mailboxes_thinned_with_a_teacher_who_slips(cli, tmp_path):
    options = "--spam-share", 0.1, "--slip-rate", 0.3, "--keys", 20, "--runs", 1
    (run,) = simulate(cli, *sorted_sample(tmp_path, 300), *options)["runs"]
    assert run["spam"] / run["messages"] == pytest.approx(0.1, abs=0.01)
    assert 0 < run["slips"] <= run["points"][-1]["wrong"]


def test_a_misfiled_start_saves_keys_and_a_backwards_one_is_turned_round(cli, trec):
    options = trec, "--keys", 40, "--every", 20, "--runs", 2, "--whole"
    plain, filed, backwards = (
        simulate(cli, *options, *more) for more in ((), ("--misfiled", 0.05), ("--misfiled", 0.95))
    )
    assert [run["misfiled"] for run in filed["runs"]] == pytest.approx([15, 15], abs=6)
    assert filed["curve"][-1]["error"] < 0.6 * plain["curve"][-1]["error"]
    assert backwards["curve"][-1]["error"] < 0.2  # it starts at 0.95


def test_a_pool_that_runs_out_ends_with_nothing_wrong(cli, trec):
    text = cli("simulate", trec, "--size", 12, "--runs", 1).stdout.decode()
    assert "Keys until 0.10% is wrong: 12" in text.splitlines()
    assert "┌─" in text


def test_a_bad_index_names_its_line(cli, trec):
    (trec / "full/index").write_text("spam ../data/inmail.1\nmaybe ../data/inmail.2\n")
    assert b"line 2" in cli("simulate", trec, expect=1).stderr
