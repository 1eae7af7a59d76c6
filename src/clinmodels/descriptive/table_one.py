"""From a table of patients to Table 1."""

from typing import Any

from clinmodels.data.tables import as_table, column_name, label_of, source_of
from clinmodels.data.variables import Variable, numbers_of
from clinmodels.descriptive.characteristics import summarise, usual_summary
from clinmodels.descriptive.choosing import (
    Names,
    groups_of,
    named_columns,
    names_in,
    suitable_columns,
)
from clinmodels.descriptive.comparisons import SIMULATED
from clinmodels.descriptive.result import TableOne
from clinmodels.errors import DataError, OptionError, check_choice, check_flags, quoted
from clinmodels.resampling.seeds import settle_seed


def describe(
    data: Any,
    by: str | None = None,
    *,
    columns: Names | None = None,
    exclude: Names = (),
    summary: str = "auto",
    mean: Names = (),
    median: Names = (),
    tests: bool = True,
    seed: int | None = None,
) -> TableOne:
    """Table 1: each column's summary and missing values, overall and in each group.

    Parameters
    ----------
    by
        The column that makes the groups, such as the outcome.
    columns
        The columns to describe, in order. By default, all but identifiers, free text and dates.
    exclude
        Columns to pass over.
    summary
        For numbers: "mean" (with SD), "median" (with quartiles), or "auto", which takes the
        median for skewed columns. Up to five different numbers are counted as categories.
    mean, median
        Columns that get this summary, whatever they hold.
    tests
        Whether to give p values beside the standardised differences.
    seed
        For Fisher's test of a table that is too large to compute exactly.

    Examples
    --------
    >>> import clinmodels as cm
    >>> table = cm.describe(cm.example("lbw"), by="low", columns=["age", "lwt", "race"])
    >>> float(table.comparisons.loc["race", "p"].round(3))
    0.082
    """
    data, seed = as_table(data), settle_seed(seed)
    check_flags(tests=tests)
    check_choice("The summary", summary, ("auto", "mean", "median"))
    by = None if by is None else column_name(data, by)
    chosen = _chosen_summaries(names_in(data, mean), names_in(data, median))
    rows, account, groups = groups_of(data, by)

    omitted: dict[str, str] = {}
    names = names_in(data, data.columns if columns is None else columns)
    passed_over = {*names_in(data, exclude), by if columns is None else None}
    names = [name for name in names if name not in passed_over]
    if strays := [name for name in chosen if name not in names]:
        raise OptionError(f"A summary is chosen for {quoted(strays)}, which the table leaves out.")
    others = [name for name in names if name not in chosen]
    if columns is None:
        found, omitted = suitable_columns(data, others, rows)
    else:
        found = named_columns(data, others, rows)
    found += [
        (Variable(name, label_of(data, name)), numbers_of(data, name)[rows]) for name in chosen
    ]
    if not found:
        raise DataError(
            f"No column of {source_of(data)} is left to describe. {' '.join(omitted.values())}"
        )

    items = tuple(
        summarise(
            variable,
            values,
            chosen.get(variable.name) or usual_summary(variable, values, summary),
            list(groups.values()),
            seed if tests else None,
        )
        for variable, values in sorted(found, key=lambda column: names.index(column[0].name))
    )
    used = seed if any(item.test.name == SIMULATED for item in items) else None
    sizes = {level: len(places) for level, places in groups.items()}
    return TableOne(by, used, account, sizes, items, omitted)


def _chosen_summaries(means: list[str], medians: list[str]) -> dict[str, str]:
    if both := [name for name in means if name in medians]:
        raise OptionError(f"Choose the mean or the median for {quoted(both)}, not both.")
    return dict.fromkeys(means, "mean") | dict.fromkeys(medians, "median")
