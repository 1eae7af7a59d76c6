"""Table 1 as a result."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinmodels.data.rows import RowAccount
from clinmodels.descriptive import layout
from clinmodels.descriptive.characteristics import NUMBERS, Characteristic
from clinmodels.document.blocks import (
    Block,
    Column,
    Document,
    Fact,
    Facts,
    Paragraph,
    Plot,
    Section,
    Table,
)
from clinmodels.document.cells import count
from clinmodels.document.result import Result, view

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS_ON_A_PAGE = 16


@dataclass(frozen=True, repr=False, eq=False)
class TableOne(Result):
    """The patients' characteristics, overall and by group."""

    by: str | None
    seed: int | None  # only where a test needed one
    _account: RowAccount
    _sizes: Mapping[str, int]  # of the groups
    _items: tuple[Characteristic, ...]
    _omitted: Mapping[str, str]

    @property
    def n(self) -> int:
        return self._account.used

    @view
    def table(self) -> pd.DataFrame:
        """The table as it is printed: text, ready for `.to_excel()` or `.to_latex()`."""
        headings, rows = self._lines()
        return pd.DataFrame(rows, columns=["Characteristic", *headings]).set_index("Characteristic")

    @view
    def statistics(self) -> pd.DataFrame:
        """Every number, in a row per column, level and group. Overall rows have no `group`."""
        names = ["column", "level", "group", "n", "missing", "count", "percent", *NUMBERS]
        return pd.DataFrame([row for i in self._items for row in self._records(i)], columns=names)

    @view
    def comparisons(self) -> pd.DataFrame:
        """For each column: its `summary`, the `test` and its `p`, and the `smd`."""
        return pd.DataFrame(
            [(i.summary, i.test.name, i.test.p, i.difference) for i in self._items],
            index=pd.Index([item.name for item in self._items], name="column"),
            columns=["summary", "test", "p", "smd"],
        )

    def _blocks(self) -> list[Block]:
        """The table and its footnotes, for another result's report. They add no keys to a dict."""
        headings, rows = self._lines()
        columns = [_column(place, text) for place, text in enumerate(["Characteristic", *headings])]
        caption = f"Characteristics of the patients{f', by {self.by}' if self.by else ''}."
        omitted = " ".join(self._omitted.values())
        return [
            Table(None, pd.DataFrame(rows), columns, stub=None, caption=caption),
            Paragraph(layout.footnote(self._items, len(self._sizes), self.seed)),
            Paragraph(omitted and f"Not described: {omitted}"),
        ]

    def _describe(self) -> Document:
        facts = [
            Fact("n", self.n, "Rows", str(self._account)),
            Fact("left_out", self._account.left_out),
            Fact("by", self.by),
            Fact("groups", self._sizes),
            Fact("omitted", self._omitted),
            Fact("seed", self.seed),
        ]
        data = [
            Table("statistics", self.statistics, ()),
            Table("comparisons", self.comparisons, ()),
        ]
        section = Section("", [Facts(facts), *self._blocks(), *data])
        return Document("description", "Characteristics of the patients", [section])

    def _plots(self) -> Mapping[str, Plot]:
        fits = len(self._items) <= _PANELS_ON_A_PAGE
        plots = {"summaries": Plot("Each characteristic's summary.", self._draw_summaries, fits)}
        if any(not np.isnan(item.difference) for item in self._items):
            caption = f"Differences by {self.by}. The dashed line marks 0.1."
            return {"differences": Plot(caption, self._draw_differences), **plots}
        return plots

    def _draw_summaries(self) -> "Figure":
        from clinmodels.descriptive.figures import summaries

        return summaries(self._items, self._group_names() or ["Overall"])

    def _draw_differences(self) -> "Figure":
        from clinmodels.descriptive.figures import differences

        return differences(self._items)

    def _group_names(self) -> list[str]:
        """A level such as '1' or 'yes' says nothing without its column's name."""
        plain = all(
            level[0].isalpha() and level.casefold() not in ("no", "yes", "false", "true", "overall")
            for level in self._sizes
            if level
        )
        return [level if plain else f"{self.by} = {level}" for level in self._sizes]

    def _lines(self) -> tuple[list[str], list[list[str]]]:
        extras = {}
        if any(item.test.name for item in self._items):
            extras["p"] = layout.p_cell
        if len(self._sizes) > 1:
            extras["SMD"] = layout.difference_cell
        blank = [""] * len(extras)
        rows = [["Patients", *map(count, [self.n, *self._sizes.values()]), *blank]]
        for item in self._items:
            first, *others = layout.lines(item)
            rows.append(first + [cell(item) for cell in extras.values()])
            rows.extend(line + blank for line in others)
        return ["Overall", *self._group_names(), *extras], rows

    def _records(self, item: Characteristic) -> Iterator[dict[str, Any]]:
        for place, group in enumerate([None, *self._sizes]):
            n, values = item.observed[place], item.values[:, place]
            shared = {"column": item.name, "group": group, "n": n, "missing": item.missing[place]}
            if item.summary != "counts":
                yield shared | dict(zip(NUMBERS, values, strict=True))
            elif not item.levels:
                yield shared
            for level, number in zip(item.levels, values, strict=False):
                share = number / n if n else np.nan
                yield shared | {"level": level, "count": number, "percent": 100 * share}


def _column(place: int, heading: str) -> Column:
    return Column(heading, lambda row: row[place], numeric=place > 0)
