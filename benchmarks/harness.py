"""Timing one of our jobs beside its peer, on the same data in the same run."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
_PATIENCE = 3.0  # seconds after which a job is not repeated
_REPEATS = 7


@dataclass(frozen=True)
class Job:
    """`ours` and `theirs` each do the work and return its seconds."""

    name: str
    peer: str
    target: float
    ours: Callable[[], float]
    theirs: Callable[[], float]


def seconds(work: Callable[[], object]) -> float:
    """The median time of up to seven runs, after one to warm up."""
    work()
    times: list[float] = []
    while len(times) < _REPEATS and sum(times) < _PATIENCE:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return sorted(times)[len(times) // 2]


def r_seconds(data: pd.DataFrame, setup: str, work: str, warm: str | None = None) -> float:
    """The same for R code, with the data in `d`. `warm` is a cheaper warm-up than the work."""
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "d.csv"), index=False)
        Path(folder, "job.R").write_text(
            f"""
            d <- read.csv("d.csv", stringsAsFactors = TRUE, na.strings = "")
            {setup}
            {{ {warm or work} }}
            times <- c()
            while (length(times) < {_REPEATS} && sum(times) < {_PATIENCE})
                times <- c(times, system.time({{ {work} }})[["elapsed"]])
            writeLines(format(median(times), digits = 9), "seconds")
            """
        )
        done = subprocess.run([RSCRIPT, "job.R"], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return float(Path(folder, "seconds").read_text())
