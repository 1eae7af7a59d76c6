"""One repetition of the multi-centre study: draw a sample, fit the strategies, and measure them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinmodels.measures.assessment import Estimate
from clinmodels.measures.by_centre import centre_calibration, centre_concordance
from clinmodels.measures.calibration import calibration_line
from clinmodels.measures.discrimination import c_statistic
from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.numerics.logistic import expit
from clinmodels.numerics.meta import meta_analysis
from clinmodels.numerics.newton import QUADRATIC_TOLERANCE
from clinmodels.numerics.ranks import TIE, Ranking
from clinmodels.resampling.seeds import stream
from clinmodels.studies.multicentre_population import Predictors, Scenario, population
from clinmodels.studies.multicentre_strategies import Fitted, Sample, forest, regressions

MEASURES = {
    "c_statistic": "Within-centre C",
    "calibration_intercept": "Within-centre calibration intercept",
    "calibration_slope": "Within-centre calibration slope",
    "intercept_tau": "SD of the calibration intercept between centres",
    "train_c_statistic": "C in the training sample",
    "train_calibration_intercept": "Calibration intercept in the training sample",
    "train_calibration_slope": "Calibration slope in the training sample",
}

Measured = dict[str, list[float]]  # the MEASURES of each strategy that could be fitted


class Repetition(NamedTuple):
    scenario: Scenario
    number: int
    trees: int  # of the forest; 0 for the regressions

    @property
    def key(self) -> str:
        return " ".join(map(str, [*vars(self.scenario).values(), self.number, self.trees]))


@dataclass(frozen=True)
class Work:
    """Runs repetitions by their place in a list. It can be sent to another process."""

    seed: int
    predictors: Predictors
    repetitions: Sequence[Repetition]

    def __call__(self, places: range) -> list[Measured]:
        return [self._run(self.repetitions[place]) for place in places]

    def _run(self, repetition: Repetition) -> Measured:
        scenario, number, trees = repetition
        # The stream belongs to the repetition, whichever others are run with it.
        random = stream(self.seed, 1, scenario.centres, scenario.patients, number)
        source = population(scenario.source(self.seed, self.predictors))
        sample = Sample(source, source.draw(scenario, random))
        if not 0 < sample.events.mean() < 1:
            return {}
        forest_seed = int(random.integers(2**31))
        models = list(forest(sample, trees, forest_seed) if trees else regressions(sample))
        return measure(models, sample) if models else {}


class _Strategy(NamedTuple):
    name: str
    model: int
    curve: int  # its log odds, but for the centres' effects
    effects: Vector


def measure(models: Sequence[Fitted], sample: Sample) -> Measured:
    curves: list[Vector] = []
    strategies, none = [], np.zeros(sample.population.centres.count)
    for place, model in enumerate(models):
        if model.marginal is None or model.effects is None:
            strategies.append(_Strategy(model.name, place, len(curves), none))
            curves.append(model.average)
        else:
            strategies += [
                _Strategy(f"{model.name}_conditional", place, len(curves), model.effects),
                _Strategy(f"{model.name}_average", place, len(curves), none),
                _Strategy(f"{model.name}_marginal", place, len(curves) + 1, none),
            ]
            curves += [model.average, model.marginal]
    names, model_of, curve_of, effects = (np.array(part) for part in zip(*strategies, strict=True))
    linear = np.stack(curves)
    averages = np.stack([model.average for model in models])
    tested = _in_the_rest(averages, model_of, linear, curve_of, effects, sample)
    trained = (
        linear[:, sample.rows][curve_of] + effects[:, sample.population.centres.index[sample.rows]]
    )
    found = np.column_stack([*tested, *_in_training(trained, sample.events)])
    return dict(zip(names.tolist(), found.tolist(), strict=True))


def _in_the_rest(
    averages: Batch,
    model_of: Vector,
    linear: Batch,
    curve_of: Vector,
    effects: Batch,
    sample: Sample,
) -> list[Vector]:
    """Measures in each centre, on its patients outside the sample, pooled by meta-analysis.

    Inside a centre, all predictions of one model rank alike, and its conditional ones are its
    average ones plus a constant. So C is found once a model, and calibration once a curve.
    """
    rest = np.delete(np.arange(linear.shape[1]), sample.rows)
    given = (sample.population.events[rest], sample.population.centres.take(rest))
    c = centre_concordance(averages.take(rest, axis=1), *given).logit()
    intercept, slope = centre_calibration(linear.take(rest, axis=1), *given, QUADRATIC_TOLERANCE)
    intercept = Estimate(intercept.values[curve_of] - effects, intercept.variances[curve_of])
    pooled = meta_analysis(*(np.vstack(side) for side in zip(intercept, slope, c, strict=True)))
    intercepts, slopes, cs = np.split(pooled.estimate, [len(effects), len(effects) + len(linear)])
    return [expit(cs[model_of]), intercepts, slopes[curve_of], pooled.tau[: len(effects)]]


def _in_training(linear: Batch, events: Vector) -> list[Vector]:
    """Apparent measures, over all centres together."""
    ones = np.ones((1, len(events)))
    line = calibration_line(linear, events, ones)
    return [c_statistic(Ranking(linear, TIE).tally(events, ones)), line.intercept, line.slope]
