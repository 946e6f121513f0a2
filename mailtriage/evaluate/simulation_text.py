"""A simulation as a table with a plot, and as JSON."""

from dataclasses import asdict

from uniplot import plot_to_string

from mailtriage.evaluate.simulation import Simulation
from mailtriage.evaluate.tables import percent, table

GOALS = (0.01, 0.005, 0.0025, 0.001)
TABLE_ROWS = 30


def as_text(simulation: Simulation) -> str:
    trial, runs, curve = simulation.trial, simulation.runs, simulation.curve()
    rows = [(f"{keys:,}", percent(error, 3), f"{cpu:.1f}") for keys, error, cpu in curve]
    step = -(-len(rows) // TABLE_ROWS)
    lines = [
        f"{trial.filter} filter, {trial.sampler.method} sampling, mean of {len(runs)} runs on "
        f"{runs[0].messages:,} messages ({percent(runs[0].spam / runs[0].messages, 0)} spam)",
        "",
        table(("Keys", "Wrong", "CPU seconds"), rows[step - 1 :: step]),
        "",
        plot_to_string(
            [100 * max(error, 0.1 / runs[0].messages) for _, error, _ in curve],
            [keys for keys, _, _ in curve],
            title="Wrong verdicts in the whole pool, by keys",
            lines=True,
            color=False,
            character_set="braille",
            height=10,
            y_as_log=True,
            y_unit="%",
        ),
        "",
    ]
    for goal in GOALS:
        keys = simulation.keys_until(goal)
        lines.append(f"Keys until {percent(goal)} is wrong: {keys or f'more than {curve[-1][0]}'}")
    if trial.slip_rate:
        slips, again = sum(r.slips for r in runs), sum(r.slips_offered_again for r in runs)
        asked = sum(run.rechecks for run in runs)
        lines.append(f"Slips offered again: {again} of {slips}, in {asked} second looks")
    return "\n".join(lines)


def as_json(simulation: Simulation) -> dict[str, object]:
    return {
        "curve": [
            {"keys": keys, "error": error, "cpu_seconds": cpu}
            for keys, error, cpu in simulation.curve()
        ],
        "keys_until": {str(goal): simulation.keys_until(goal) for goal in GOALS},
        **asdict(simulation),
    }
