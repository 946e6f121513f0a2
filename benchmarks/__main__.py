"""python -m benchmarks CORPORA SCRATCH [PART...]"""

import os
from importlib import import_module
from pathlib import Path

import click

from benchmarks.bench import Bench

PARTS = (
    "keys",
    "filing",
    "takeout",
    "peers",
    "slips",
    "conditions",
    "delivery",
    "young",
    "deleted",
    "imported",
    "report",
    "keeping_up",
    "redacted",
    "papers",
    "first_pass",
    "waiting",
    "taught",
    "commands",
    "one_more",
    "watching",
    "server",
    "scale",
)


@click.command()
@click.argument("corpora", type=click.Path(exists=True, path_type=Path))
@click.argument("scratch", type=click.Path(path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--only", type=click.Choice(["spamassassin", "trec07p"]), help="Use one corpus.")
def main(corpora: Path, scratch: Path, parts: tuple[str, ...], only: str | None) -> None:
    """CORPORA holds spamassassin/, trec07p/ and formats/. SCRATCH needs 20 GB for `scale`."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in the product
    scratch.mkdir(parents=True, exist_ok=True)
    names = (only,) if only else ("spamassassin", "trec07p")
    for part in parts or PARTS:
        print(f"\n## {part}", flush=True)
        import_module(f"benchmarks.{part}").run(Bench(corpora.resolve(), scratch.resolve(), names))


if __name__ == "__main__":
    main()
