from collections.abc import Sequence
from typing import Annotated, Any

from cyclopts import Parameter, Token, convert

from clinmodels.cli.output import DEFAULT_OUTPUT, Output, checked_path, if_named
from clinmodels.cli.reading import items
from clinmodels.document.files import TABLE_SUFFIXES


def _several(kind: Any, tokens: Sequence[Token]) -> Any:
    """With commas between, as in every other verb, or with spaces."""
    return convert(kind, items(tuple(token.value for token in tokens)))


SEVERAL = Parameter(consume_multiple=True, converter=_several)


def multicentre(
    *,
    centres: Annotated[list[int] | None, SEVERAL] = None,
    patients: Annotated[list[int] | None, SEVERAL] = None,
    icc: Annotated[list[float] | None, SEVERAL] = None,
    event_rate: Annotated[list[float] | None, SEVERAL] = None,
    continuous: int = 6,
    binary: int = 2,
    effect: float = 0.7,
    reps: int = 500,
    forest_reps: int | None = None,
    trees: int = 200,
    checkpoint: str | None = None,
    out: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Compare standard, random-intercept and fixed-intercept models and a random forest.

    Runs the 12 published scenarios, or every combination of the values given.

    Example: `clinmodels simulate multicentre --centres 5,20 --patients 80 --icc 0.1 --reps 50`

    Parameters
    ----------
    centres
        The numbers of centres in a sample (5,50).
    patients
        The numbers of patients from each centre (50,300).
    icc
        The intraclass correlations (0.05,0.2).
    event_rate
        The shares of the population with the event (0.3).
    continuous
        The number of normal predictors (6).
    binary
        The number of binary predictors (2).
    effect
        Each predictor's log odds ratio (0.7).
    reps
        The repetitions of each scenario (500).
    forest_reps
        In how many of them the slow forest is fitted too (10); 0 for none.
    trees
        The number of trees in the forest (200).
    checkpoint
        A .jsonl file that keeps finished work. Give it again to resume an interrupted run.
    out
        Write every repetition's measures: .csv or .xlsx.
    seed
        Makes the run repeatable.
    jobs
        The number of cores to use (all).
    scheduler
        The address of a Dask scheduler to run on.
    """
    from clinmodels.document.sheets import save_table
    from clinmodels.studies.multicentre import simulate_multicentre

    output.check()
    target = checked_path(out, TABLE_SUFFIXES)
    study = simulate_multicentre(
        centres=centres, patients=patients, icc=icc, event_rate=event_rate, continuous=continuous,
        binary=binary, effect=effect, reps=reps, forest_reps=forest_reps, trees=trees,
        checkpoint=checkpoint, seed=seed, n_jobs=jobs, scheduler=scheduler,
    )  # fmt: skip
    output.show(study, if_named(target, lambda path: save_table(study.repetitions, path)))
