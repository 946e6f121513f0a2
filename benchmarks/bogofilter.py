"""bogofilter, as a peer."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def train(folder: Path, messages: Sequence[tuple[bool, Path]]) -> None:
    for flag, wanted in (("-s", True), ("-n", False)):
        _on_files(folder, flag, [file for spam, file in messages if spam == wanted])


def judge(folder: Path, files: Sequence[Path]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each file's score, and whether it is spam at bogofilter's own cut-off."""
    results: dict[str, tuple[float, bool]] = {}
    for line in _on_files(folder, "-T", files).splitlines():
        file, verdict, score = line.split()
        results.setdefault(file, (float(score), verdict == "S"))
    scores, called = zip(*(results[str(file)] for file in files), strict=True)
    return np.array(scores), np.array(called)


def fewest_errors(scores: NDArray[np.floating], spam: NDArray[np.bool_]) -> int:
    """At the cut-off that turns out best."""
    cutoffs = np.unique(scores)
    missed = np.searchsorted(np.sort(scores[spam]), cutoffs, "left")
    lost = np.sum(~spam) - np.searchsorted(np.sort(scores[~spam]), cutoffs, "left")
    return int((missed + lost).min())


def _on_files(folder: Path, flag: str, files: Sequence[Path]) -> str:
    names = "".join(f"{file}\n" for file in files)
    command = ["bogofilter", "-C", "-d", str(folder), flag, "-b"]
    return subprocess.run(command, input=names, capture_output=True, text=True, timeout=3600).stdout
