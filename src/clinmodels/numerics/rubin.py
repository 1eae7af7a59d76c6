"""Rubin's rules and pooled tests. Imputations lie along the first axis."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from clinmodels.numerics.arrays import Batch, diagonals, ratio
from clinmodels.numerics.distributions import chi2_log_p, t_95, t_p

_ENDLESS_DF = 1e12  # beyond it, F's tail is the chi-square's


@dataclass(frozen=True)
class Pooled:
    estimate: Batch
    within: Batch
    between: Batch
    total: Batch
    missing_share: Batch  # lambda: the share of the total variance that is due to the gaps
    df: Batch  # Barnard and Rubin's

    @property
    def se(self) -> Batch:
        return np.sqrt(self.total)

    @property
    def missing_information(self) -> Batch:
        """Gamma: lambda, adjusted for the finite number of imputations."""
        return self.missing_share + 2 * (1 - self.missing_share) / (self.df + 3)

    @property
    def limits(self) -> Batch:
        """(2, ...): the 95% interval."""
        margin = t_95(self.df) * self.se
        return np.stack([self.estimate - margin, self.estimate + margin])

    @property
    def p(self) -> Batch:
        return t_p(ratio(self.estimate, self.se), self.df)


def rubin(estimates: Batch, variances: Batch, df_complete: float = np.inf) -> Pooled:
    """One set of estimates comes back as it is."""
    m = len(estimates)
    within = variances.mean(axis=0)
    between = estimates.var(axis=0, ddof=1) if m > 1 else np.zeros_like(within)
    total = within + (1 + 1 / m) * between
    share = np.where(between > 0, ratio((1 + 1 / m) * between, total), 0.0)
    inverse_df = share**2 / max(m - 1, 1)
    if np.isfinite(df_complete):
        inverse_df = inverse_df + ratio(
            df_complete + 3, (df_complete + 1) * df_complete * (1 - share)
        )
    return Pooled(estimates.mean(axis=0), within, between, total, share, ratio(1.0, inverse_df))


@dataclass(frozen=True)
class PooledTest:
    statistic: Batch  # F
    df1: Batch
    df2: Batch  # infinite where df1 × F is a chi-square
    increase: Batch  # r: the average relative increase in variance that is due to the gaps

    @property
    def p(self) -> Batch:
        return np.exp(self.log_p)

    @property
    def log_p(self) -> Batch:
        """Still ranks the tests whose p underflows; 0 where there is nothing to test."""
        arrays = np.broadcast_arrays(np.maximum(self.statistic, 0.0), self.df1, self.df2)
        statistic, df1, df2 = (array.ravel() for array in arrays)
        log_p = chi2_log_p(statistic * df1, df1)
        finite = (df2 < _ENDLESS_DF) & (df1 > 0)
        log_p[finite] = _f_log_p(statistic[finite], df1[finite], df2[finite])
        return log_p.reshape(arrays[0].shape)


def d1(estimates: Batch, covariances: Batch, df_complete: ArrayLike = np.inf) -> PooledTest:
    """The Wald test that k parameters are all 0 (Li, Raghunathan and Rubin 1991).

    The shapes are (m, ..., k) and (m, ..., k, k). A parameter whose variance is 0 in every
    imputation was held, and doesn't count.
    """
    m = len(estimates)
    within = covariances.mean(axis=0)
    free = diagonals(within) != 0
    k = free.sum(axis=-1)
    scale = free / np.sqrt(np.where(free, diagonals(within), 1.0))
    correlation = within * scale[..., :, None] * scale[..., None, :]
    diagonals(correlation)[...] = 1.0
    precision = np.linalg.inv(correlation)
    standard = np.where(free, estimates * scale, 0.0)
    mean = standard.mean(axis=0)
    spread = np.vecdot(standard - mean, np.matvec(precision, standard - mean)).sum(axis=0)
    increase = (1 + 1 / m) * spread / (max(m - 1, 1) * np.maximum(k, 1))
    wald = np.vecdot(mean, np.matvec(precision, mean))
    return _f_test(wald, k, _small_sample_df(increase, k, m, df_complete), increase)


def d3(mean_own: ArrayLike, mean_at_pooled: ArrayLike, k: ArrayLike, m: int) -> PooledTest:
    """Meng and Rubin's (1992) test, from two means of the m likelihood-ratio chi-squares.

    `mean_own` has both models at each imputation's own estimates, and `mean_at_pooled` has them
    at the estimates' means. A negative r is an accident of sampling, and counts as 0.
    """
    increase = _likelihood_increase(mean_own, mean_at_pooled, k, m)
    return _f_test(mean_at_pooled, k, _large_sample_df(increase, k, m), increase)


def d4(mean_own: ArrayLike, stacked: ArrayLike, k: ArrayLike, m: int) -> PooledTest:
    """Chan and Meng's (2022) test, which doesn't depend on how the models are parametrised.

    `stacked` is the likelihood-ratio chi-square of all m data sets as one, divided by m.
    """
    increase = _likelihood_increase(mean_own, stacked, k, m)
    df2 = np.maximum(np.multiply(k, m - 1), 1) * (1 + ratio(1.0, increase)) ** 2
    return _f_test(stacked, k, df2, increase)


def _f_test(chi2: ArrayLike, k: ArrayLike, df2: Batch, increase: Batch) -> PooledTest:
    statistic = np.maximum(chi2, 0.0) / (np.maximum(k, 1) * (1 + increase))
    return PooledTest(statistic, np.broadcast_to(k, np.shape(statistic)), df2, increase)


def _likelihood_increase(own: ArrayLike, pooled: ArrayLike, k: ArrayLike, m: int) -> Batch:
    factor = (m + 1) / (m - 1) if m > 1 else 0.0
    return factor * np.maximum(np.subtract(own, pooled), 0.0) / np.maximum(k, 1)


def _large_sample_df(increase: Batch, k: ArrayLike, m: int) -> Batch:
    k = np.maximum(k, 1)
    t, inverse = k * max(m - 1, 1), ratio(1.0, increase)
    with np.errstate(invalid="ignore", over="ignore"):
        many = 4 + (t - 4) * (1 + (1 - 2 / t) * inverse) ** 2
        return np.where(t > 4, many, t * (1 + 1 / k) * (1 + inverse) ** 2 / 2)


def _small_sample_df(increase: Batch, k: Batch, m: int, df_complete: ArrayLike) -> Batch:
    """Reiter's (2007) df or, where that is undefined, Barnard and Rubin's harmonic sum."""
    large, complete = _large_sample_df(increase, k, m), np.asarray(df_complete, float)
    t = k * (m - 1.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        adjusted = complete * (complete + 1) / (complete + 3)
        a = increase * t / (t - 2)
        less_two, less_four = adjusted - 2 * (1 + a), adjusted - 4 * (1 + a)
        quotient = less_two / less_four
        series = quotient / (1 + a) ** 2 + (8 * quotient + 4) / ((1 + a) * less_four)
        series += 4 / (less_two * less_four) + (16 * quotient + 8) / less_four**2
        reiter = 4 + 1 / (1 / less_four + a**2 * series / (t - 4))
        harmonic = 1 / (1 / large + (1 + increase) / adjusted)
    small = np.where((t > 4) & (less_four > 0), reiter, harmonic)
    return np.where(np.isfinite(complete), small, large)


def _f_log_p(statistic: Batch, df1: Batch, df2: Batch) -> Batch:
    p = special.fdtrc(df1, df2, statistic)
    lost = p < 1e-300
    log_p = np.log(np.where(lost, 1.0, p))
    # The leading term of the incomplete beta function.
    a, b, odds = df2[lost] / 2, df1[lost] / 2, (statistic * df1 / df2)[lost]
    log_p[lost] = (b - 1) * np.log(odds) - (a + b - 1) * np.log1p(odds)
    log_p[lost] -= np.log(a) + special.betaln(a, b)
    return log_p
