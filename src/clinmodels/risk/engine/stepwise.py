"""Stepwise selection, for a batch of resamples at once. It only fits masks and tests terms."""

from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector
from clinmodels.numerics.newton import Solution
from clinmodels.risk.engine.fitting import Fitter
from clinmodels.risk.engine.moves import Units
from clinmodels.risk.engine.tests import Tests
from clinmodels.risk.selection import Selection


class Step(NamedTuple):
    """A move that some members made, each with its own unit."""

    action: str  # "screen", "drop" or "add"
    members: Indices
    units: Indices
    p: Vector


class Selected(NamedTuple):
    fits: Solution
    included: Mask  # (batch, units)
    steps: list[Step]


def select(rule: Selection, units: Units, fitter: Fitter) -> Selected:
    search = _Search(rule, units, fitter)
    actions = ["drop", "add"] if rule.direction == "backward" else ["add", "drop"]
    actions = actions if rule.both_ways else actions[:1]
    # Rules on p take turns to drop and to add, as Stata's do. A criterion takes the best move of
    # either kind, as R's step() does.
    turns = [actions] if rule.criterion else [[action] for action in actions]
    idle = np.zeros(fitter.size, int)
    turn = 0
    while (members := np.flatnonzero((idle < len(turns)) & search.fits.converged)).size:
        idle[members] += 1
        idle[search.move(members, turns[turn % len(turns)])] = 0
        turn += 1
    return Selected(search.fits, search.included, search.steps)


def unit_tests(
    fitter: Fitter, units: Units, members: Indices, fits: Solution, tested: Mask, test: str | None
) -> Tests:
    """(members, units): the test for dropping each `tested` unit from that member's fit."""
    if test == "lr":
        tests, exact = Tests.blank(tested.shape), tested
    else:
        # Wald's p is near 1 for a term that separates the outcome, however strong it is.
        tests = fitter.wald(fits, units.places)
        exact = tested & (fitter.separating(members, fits) @ units.columns.T)
    for rows, which in _pairs(exact, fitter.capacity):
        larger = fits.take(rows)
        tests.put((rows, which), fitter.drop_test(members[rows], larger, units.columns[which]))
    return tests


def _pairs(chosen: Mask, most: int) -> list[tuple[Indices, Indices]]:
    """The rows and columns of the chosen cells, in batches."""
    rows, columns = np.nonzero(chosen)
    return [(rows[i : i + most], columns[i : i + most]) for i in range(0, len(rows), most)]


class _Search:
    def __init__(self, rule: Selection, units: Units, fitter: Fitter) -> None:
        self.rule, self.units, self.fitter = rule, units, fitter
        self.steps: list[Step] = []
        self.allowed = np.ones((fitter.size, len(units)), bool)
        if rule.screen is not None:
            self._screen(rule.screen)
        self.included = self.allowed & (True if rule.direction == "backward" else units.forced)
        self.fits = fitter.fit(np.arange(fitter.size), units.columns_of(self.included))
        self.visited = [self.included.copy()]

    def move(self, members: Indices, actions: list[str]) -> Indices:
        """Make each member's best move, and return the members that had one."""
        fits = self.fits.take(members)
        gains = np.full((len(members), len(self.units)), -np.inf)
        log_p = np.zeros(gains.shape)
        for action in actions:
            candidates = self._candidates(members, action)
            if action == "drop":
                tests = unit_tests(
                    self.fitter, self.units, members, fits, candidates, self.rule.test
                )
            else:
                tests = self._entry_tests(members, fits, self.included[members], candidates)
            gains = np.where(candidates, self._gains(members, action, tests), gains)
            log_p = np.where(candidates, tests.log_p, log_p)
        if not gains.size:
            return members[:0]
        best = gains.argmax(axis=1)
        rows = np.flatnonzero(gains[np.arange(len(members)), best] >= 0)
        moved, unit = members[rows], best[rows]
        if not moved.size:
            return moved
        self.included[moved, unit] ^= True
        columns = self.units.columns_of(self.included[moved])
        self.fits.put(moved, self.fitter.fit(moved, columns, near=fits.take(rows)))
        added, p = self.included[moved, unit], np.exp(log_p[rows, unit])
        for action, made in (("drop", ~added), ("add", added)):
            self.steps.append(Step(action, moved[made], unit[made], p[made]))
        if self.rule.both_ways:
            self.visited.append(self.included.copy())
        return moved

    def _candidates(self, members: Indices, action: str) -> Mask:
        included, needs = self.included[members], self.units.needs
        if action == "drop":
            candidates = included & ~self.units.forced & ~(included @ needs)
        else:
            candidates = self.allowed[members] & ~included & ~(~included @ needs.T)
        for earlier in self.visited[:-1]:  # never going back is what makes every search end
            changes = earlier[members] ^ included
            candidates &= ~(changes & (changes.sum(axis=1) == 1)[:, None])
        return candidates

    def _gains(self, members: Indices, action: str, tests: Tests) -> Batch:
        """How far each move passes the rule. Below 0, it fails."""
        rule = self.rule
        if rule.criterion is not None:
            sizes = self.fitter.effective_size[members, None]
            surplus = tests.statistic - tests.df * (2 if rule.criterion == "aic" else np.log(sizes))
        else:
            limit = rule.p_remove if action == "drop" else rule.p_enter
            surplus = np.log(limit or np.nan) - tests.log_p
        gains = -surplus if action == "drop" else np.where(surplus > 0, surplus, -np.inf)
        return np.where(np.isnan(gains), -np.inf, gains)

    def _entry_tests(self, members: Indices, fits: Solution, base: Mask, tested: Mask) -> Tests:
        """The test of each unit in the model that adds it, and what it needs, to the base."""
        units, tests, wald = self.units, Tests.blank(tested.shape), self.rule.test != "lr"
        for rows, which in _pairs(tested, self.fitter.capacity):
            entering = np.eye(len(units), dtype=bool)[which]
            columns = units.columns_of(base[rows] | units.with_needs(entering))
            larger = self.fitter.fit(members[rows], columns, near=fits.take(rows), exact=wald)
            if not wald and not (units.needs[which] & ~base[rows]).any():
                found = self.fitter.ratio_test(members[rows], larger, fits.take(rows))
            else:
                found = unit_tests(
                    self.fitter, units, members[rows], larger, entering, self.rule.test
                )
                found = found.take((np.arange(len(rows)), which))
            tests.put((rows, which), found)
        return tests

    def _screen(self, limit: float) -> None:
        members, none = np.arange(self.fitter.size), ~self.allowed
        null = self.fitter.fit(members, self.units.columns_of(none))
        p = np.exp(self._entry_tests(members, null, none, self.allowed & ~self.units.forced).log_p)
        self.allowed = self.units.with_needs((p < limit) | self.units.forced)
        failed, unit = np.nonzero(~self.allowed)
        self.steps.append(Step("screen", failed, unit, p[failed, unit]))
