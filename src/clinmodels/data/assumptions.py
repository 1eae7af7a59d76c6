"""What was assumed in reading a table, in words for the one line that shows it."""

from collections.abc import Iterable

import pandas as pd

from clinmodels.data.cells import MOST_NAMED_LEVELS, as_categories, means_numbers, spellings_of
from clinmodels.data.spellings import lookalikes, merged_spellings
from clinmodels.errors import listing, quoted


def assume(data: pd.DataFrame, note: str) -> None:
    """Only for a table that the reader has made itself."""
    data.attrs["assumed"] = [*data.attrs.get("assumed", ()), note]


def assumed_of(data: pd.DataFrame, columns: Iterable[str] = ()) -> tuple[str, ...]:
    """What the reader assumed of the file, and what an analysis assumes of these columns."""
    notes = list(data.attrs.get("assumed", ()))
    wanted = set(columns)
    for place, (name, kind) in enumerate(zip(map(str, data.columns), data.dtypes, strict=True)):
        if name in wanted:
            notes += assumed_of_column(data.iloc[:, place], name) if kind.kind == "O" else []
            if (label := data.attrs.get("labelled numbers", {}).get(name)) is not None:
                notes.append(f"{name} is a number even where labelled ({label})")
    return tuple(dict.fromkeys(notes))


def assumed_of_column(column: pd.Series, name: str, named: bool = False) -> list[str]:
    """Spellings merged or kept apart and, unless it was `named` categorical, digits as codes."""
    if column.dtype.kind != "O":
        return []
    codes, names = spellings_of(column)
    if len(names) > MOST_NAMED_LEVELS:
        return []
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    level = dict(zip(names, names, strict=True)) if declared else merged_spellings(names, codes)
    merged = [f"{text!r} is {level[text]!r}" for text in sorted(level) if level[text] != text]
    notes = [f"in {name}, {listing(merged, most=3)}"] if merged else []
    if apart := lookalikes(set(level.values())):
        notes.append(f"in {name}, {quoted(apart[0], most=3)} are different levels")
    digits = names and all(text.replace(".", "", 1).isdecimal() for text in names)
    if digits and not (declared or named) and not means_numbers(as_categories(column)):
        notes.append(f"{name} holds codes, not amounts, as it has leading zeros")
    return notes
