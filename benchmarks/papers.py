"""The claims of both papers, with their own systems."""

import json
import subprocess
from dataclasses import replace

import numpy as np

from benchmarks.bench import MAILTRIAGE, Bench, environment, seconds, show
from benchmarks.keys import corpus_for, measure
from mailtriage.evaluate.simulation import Simulation, Trial
from mailtriage.learn.sampling import Method, Sampler

BATCH = 100


def run(bench: Bench) -> None:
    for name in bench.names:
        _segal(bench, name)
        _fu(bench, name)


def _segal(bench: Bench, name: str) -> None:
    corpus = corpus_for(bench, name, "papers")
    pool = len(corpus.pool.rows) * 4 // 5
    literal = Trial("bayes", Sampler(Method.LITERAL, BATCH), keys=3000, every=BATCH)
    for method in (Method.LITERAL, Method.EXACT):
        trial = replace(literal, sampler=Sampler(method, BATCH))
        _show_cost(measure(f"{name}, {method}", corpus, trial))
    keys = min(15_000, pool // 2000 * 1000)
    measure(f"{name}, random", corpus, Trial("bayes", Sampler(Method.RANDOM, 1000), keys, 1000))
    for size in (pool // 8, pool // 4, pool // 2):
        trial = replace(literal, keys=min(2000, size // BATCH * BATCH), size=size)
        measure(f"{name}, literal, pool of {size:,}", corpus, trial)


def _show_cost(result: Simulation) -> None:
    for goal in (0.0025, 0.001):
        points = [p for run in result.runs for p in run.points if p.keys == result.keys_until(goal)]
        if points:
            cpu, scored = np.mean([(p.cpu_seconds, p.scored) for p in points], axis=0)
            show(f"  to {goal:.2%}: CPU / messages scored", f"{cpu:.1f} s / {scored:,.0f}")


def _fu(bench: Bench, name: str) -> None:
    home = bench.empty(f"papers-labels-{name}")
    spam, ham = bench.mbox(name, True), bench.mbox(name, False)
    seconds(home, MAILTRIAGE, "learn", "--spam", spam, "--ham", ham)
    for filter in ("network", "svm"):
        command = [MAILTRIAGE, "report", "--labels-only", "--filter", filter, "--json"]
        report = json.loads(subprocess.check_output(command, env=environment(home), timeout=3600))
        show(f"{name}, {filter}: chronological accuracy", f"{report['ccv']['accuracy']:.2%}")
        for kind in ("shuffled", "shuffled_windows"):
            found = report[kind]
            show(
                f"  {kind}",
                f"{found['accuracy']:.2%}, gap {found['gap']:+.2%}, p {found['p_value']:.2g}",
            )
