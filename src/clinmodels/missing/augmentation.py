"""Data augmentation under a multivariate normal model (Schafer 1997, chapter 5).

The columns with gaps are modelled given the complete ones, which therefore need not be normal:

    values (q, n) = slopes (q, p) × complete columns (p, n) + centre effects + errors
"""

from typing import NamedTuple

import numpy as np

from clinmodels.missing.centres import draw_effects
from clinmodels.missing.chained import run_sweeps
from clinmodels.missing.chains import Chains
from clinmodels.missing.condensing import Rows
from clinmodels.missing.conditionals import gap_groups
from clinmodels.missing.imputers import Chained, MultivariateNormal
from clinmodels.missing.linear import ridged, root
from clinmodels.numerics.arrays import Batch, Mask, diagonals
from clinmodels.numerics.designs import SharedDesign, StackedDesign
from clinmodels.numerics.patterns import MOST_PATTERN_CELLS, Patterns, distinct_rows, fit_normal
from clinmodels.numerics.segments import Centres

_LEAST_RIDGE = 1e-8  # of the rows
_FARTHEST = 1e3  # standard deviations


class _Parameters(NamedTuple):
    slopes: Batch  # (chains, q, p)
    precision: Batch  # (chains, q, q), of the errors
    effects: Batch | None = None  # (chains, q, centres)


def run_steps(
    imputer: MultivariateNormal, chains: Chains, centres: Centres | None, rng: np.random.Generator
) -> None:
    """Impute in place."""
    incomplete = [column for column in chains.columns if column.gaps.size]
    if numbers := [column for column in incomplete if column.codes is None]:
        gaps = np.repeat(
            [np.isnan(c.values) for c in incomplete], [c.width for c in incomplete], axis=0
        )
        centre = centres.index if centres else np.zeros(gaps.shape[1], np.intp)
        rows = Rows.plain(chains.design[:: chains.m], gaps, centre)
        few = rows.condensed(chains.counts)
        model, completion = _Model(chains, few, centres), _Completion(few, chains.m)
        parameters, moments = model.em_start(rows), []
        for _ in range(imputer.steps - 1):
            values = completion.draw(parameters, model.still, rng)
            moments.append(completion.moments())
            parameters = model.draw(values, parameters, rng)
        values = _Completion(rows, chains.m).draw(parameters, model.still, rng)
        for column in numbers:
            place = chains.places[column.name].start - model.first
            unit = chains.each(chains.scale[column.name])
            chains.traces[column.name] = [
                (chains.in_units(column, mean[:, place, None])[:, 0], unit * sd[:, place])
                for mean, sd in moments
            ]
            chains.fill(column, chains.in_units(column, values[:, place].take(column.gaps, axis=1)))
    if categories := [column for column in incomplete if column.codes is not None]:
        # Rounding a normal draw to a level would bias the levels' shares.
        run_sweeps(Chained(), chains, categories, centres, rng)


class _Completion:
    """Each chain's copy of the columns with gaps."""

    def __init__(self, rows: Rows, m: int) -> None:
        self._rows, self._groups = rows, gap_groups(rows, m)
        self._values = np.repeat(rows.values[:, -len(rows.gaps) :], m, axis=0)
        self._intercept = np.repeat(rows.values[:, 0], m, axis=0)
        self._gaps = rows.gaps.astype(float)
        self._counts = np.maximum(self._intercept**2 @ self._gaps.T, 1.0)
        self._farthest = _FARTHEST * max(self._intercept.max(), 1.0)

    def draw(self, parameters: _Parameters, still: Mask, rng: np.random.Generator) -> Batch:
        """(chains, q, n). The columns that are `still` stay at 0."""
        slopes, precision, effects = parameters
        rows, values = self._rows, self._values
        weights = np.concatenate([-precision @ slopes, precision], axis=2)
        pulls = weights.reshape(len(rows.values), -1, weights.shape[2]) @ rows.values
        pulls = pulls.reshape(values.shape)
        if effects is not None:
            pulls -= (precision @ effects).take(rows.centre, axis=2) * self._intercept[:, None]
        flat = values.reshape(len(values), -1)
        for group in self._groups:
            drawn = group.draw(precision, pulls, rng)
            flat[:, group.cells] = drawn.clip(-self._farthest, self._farthest, out=drawn)
        values[still] = 0.0
        return values

    def moments(self) -> tuple[Batch, Batch]:
        """(chains, q): the mean and SD of the values last drawn."""
        drawn = self._values * self._gaps
        mean = np.matvec(drawn, self._intercept) / self._counts
        return mean, np.sqrt(np.maximum(np.vecdot(drawn, drawn) / self._counts - mean**2, 0.0))


