"""The comparison of strategies for multi-centre data of Yu, Peng and Jin (2023)."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from clinmodels.document.files import PathLike
from clinmodels.errors import OptionError, as_list, check_count, check_share, is_number, option
from clinmodels.resampling.runner import run_batches
from clinmodels.resampling.seeds import settle_seed
from clinmodels.studies.checkpoint import Checkpoint
from clinmodels.studies.multicentre_population import Predictors, Scenario, population
from clinmodels.studies.multicentre_repetition import MEASURES, Repetition, Work
from clinmodels.studies.multicentre_result import SCENARIO, MulticentreStudy
from clinmodels.studies.multicentre_strategies import STRATEGIES

_Grid = dict[str, list[Any]]
_PUBLISHED: _Grid = {
    "event_rate": [0.3],
    "icc": [0.05, 0.2],
    "centres": [5, 50],
    "patients": [50, 300],
}
_OTHER_RATES: _Grid = {
    "event_rate": [0.05, 0.5],
    "icc": [0.05, 0.2],
    "centres": [50],
    "patients": [300],
}
_FOREST_REPS = 10
_ROUND = 10  # repetitions of one scenario before the next has its turn
_MOST_PREDICTORS = 50
_MOST_CELLS = 20_000_000  # of a population
_MOST_REPETITIONS = 1_000_000
_LARGEST_ICC = 0.9
_LARGEST_EFFECT = 5


def simulate_multicentre(
    *,
    centres: int | Sequence[int] | None = None,
    patients: int | Sequence[int] | None = None,
    icc: float | Sequence[float] | None = None,
    event_rate: float | Sequence[float] | None = None,
    continuous: int = 6,
    binary: int = 2,
    effect: float = 0.7,
    reps: int = 500,
    forest_reps: int | None = None,
    trees: int = 200,
    checkpoint: PathLike | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> MulticentreStudy:
    """Compare standard, random-intercept and fixed-intercept models and a forest by simulation.

    Each repetition draws `centres` centres of `patients` patients each from a population, fits
    every strategy, and judges it inside each centre on the patients who were not drawn.

    By default it runs the 12 published scenarios. Give one or more values for any of `centres`,
    `patients`, `icc` and `event_rate` to run every combination of them instead; those left out
    take the published values (5 and 50; 50 and 300; 0.05 and 0.2; 0.3). The population has
    `continuous` normal and `binary` predictors, each with the log odds ratio `effect`.

    The forest, of `trees` trees, is slow, and is fitted in the first `forest_reps` repetitions (10;
    0 for none). With `checkpoint="study.jsonl"`, each finished repetition is kept in that file,
    and the same call goes on from there after an interruption. `scheduler` is a Dask address.

    >>> study = cm.simulate_multicentre(centres=[5, 20], patients=80, reps=5, forest_reps=0)
    >>> study.summary
    >>> figure = study.plot("calibration_slope")
    """
    scenarios = _scenarios(event_rate=event_rate, icc=icc, centres=centres, patients=patients)
    predictors = _predictors(continuous, binary, effect)
    _check_size(scenarios, predictors)
    repetitions = _repetitions(scenarios, reps, forest_reps, trees)
    kept = Checkpoint(checkpoint)
    seed = settle_seed(kept.settings.get("seed") if seed is None else seed)
    kept.begin({"study": "multicentre", "seed": seed, **asdict(predictors)})

    waiting = [one for one in repetitions if not _is_whole(kept.finished.get(one.key))]
    batches = [range(place, place + 1) for place in range(len(waiting))]
    try:
        done = run_batches(
            Work(seed, predictors, waiting), batches, n_jobs, "Simulating", scheduler
        )
        for repetition, (measured,) in zip(waiting, done, strict=True):
            kept.add(repetition.key, measured)
    finally:
        population.cache_clear()
    return MulticentreStudy(seed, predictors, trees, _table(repetitions, kept))


def _scenarios(**given: Any) -> list[Scenario]:
    chosen = {name: _values(name, value) for name, value in given.items() if value is not None}
    grids = [{**_PUBLISHED, **chosen}] if chosen else [_PUBLISHED, _OTHER_RATES]
    return [Scenario(*values) for grid in grids for values in itertools.product(*grid.values())]


def _values(name: str, given: Any) -> list[Any]:
    values, label = as_list(given), _label(name)
    if not values:
        raise OptionError(f"{label} needs at least one value.")
    for value in values:
        if name == "event_rate":
            check_share(label, value)
        elif name == "icc":
            _check_range(label, value, 0, _LARGEST_ICC)
        else:
            check_count(label, value, least=2)
    return sorted({int(v) if name in ("centres", "patients") else float(v) for v in values})


def _predictors(continuous: int, binary: int, effect: float) -> Predictors:
    check_count(_label("continuous"), continuous, least=0)
    check_count(_label("binary"), binary, least=0)
    both = f"The sum of {_label('continuous')} and {_label('binary')}"
    _check_range(both, continuous + binary, 1, _MOST_PREDICTORS)
    _check_range(_label("effect"), effect, -_LARGEST_EFFECT, _LARGEST_EFFECT)
    return Predictors(int(continuous), int(binary), float(effect))


def _check_size(scenarios: Sequence[Scenario], predictors: Predictors) -> None:
    most = _MOST_CELLS // max(1 + predictors.continuous + predictors.binary, 10)
    for scenario in scenarios:
        source = scenario.source(0, predictors)
        rows = source.centres * (source.smallest + source.largest) // 2
        if rows > most:
            raise OptionError(
                f"{scenario.centres:,} centres of {scenario.patients:,} patients need a population "
                f"of {rows:,}, and the limit is {most:,}. Use fewer centres or patients."
            )


def _repetitions(
    scenarios: Sequence[Scenario], reps: int, forest_reps: int | None, trees: int
) -> list[Repetition]:
    """Scenarios and forests take turns, so that the time left is known early."""
    check_count(_label("reps"), reps, most=100_000)
    _check_range(_label("reps"), reps, 1, _MOST_REPETITIONS // len(scenarios))
    check_count(_label("trees"), trees, least=10, most=10_000)
    forests = min(reps, _FOREST_REPS) if forest_reps is None else forest_reps
    check_count(_label("forest_reps"), forests, least=0)
    _check_range(_label("forest_reps"), forests, 0, reps)
    found = [Repetition(one, number, 0) for one in scenarios for number in range(reps)]
    found += [Repetition(one, number, int(trees)) for one in scenarios for number in range(forests)]

    def turn(one: Repetition) -> tuple[int, Scenario]:
        return (one.number * reps // forests if one.trees else one.number) // _ROUND, one.scenario

    return sorted(found, key=turn)


def _is_whole(results: dict[str, Any] | None) -> bool:
    """A repetition whose line in the checkpoint is missing or damaged is run again."""
    return results is not None and all(
        isinstance(values, list)
        and len(values) == len(MEASURES)
        and all(isinstance(value, float | None) for value in values)
        for values in results.values()
    )


def _table(repetitions: Sequence[Repetition], kept: Checkpoint) -> pd.DataFrame:
    """A row for each strategy in each repetition. One that could not be fitted has no measures."""
    labels, values = [], []
    for one in sorted(repetitions):
        results, scenario = kept.finished[one.key], [getattr(one.scenario, n) for n in SCENARIO]
        for strategy in STRATEGIES:
            if (strategy == "forest") == (one.trees > 0):
                labels.append([*scenario, one.number + 1, strategy])
                values.append(results.get(strategy, [None] * len(MEASURES)))
    table = pd.DataFrame(labels, columns=[*SCENARIO, "repetition", "strategy"])
    table[list(MEASURES)] = np.array(values, float)
    return table.astype({"strategy": pd.CategoricalDtype(list(STRATEGIES))})


def _check_range(label: str, value: object, least: float, most: float) -> None:
    if not (is_number(value) and least <= value <= most):
        raise OptionError(f"{label} must be from {least:,} to {most:,}, not {value!r}.")


def _label(name: str) -> str:
    return option(name, f"--{name.replace('_', '-')}")
