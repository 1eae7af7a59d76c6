"""Reading repeated measures from a wide or a long table."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clinmodels.data.cells import level_name
from clinmodels.data.expressions import Values
from clinmodels.data.formula import Formula, parse_formula
from clinmodels.data.limits import LARGEST
from clinmodels.data.rows import RowAccount
from clinmodels.data.tables import column_name, column_of, label_of, row_name
from clinmodels.data.terms import check_computable
from clinmodels.data.variables import Variable, numbers_of, read_variable
from clinmodels.errors import DataError, OptionError, option, quoted
from clinmodels.growth.panel import Panel
from clinmodels.numerics.arrays import Indices, Mask, Matrix, Vector

MOST_WAVES = 40


@dataclass(frozen=True)
class Layout:
    """Where a table keeps its repeated measures, as the user has said it."""

    waves: Sequence[Hashable] | None = None
    times: Sequence[float] | None = None
    covariates: Sequence[str] = ()
    outcome: str | None = None
    subject: str | None = None
    time: str | None = None


def read_panel(data: pd.DataFrame, layout: Layout, extra: Sequence[str] = ()) -> Panel:
    """`extra` names further columns that describe a subject."""
    formula = _covariate_formula(data, _names("covariates", layout.covariates))
    parts = [part for term in formula.terms for part in term]
    factors = {part.expression.column for part in parts if part.categorical}
    names = dict.fromkeys([*formula.columns, *(column_name(data, name) for name in extra)])
    read = {name: read_variable(data, name, name in factors) for name in names}
    variables = {name: variable for name, (variable, _) in read.items()}
    values: Values = {name: column for name, (_, column) in read.items()}
    for part in parts:
        check_computable(part.bound(variables), values, data)

    labels = []
    if layout.outcome is None and layout.subject is None and layout.time is None:
        waves, times, outcomes = _read_wide(data, layout)
        measured = waves
    else:
        waves, times, outcomes, values = _read_long(data, layout, values)
        measured = [column_name(data, name) for name in (layout.outcome, layout.time)]
        labels = [label_of(data, name) or name for name in measured]
    if both := [name for name in names if name in measured]:
        raise OptionError(
            f"Column {both[0]!r} is part of the repeated measures, so it cannot also describe the "
            "subject. Name it once."
        )
    order = np.argsort(times)
    source, condition = data.attrs.get("source", ""), data.attrs.get("where", "")
    account = RowAccount(source, condition, len(outcomes), len(outcomes), {})
    ordered = tuple(waves[place] for place in order)
    return Panel(
        ordered, times[order], outcomes[:, order], formula, variables, values, account, *labels
    )


def _names(what: str, given: object) -> list[Hashable]:
    if isinstance(given, str):
        return [given]
    if not pd.api.types.is_list_like(given, allow_sets=False):
        raise OptionError(f"{what} must be a list, not {given!r}.")
    return pd.Series(list(given), dtype=object).tolist()  # type: ignore[call-overload]


def _covariate_formula(data: pd.DataFrame, covariates: list[Hashable]) -> Formula:
    """A covariate is a column's name, or else a term of the formula language."""
    if not covariates:
        return Formula("", (), ())
    known = set(map(str, data.columns))
    terms = [
        text if text not in known and set(text) & set("(:*`") else f"`{column_name(data, text)}`"
        for text in map(str, covariates)
    ]
    stand_in = "growth factors"
    return parse_formula(
        f"`{stand_in}` ~ {' + '.join(terms)}", data.iloc[:0].assign(**{stand_in: 0})
    )


def _read_wide(data: pd.DataFrame, layout: Layout) -> tuple[list[str], Vector, Matrix]:
    if layout.waves is None:
        raise OptionError(
            f"Name the column of each wave with {option('waves=', '--waves')} or, if each visit "
            f"has a row of its own, give {_long_options()}."
        )
    waves = [column_name(data, name) for name in _names("waves", layout.waves)]
    _check_waves(waves)
    times = _times(layout, np.arange(len(waves), dtype=float))
    return waves, times, np.column_stack([numbers_of(data, name) for name in waves])


