"""A bootstrap's time, and its process's peak memory: `python -m benchmarks.memory ROWS REPS`."""

import resource
import sys
import time

import numpy as np
import pandas as pd

import clinmodels as cm
from benchmarks.bootstrap import WIDE


def main(rows: int, reps: int) -> None:
    random = np.random.default_rng(1)
    data = pd.DataFrame({f"x{column}": random.normal(size=rows) for column in range(30)})
    data["y"] = random.logistic(size=rows) < 0.5 * (data["x0"] + data["x1"] + data["x2"]) - 1.5
    began = time.perf_counter()
    cm.validate(cm.logistic(WIDE, data), cm.Bootstrap(reps), seed=1).measures  # noqa: B018
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    print(f"| {rows:,} | {reps:,} | {time.perf_counter() - began:.3g} s | {peak:.2f} GB |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
