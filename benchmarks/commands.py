"""Each verb as a whole process, on a CSV file of one size: `python -m benchmarks.commands ROWS`.

The data are those of `benchmarks.scale`, with a skewed measure and four waves with dropout.
"""

import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scale import BINARY, patients

COMMANDS = [
    "describe d.csv --by y --exclude centre",
    f"fit d.csv '{BINARY}' --save model.json",
    f"validate d.csv '{BINARY}' --reps 20",
    "predict model.json d.csv --out risks.csv",
    "evaluate model.json d.csv",
    "missing d.csv",
    "impute d.csv --columns w0,w1,w2,w3,sex -m 5 --out imputed.csv",
    "growth d.csv --waves w0,w1,w2,w3 --covariates sex",
    "centiles d.csv 'bmi ~ age' --save reference.json",
    "score reference.json d.csv --out scores.csv",
]


def table(rows: int) -> pd.DataFrame:
    data, random = patients(rows), np.random.default_rng(8)
    data["bmi"] = random.lognormal(3 + 0.003 * data["age"], 0.15)
    level, slope = random.normal(size=(2, rows))
    for wave in range(4):
        values = level + 0.3 * wave * slope + random.normal(size=rows)
        data[f"w{wave}"] = np.where(random.random(rows) < 0.1 * wave, np.nan, values)
    return data.round(4)


def main(rows: int) -> None:
    print("| Verb | Printed | With a report |")
    with tempfile.TemporaryDirectory() as folder:
        table(rows).to_csv(Path(folder, "d.csv"), index=False)
        for command in COMMANDS:
            cells = [command.split()[0]]
            for more in ([], ["--report", "report.html"]):
                began = time.perf_counter()
                words = [sys.executable, "-m", "clinmodels", *shlex.split(command), *more]
                subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)
                cells.append(f"{time.perf_counter() - began:.2g}")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
