"""Patients scored on a reference, in summary."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from clinmodels.data.tables import source_of
from clinmodels.data.variables import numbers_of
from clinmodels.document import cells
from clinmodels.document.blocks import Block, Document, Fact, Facts, Paragraph, Plot, Section, Table
from clinmodels.document.cells import number_column
from clinmodels.document.result import Result
from clinmodels.reference.describing import rule_fact
from clinmodels.reference.result import Reference
from clinmodels.reference.scoring import FLAGS, measures_in

_ODD_SHARE = 0.2  # of the rows, outside the chart or implausible, that suggests a wrong unit
_MONTHS = 11  # just under a year's, since a chart to 60 months serves children who are 5
_HEADINGS = {"low": "Abnormally low", "high": "Abnormally high"}


@dataclass(frozen=True, repr=False, eq=False)
class Scored(Result):
    scores: pd.DataFrame
    _reference: Reference  # of the measures that the patients have
    _patients: pd.DataFrame
    _prefixed: bool
    _absent: tuple[str, ...]
    _joined: bool  # the rows are one patient's visits

    @classmethod
    def of(cls, reference: Reference, patients: pd.DataFrame, joined: bool) -> "Scored":
        scores, atlas = reference.score(patients), reference._atlas
        present = tuple(measures_in(atlas, patients))
        absent = tuple(each.name for each in atlas.measures if each not in present)
        narrowed = Reference(replace(atlas, measures=present))
        return cls(scores, narrowed, patients, len(atlas.measures) > 1, absent, joined)

    def _describe(self) -> Document:
        atlas = self._reference._atlas
        table = pd.DataFrame.from_dict(
            {n: self._counts(n) for n in self._reference.measures}, "index"
        )
        counted = [name for name in (*FLAGS, *_HEADINGS) if name in table and table[name].any()]
        columns = [
            number_column("Scored", "scored", cells.count),
            number_column("Mean z", "mean_z", partial(cells.fixed, digits=2)),
            number_column("SD of z", "sd_z", partial(cells.fixed, digits=2)),
            *(number_column(_HEADINGS.get(n, n.capitalize()), n, cells.count) for n in counted),
        ]
        rows = len(self._patients)
        facts = [
            Fact("rows", rows, "Rows", f"{rows:,} from {source_of(self._patients)}"),
            rule_fact(atlas),
            Fact(
                "absent",
                self._absent,
                "No column" if self._absent else None,
                ", ".join(self._absent),
            ),
        ]
        blocks: list[Block] = [Facts(facts), *map(Paragraph, atlas.notes)]
        blocks.append(Table("summary", table, columns, caption="Scores and flags of each measure"))
        if table["implausible"].any():
            blocks.append(Paragraph("The mean and SD leave out the implausible values."))
        if doubt := self._doubt(table):
            blocks.append(Paragraph(f"{doubt} Check that the patients' units are the reference's."))
        return Document("scores", f"Scores on centiles of {atlas.subject}", [Section("", blocks)])

    def _doubt(self, table: pd.DataFrame) -> str:
        """A sign that the patients are in other units than the chart."""
        atlas = self._reference._atlas
        odd = table["outside range"] + table["implausible"]
        if (odd > _ODD_SHARE * (len(self._patients) - table["missing"])).any():
            return "Many rows are outside the chart or implausible."
        first = atlas.names[0]
        ages = pd.Series(numbers_of(self._patients, first))
        oldest = max(chart.curves.ranges[0][1] for _, chart in atlas.chosen())
        if 0 < _MONTHS * ages.max() <= oldest:
            return (
                f"No {first} is over {cells.exact(ages.max())}, on a chart that runs to "
                f"{cells.exact(oldest)}, as when years are taken for months or days."
            )
        return ""

    def _counts(self, measure: str) -> dict[str, float]:
        prefix = f"{measure}_" if self._prefixed else ""
        z, flags = self.scores[f"{prefix}z"], self.scores[f"{prefix}flag"]
        plausible = z[flags == ""]
        counts = {"scored": z.count(), "mean_z": plausible.mean(), "sd_z": plausible.std()}
        counts |= {flag: np.sum(flags == flag) for flag in FLAGS}
        if (abnormal := self.scores.get(f"{prefix}abnormal")) is not None:
            counts |= {side: np.sum(abnormal == side) for side in _HEADINGS}
        return counts

    def _plots(self) -> Mapping[str, Plot]:
        own = {"chart": {"join": self._joined}, "slices": {}}
        return {
            kind: Plot(
                f"{plot.caption} The points are the scored rows.",
                partial(plot.draw, patient=self._patients, **own[kind]),
                in_report=kind == "chart" and len(self._reference.measures) == 1,
            )
            for kind in own
            if (plot := self._reference._plots().get(kind))
        }
