"""The figures of a reference. Import this late, as it loads matplotlib."""

from functools import partial
from typing import TYPE_CHECKING

from clinmodels.document.blocks import Plot
from clinmodels.errors import listing
from clinmodels.reference.figures.centiles import chart_figure, slices_figure
from clinmodels.reference.figures.parameters import lms_figure, surface_figure
from clinmodels.reference.figures.worms import worm_figure

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference


def plots(reference: "Reference") -> dict[str, Plot]:
    """The figures that this reference has, the main one first."""
    atlas, shown, found = reference._atlas, reference._shown, {}
    name, (first, *second) = listing(reference.measures), atlas.names
    parameters = "mean and SD" if atlas.all_normal else "L, M and S"
    if second:
        found["surface"] = Plot(
            f"The {parameters} of {name} by {first} and {second[0]}, where covered.",
            partial(surface_figure, reference),
        )
        found["slices"] = Plot(
            f"Centiles of {name} by {second[0]}, at chosen values of {first}.",
            partial(slices_figure, reference, centiles=shown.centiles, bands=shown.bands),
        )
    if not second or atlas.measures[0].charts[0].first_only:
        found["chart"] = Plot(
            f"Centiles of {name} by {first}{' alone' * len(second)}.",
            partial(chart_figure, reference, centiles=shown.centiles, bands=shown.bands),
        )
    if not second:
        limits = ", with pointwise 95% bands" if reference._fits else ""
        found["lms"] = Plot(
            f"The {parameters} curves of {name}{limits}.", partial(lms_figure, reference)
        )
    if reference._fits:
        found["worm"] = Plot(
            f"Worm plots of {name} in bands of {first}. Where the model fits, about 95% of the "
            "points lie between the dashed curves.",
            partial(worm_figure, reference),
        )
    return found