def _read_long(
    data: pd.DataFrame, layout: Layout, values: Values
) -> tuple[list[str], Vector, Matrix, Values]:
    if layout.outcome is None or layout.subject is None or layout.time is None:
        raise OptionError(f"Data with a row for each visit need all of {_long_options()}.")
    measured = numbers_of(data, layout.outcome)
    identifiers = column_of(data, layout.subject)
    subjects, distinct = pd.factorize(identifiers)
    clock, moments = read_variable(data, layout.time)
    for name, gaps in ((layout.subject, subjects < 0), (clock.name, np.isnan(moments))):
        if (stray := gaps & ~np.isnan(measured)).any():
            raise DataError(
                f"Column {name!r} is empty in {row_name(data, int(stray.argmax()))}, which has a "
                "measurement. Fill it in, or leave the row out."
            )
    visits, times = _visits(layout, clock, moments, ~np.isnan(measured))
    waves = [f"{column_name(data, layout.outcome)}[{clock.level_of(visit)}]" for visit in visits]
    places = pd.Index(visits).get_indexer(moments)
    rows = np.flatnonzero(~np.isnan(measured) & (places >= 0))
    repeated = pd.Index(subjects[rows] * len(visits) + places[rows]).duplicated()
    if repeated.any():
        row = int(rows[repeated.argmax()])
        raise DataError(
            f"Subject {level_name(identifiers.iloc[row])!r} has a second measurement at "
            f"{clock.name} {clock.level_of(moments[row])}, in {row_name(data, row)}. Keep one, or "
            "check that no two subjects share an identifier."
        )
    outcomes = np.full((len(distinct), len(visits)), np.nan)
    outcomes[subjects[rows], places[rows]] = measured[rows]
    constant = {name: _by_subject(name, v, subjects, distinct) for name, v in values.items()}
    return waves, times, outcomes, constant


def _visits(
    layout: Layout, clock: Variable, moments: Vector, measured: Mask
) -> tuple[list[float], Vector]:
    """The time column's value at each wave, and the waves' times."""
    if layout.waves is None:
        if clock.levels is not None and (not clock.coded or layout.times is not None):
            raise DataError(
                f"Column {clock.name!r} holds names ({quoted(clock.levels, 4)}), not times. List "
                f"them with {option('waves=', '--waves')}, and give their times with "
                f"{option('times=', '--times')}."
            )
        visits = np.unique(moments[measured]).tolist()
        if len(visits) > MOST_WAVES:
            raise DataError(
                f"Column {clock.name!r} has {len(visits):,} different times, and a growth model "
                f"may have {MOST_WAVES} waves. Give each measurement the time of its planned visit."
            )
    else:
        seen = np.unique(moments[~np.isnan(moments)]).tolist()
        named = clock if clock.levels else replace(clock, coded=True, codes=tuple(seen))
        named = replace(named, levels=clock.levels or tuple(map(level_name, seen)))
        visits = [named.code_of(wave) for wave in _names("waves", layout.waves)]
    _check_waves([clock.level_of(visit) for visit in visits])
    numbered = clock.levels is None or clock.coded
    return visits, _times(layout, np.array(visits if numbered else range(len(visits)), float))


def _by_subject(name: str, column: Vector, subjects: Indices, identifiers: pd.Index) -> Vector:
    """A subject's one value, which need not be repeated in each row."""
    known = ~np.isnan(column) & (subjects >= 0)
    value = np.full(len(identifiers), np.nan)
    value[subjects[known]] = column[known]
    changed = known & (value[subjects] != column)
    if changed.any():
        subject = level_name(identifiers[subjects[changed.argmax()]])
        raise DataError(
            f"Column {name!r} changes within subject {subject!r}, but must have one value for each "
            "subject. Use its value at baseline."
        )
    return value


def _check_waves(waves: list[str]) -> None:
    if not 3 <= len(waves) <= MOST_WAVES:
        raise DataError(f"A growth model takes 3 to {MOST_WAVES} waves, not {len(waves):,}.")
    if repeated := [name for place, name in enumerate(waves) if name in waves[:place]]:
        raise OptionError(f"Wave {repeated[0]!r} is named twice. Name it once.")


def _times(layout: Layout, default: Vector) -> Vector:
    if layout.times is None:
        return default
    name = option("times", "--times")
    given = _names(name, layout.times)
    times = pd.to_numeric(pd.Series(given, dtype=object), errors="coerce").to_numpy(float)
    usable = (np.abs(times) <= LARGEST).all()
    if len(times) != len(default) or not usable or len(set(times)) < len(times):
        raise OptionError(
            f"{name} must be a different number for each of the {len(default)} waves, not "
            f"{quoted(given, 12)}."
        )
    return times


def _long_options() -> str:
    return option("outcome=, subject= and time=", "--outcome, --subject and --time")
