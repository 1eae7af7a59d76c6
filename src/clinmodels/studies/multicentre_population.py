"""The scenarios of the multi-centre study, and the population that each draws its samples from."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import optimize

from clinmodels.numerics.arrays import Indices, Matrix, Vector
from clinmodels.numerics.logistic import expit
from clinmodels.numerics.segments import Centres
from clinmodels.resampling.seeds import stream

_CENTRES = 100
_SMALLEST, _LARGEST = 300, 1000  # patients in a centre of the population


@dataclass(frozen=True)
class Predictors:
    continuous: int  # N(0, 1)
    binary: int  # Bernoulli(0.5)
    effect: float  # the log odds ratio of each


@dataclass(frozen=True)
class Source:
    """All that a population depends on."""

    seed: int
    predictors: Predictors
    icc: float
    event_rate: float
    centres: int
    smallest: int

    @property
    def largest(self) -> int:
        return self.smallest * _LARGEST // _SMALLEST


@dataclass(frozen=True, order=True)
class Scenario:
    event_rate: float
    icc: float
    centres: int
    patients: int  # from each centre

    def source(self, seed: int, predictors: Predictors) -> Source:
        """The published population, enlarged if the sample would not fit well inside it."""
        shape = (max(_CENTRES, 2 * self.centres), max(_SMALLEST, self.patients))
        return Source(seed, predictors, self.icc, self.event_rate, *shape)


@dataclass(frozen=True)
class Population:
    columns: Matrix  # (p, n): the constant, then the predictors
    events: Vector
    centres: Centres

    def draw(self, scenario: Scenario, random: np.random.Generator) -> Indices:
        """The rows of a sample: centres, then patients in each, both without replacement."""
        drawn = random.choice(self.centres.count, scenario.centres, replace=False)
        sizes, starts = self.centres.sizes, self.centres.starts
        return np.concatenate(
            [
                starts[own] + random.choice(sizes[own], scenario.patients, replace=False)
                for own in drawn
            ]
        )


@lru_cache(maxsize=2)
def population(source: Source) -> Population:
    """Populations of one seed and size share their random numbers, which sharpens contrasts."""
    random, predictors = stream(source.seed, 0), source.predictors
    means = random.uniform(source.smallest, source.largest, source.centres)
    sizes = random.poisson(means).clip(source.smallest, source.largest)
    centres = Centres(np.repeat(np.arange(source.centres), sizes), source.centres)
    rows = sizes.sum()
    continuous = random.normal(size=(predictors.continuous, rows))
    columns = np.vstack([np.ones(rows), continuous, random.random((predictors.binary, rows)) < 0.5])

    # Standardised, so that this population has the stated ICC, and not only on average.
    effects = random.normal(size=source.centres)
    sd = np.sqrt(source.icc / (1 - source.icc) * np.pi**2 / 3)
    effects = sd * (effects - effects.mean()) / effects.std()
    linear = predictors.effect * columns[1:].sum(axis=0) + centres.spread(effects)
    reach = np.abs(linear).max() + 750
    intercept = optimize.brentq(
        lambda a: expit(a + linear).mean() - source.event_rate, -reach, reach
    )
    events = random.random(rows) < expit(intercept + linear)
    return Population(columns, events.astype(float), centres)
