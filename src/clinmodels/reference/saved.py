"""A reference as a file, which checks itself when it is opened."""

from dataclasses import dataclass

import numpy as np

from clinmodels.document.files import PathLike
from clinmodels.document.saved import Form, SavedFile, write_saved
from clinmodels.errors import DataError
from clinmodels.reference.charts import Atlas, Chart
from clinmodels.reference.curves import Curves, Grid, Numbers
from clinmodels.reference.result import Reference
from clinmodels.reference.tables import mesh

KIND = "reference"
_PROBES = {1: 200, 2: 40}  # along each covariate, by their number


@dataclass(frozen=True)
class SavedReference(Form):
    reference: Atlas
    checks: tuple[Numbers, ...]  # for each chart, what `_checks` gave when it was saved


def save_reference(atlas: Atlas, path: PathLike) -> None:
    write_saved(path, KIND, SavedReference(atlas, tuple(_checks(atlas))))


def load_reference(file: SavedFile) -> Reference:
    if file.kind != KIND:
        raise DataError(f"{file.name} holds a saved {file.kind!r}, and no reference of centiles.")
    saved = file.parse(SavedReference)
    atlas = saved.reference
    try:
        with np.errstate(all="ignore"):
            sound = _fits_together(atlas) and all(
                np.allclose(found, stored, rtol=1e-9, atol=0)
                for found, stored in zip(_checks(atlas), saved.checks, strict=True)
            )
    except (ValueError, IndexError, TypeError, KeyError, ZeroDivisionError):
        sound = False  # lists whose lengths don't match
    if not sound:
        raise file.damaged("its curves no longer give the scores that they gave when it was saved")
    return Reference(atlas)


def _fits_together(atlas: Atlas) -> bool:
    levels = atlas.by.levels if atlas.by else (None,)
    return (
        bool(atlas.measures)
        and (atlas.by is None or len(set(atlas.by.codes)) == len(atlas.by.codes) == len(levels))
        and all(tuple(c.group for c in each.charts) == levels for each in atlas.measures)
        and all(_has_shape(chart, len(atlas.covariates)) for _, chart in atlas.chosen())
    )


def _has_shape(chart: Chart, covariates: int) -> bool:
    summary = chart.summary
    return len(chart.curves.ranges) == covariates and (
        summary is None or (len(summary.edf), *np.shape(summary.edf_along)) == (3, 3, covariates)
    )


def _checks(atlas: Atlas) -> list[Numbers]:
    return [
        (
            atlas.by.variable.code_of(chart.group) if atlas.by else 0.0,
            measure.abnormal_below or 0.0,
            measure.abnormal_above or 100.0,
            *_probe(chart.curves),
            *(_probe(chart.first_only) if chart.first_only else ()),
        )
        for measure, chart in atlas.chosen()
    ]


def _probe(curves: Curves) -> list[float]:
    """Weighted sums of five centiles over a fine grid, and of the region's limits."""
    if isinstance(curves, Grid):
        found, region = curves.at(mesh([np.array(nodes) for nodes in curves.nodes])), curves.nodes
    else:
        points = mesh([scale.spaced(_PROBES[len(curves.scales)]) for scale in curves.scales])
        found = curves.distribution(curves.linear(points))
        band = () if curves.band is None else (curves.band.at, curves.band.lower, curves.band.upper)
        region = (*curves.ranges, *band)
    lists = [*(found.value(z) for z in (-4.0, -1.0, 0.0, 1.0, 4.0)), *map(np.array, region)]
    return [float(np.nansum(values * np.linspace(1, 2, len(values)))) for values in lists]
