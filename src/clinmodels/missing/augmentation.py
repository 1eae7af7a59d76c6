"""Data augmentation under a multivariate normal model (Schafer 1997, chapter 5).

The columns with gaps are modelled given the complete ones, which therefore need not be normal.
"""

from collections.abc import Iterator

import numpy as np

from clinmodels.missing.centres import Centres, draw_effects
from clinmodels.missing.chained import sweeps
from clinmodels.missing.chains import Chains
from clinmodels.missing.conditionals import gap_groups
from clinmodels.missing.imputers import Chained, MultivariateNormal
from clinmodels.missing.linear import ridged, root
from clinmodels.numerics.arrays import Batch, diagonals
from clinmodels.numerics.designs import SharedDesign, StackedDesign
from clinmodels.numerics.patterns import Patterns, fit_normal

_LEAST_RIDGE = 1e-8  # of the rows
_FARTHEST = 1e3  # standard deviations


def steps(
    imputer: MultivariateNormal, chains: Chains, centres: Centres | None, rng: np.random.Generator
) -> Iterator[None]:
    """Impute in place, pausing after each step."""
    numbers = [c for c in chains.columns if c.gaps.size and c.codes is None]
    categories = [c for c in chains.columns if c.gaps.size and c.codes is not None]
    if numbers:
        model = _Augmentation(chains, centres)
        for step in range(imputer.steps):
            if step:
                model.draw_parameters(rng)
            model.draw_gaps(rng)
            for column in numbers:
                standard = model.values[:, chains.places[column.name].start - model.first]
                scale, centre = chains.scale[column.name], chains.centre[column.name]
                values = standard.take(column.gaps, axis=1) * chains.each(scale)[:, None]
                values += chains.each(centre)[:, None]
                chains.imputed[column.name] = values
            yield
        for column in numbers:
            chains.fill(column, chains.imputed[column.name])
    if categories:
        # Rounding a normal draw to a level would bias the levels' shares.
        yield from sweeps(Chained(), chains, categories, centres, rng)


class _Augmentation:
    """Values (q, n) = slopes (q, p) × complete columns (p, n) + centre effects + errors."""

    def __init__(self, chains: Chains, centres: Centres | None) -> None:
        self._chains, self._centres = chains, centres
        incomplete = [column for column in chains.columns if column.gaps.size]
        self.first = chains.places[incomplete[0].name].start
        gaps = np.repeat(
            [np.isnan(c.values) for c in incomplete], [c.width for c in incomplete], axis=0
        )
        self._groups = gap_groups(gaps)
        self.values = chains.design[:, self.first :].copy()
        self._effects: Batch | None = None
        complete = chains.design[:: chains.m, : self.first]
        self._complete = complete[:, None]
        # A column that is constant or unobserved in a member stays at 0.
        varies = np.vecdot(self.values**2, chains.weights[:, None]) > 0
        self._still = np.nonzero(~varies)

        gram = StackedDesign(complete).gram(chains.counts)
        inverse = np.linalg.inv(ridged(gram))
        self._inverse = chains.each(inverse)
        self._spread = chains.each(inverse @ root(gram, diagonals(gram).max(axis=1)))
        # The slopes that a column's observed rows leave open would wander, so they are held at 0.
        seen = np.stack(
            [SharedDesign(x).gram(w * ~gaps) for x, w in zip(complete, chains.counts, strict=True)]
        )
        self._identified = chains.each(np.linalg.solve(ridged(seen), seen))
        # Too few observed values leave the posterior improper, and a ridge prior makes them up.
        fewest = np.where(varies, chains.each(seen[:, :, 0, 0]), np.inf).min(axis=1)
        least = _LEAST_RIDGE * np.maximum(chains.total, 1.0)
        self._ridge = np.maximum(chains.width + 3 - fewest, least)
        self._start_at_em(gaps)

    def draw_gaps(self, rng: np.random.Generator) -> None:
        size = len(self.values)
        residuals = self._residuals()
        if self._effects is not None:
            residuals -= self._effects
        pulls = self._precision @ residuals
        flat = self.values.reshape(size, -1)
        for group in self._groups:
            moved = group.moves(self._precision, pulls, rng)
            moved += flat.take(group.cells, axis=1)
            flat[:, group.cells] = moved.clip(-_FARTHEST, _FARTHEST, out=moved)
        self.values[self._still] = 0.0

    def draw_parameters(self, rng: np.random.Generator) -> None:
        chains, (size, q, n) = self._chains, self.values.shape
        values = self.values
        if self._centres:
            self._effects = self._draw_effects(self._centres, rng)
            values = values - self._effects
        weighted = values * chains.weights[:, None]
        cross = (weighted.reshape(-1, chains.m, q, n) @ self._complete.mT).reshape(size, q, -1)
        estimate = cross @ self._inverse
        squares = weighted @ values.mT
        scatter = squares - estimate @ cross.mT + self._ridge[:, None, None] * np.eye(q)
        factor = root(scatter, diagonals(squares).max(axis=1))
        # Bartlett's decomposition of a Wishart draw.
        df = np.maximum(chains.total + self._ridge - self.first, q + 2.0)
        bartlett = np.tril(rng.standard_normal((size, q, q)))
        diagonals(bartlett)[...] = np.sqrt(rng.chisquare(df[:, None] - np.arange(q)))
        whitening = np.linalg.solve(factor.mT, bartlett).mT
        self._precision = whitening.mT @ whitening
        noise = np.linalg.solve(whitening, rng.standard_normal(cross.shape)) @ self._spread.mT
        self._slopes = np.matvec(self._identified, estimate + noise)

    def _residuals(self) -> Batch:
        slopes = self._slopes.reshape(-1, self._chains.m, *self._slopes.shape[1:])
        fitted = (slopes @ self._complete).reshape(self.values.shape)
        return np.subtract(self.values, fitted, out=fitted)

    def _draw_effects(self, centres: Centres, rng: np.random.Generator) -> Batch:
        """Along the axes where neither the errors nor the centres' means are correlated."""
        weights = self._chains.weights[:, None]
        whitening = root(self._precision, diagonals(self._precision).max(axis=1)).mT
        sums, sizes = whitening @ centres.sums(self._residuals() * weights), centres.sums(weights)
        axes = np.linalg.eigh((sums / np.where(sizes > 0, sizes, np.inf)) @ sums.mT)[1]
        effects = np.linalg.solve(whitening, axes) @ draw_effects(axes.mT @ sums, sizes, rng)
        return effects.take(centres.of_row, axis=2)

    def _start_at_em(self, gaps: Batch) -> None:
        chains, p = self._chains, self.first - 1
        slopes, precisions = [], []
        for member, counts in enumerate(chains.counts):
            rows = chains.design[member * chains.m, 1:].copy()
            rows[p:][gaps] = np.nan
            mean, covariance = np.zeros(len(rows)), np.eye(len(rows))
            if counts @ ~np.isnan(rows).all(axis=0) > 0:
                ridge = max(self._ridge[member * chains.m], 1e-6 * counts.sum())
                patterns = Patterns.of(rows.T, counts)
                mean, covariance, *_ = fit_normal(
                    patterns, ridge=ridge, tolerance=1e-3, most_steps=200
                )
            precision = np.linalg.inv(covariance)
            slope = -np.linalg.solve(precision[p:, p:], precision[p:, :p])
            slopes.append(np.column_stack([mean[p:] - slope @ mean[:p], slope]))
            precisions.append(precision[p:, p:])
        self._slopes, self._precision = (
            chains.each(np.stack(slopes)),
            chains.each(np.stack(precisions)),
        )