class _Model:
    """The posterior of the parameters, given completed values of the condensed `rows`."""

    def __init__(self, chains: Chains, rows: Rows, centres: Centres | None) -> None:
        self._chains = chains
        self._centres = Centres(rows.centre, centres.count) if centres else None
        self.first = chains.width - len(rows.gaps)
        complete = rows.values[:, : self.first]
        self._complete, self._intercept = complete[:, None], chains.each(complete[:, :1])
        # Constant or unobserved in the member.
        self.still = chains.each(
            np.matvec(chains.design[:: chains.m, self.first :] ** 2, chains.counts) == 0
        )

        gram = StackedDesign(complete).gram(np.ones_like(complete[:, 0]))
        inverse = np.linalg.inv(ridged(gram))
        self._inverse = chains.each(inverse)
        self._spread = chains.each(inverse @ root(gram, diagonals(gram).max(axis=1)))
        # The slopes that a column's observed rows leave open would wander, so they are held at 0.
        seen = np.stack([SharedDesign(x).gram(1.0 - rows.gaps) for x in complete])
        self._identified = chains.each(np.linalg.solve(ridged(seen), seen))
        # Too few observed values leave the posterior improper, and a ridge prior makes them up.
        fewest = np.where(self.still, np.inf, chains.each(seen[:, :, 0, 0])).min(axis=1)
        least = _LEAST_RIDGE * np.maximum(chains.total, 1.0)
        self._ridge = np.maximum(chains.width + 3 - fewest, least)

    def draw(self, values: Batch, last: _Parameters, rng: np.random.Generator) -> _Parameters:
        chains, (size, q, n) = self._chains, values.shape
        effects = None
        if self._centres:
            effects = self._draw_effects(self._centres, values, last, rng)
            values = values - effects.take(self._centres.index, axis=2) * self._intercept
        cross = (values.reshape(-1, 1, chains.m * q, n) @ self._complete.mT).reshape(size, q, -1)
        estimate = cross @ self._inverse
        squares = values @ values.mT
        scatter = squares - estimate @ cross.mT + self._ridge[:, None, None] * np.eye(q)
        factor = root(scatter, diagonals(squares).max(axis=1))
        # Bartlett's decomposition of a Wishart draw.
        df = np.maximum(chains.total + self._ridge - self.first, q + 2.0)
        bartlett = np.tril(rng.standard_normal((size, q, q)))
        diagonals(bartlett)[...] = np.sqrt(rng.chisquare(df[:, None] - np.arange(q)))
        whitening = np.linalg.solve(factor.mT, bartlett).mT
        noise = np.linalg.solve(whitening, rng.standard_normal(cross.shape)) @ self._spread.mT
        slopes = np.matvec(self._identified, estimate + noise)
        return _Parameters(slopes, whitening.mT @ whitening, effects)

    def _draw_effects(
        self, centres: Centres, values: Batch, last: _Parameters, rng: np.random.Generator
    ) -> Batch:
        """Along the axes where neither the errors nor the centres' means are correlated."""
        slopes = last.slopes.reshape(-1, self._chains.m, *last.slopes.shape[1:])
        residuals = values - (slopes @ self._complete).reshape(values.shape)
        whitening = root(last.precision, diagonals(last.precision).max(axis=1)).mT
        sums = whitening @ centres.sums(residuals * self._intercept)
        sizes = centres.sums(self._intercept**2)
        axes = np.linalg.eigh((sums / np.where(sizes > 0, sizes, np.inf)) @ sums.mT)[1]
        return np.linalg.solve(whitening, axes) @ draw_effects(axes.mT @ sums, sizes, rng)

    def em_start(self, rows: Rows) -> _Parameters:
        """From the plain rows or, where their patterns would not fit in memory, some of them."""
        chains, p = self._chains, self.first - 1
        most = MOST_PATTERN_CELLS // chains.width**2
        too_many = len(distinct_rows(rows.gaps.T)[0]) > most
        slopes, precisions = [], []
        for member, counts in enumerate(chains.counts):
            used = np.flatnonzero(counts)
            used = used[:: 1 + too_many * len(used) // most]
            values = rows.values[member, 1:].take(used, axis=1)
            values[p:][rows.gaps[:, used]] = np.nan
            mean, covariance = np.zeros(len(values)), np.eye(len(values))
            if not np.isnan(values).all():
                ridge = max(self._ridge[member * chains.m], 1e-6 * counts[used].sum())
                patterns = Patterns.of(values.T, counts[used])
                mean, covariance, _ = fit_normal(
                    patterns, ridge=ridge, tolerance=1e-3, most_steps=200
                )
            precision = np.linalg.inv(covariance)
            slope = -np.linalg.solve(precision[p:, p:], precision[p:, :p])
            slopes.append(np.column_stack([mean[p:] - slope @ mean[:p], slope]))
            precisions.append(precision[p:, p:])
        return _Parameters(chains.each(np.stack(slopes)), chains.each(np.stack(precisions)))
