"""The ways to validate, as a user chooses them."""

from dataclasses import dataclass

from clinmodels.errors import check_count, option


@dataclass(frozen=True)
class Bootstrap:
    """Estimate the optimism from `reps` resamples, drawn with replacement.

    >>> scheme = cm.Bootstrap(1000)
    """

    reps: int = 500

    def __post_init__(self) -> None:
        check_count(option("reps", "--reps"), self.reps)
