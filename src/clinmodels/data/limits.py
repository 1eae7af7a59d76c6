"""How large a table or a job may be. Past these, a refusal comes before the work."""

from clinmodels.errors import DataError

MOST_BYTES = 2_000_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 500_000_000
# Between these, the squares and cubes of a column's values are still numbers.
SMALLEST, LARGEST = 1e-50, 1e50

MOST_REPS = 1_000_000  # resamples, or repetitions of a study
MOST_FOLDS = 100_000
MOST_ROUNDS = 10_000  # of what is repeated inside a job: sweeps, steps, inner resamples
MOST_IMPUTATIONS = 10_000
MOST_GROUPS = 1000
MOST_JOBS = 1024


def check_bytes(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise DataError(
            f"{name} holds {size / 1e9:.1f} GB, and a file may hold {MOST_BYTES / 1e9:g} GB. "
            "Save only the columns that the analysis needs."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise DataError(
            f"{name} has {columns:,} columns, and a table may have {MOST_COLUMNS:,}. "
            "Each patient should be a row."
        )
    if rows * columns > MOST_CELLS:
        raise DataError(
            f"{name} has {rows * columns:,} cells, and a table may have {MOST_CELLS:,}. "
            "Save only the columns that the analysis needs."
        )
