"""A large CSV file. The reader may take twice the time of pandas, which checks nothing."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import clinmodels as cm
from benchmarks.harness import Job, seconds

ROWS = 1_000_000


def _reading(read: Callable[[Path], pd.DataFrame]) -> float:
    """18 measurements with gaps, 8 counts and 4 columns of text."""
    random = np.random.default_rng(1)
    columns = {
        f"x{i}": pa.array(random.normal(50, 10, ROWS).round(2), mask=random.random(ROWS) < 0.02)
        for i in range(18)
    }
    columns |= {f"count{i}": random.integers(0, 100, ROWS) for i in range(8)}
    columns |= {f"text{i}": random.choice(["yes", "no", "unknown"], ROWS) for i in range(4)}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "large.csv")
        pyarrow.csv.write_csv(pa.table(columns), file)
        return seconds(partial(read, file))


JOBS = [
    Job(
        "Read a CSV file, 1,000,000 × 30",
        "`pandas.read_csv`",
        0.5,
        lambda: _reading(cm.read),
        lambda: _reading(pd.read_csv),
    )
]
