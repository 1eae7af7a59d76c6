"""Panels of performance, each drawn on axes that the caller lays out."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from clinmodels.document.figures import BLUE, GREY, GUIDE, LIGHT_GREY, PALETTE, RED
from clinmodels.measures.assessment import Assessment
from clinmodels.numerics.arrays import Vector

Names = tuple[str, str]  # of the non-event, then the event


def risk_limit(*values: Vector) -> float:
    """A round end for an axis of risks, so that rare outcomes still fill the panel."""
    largest = max(float(np.nanmax(part)) for part in values)
    ends = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 1.0)
    return next(end for end in ends if end >= min(largest, 1))


def annotate(axes: Axes, text: str, top: bool = True) -> None:
    x, y, across, down = (0.04, 0.97, "left", "top") if top else (0.98, 0.04, "right", "bottom")
    axes.text(x, y, text, transform=axes.transAxes, ha=across, va=down, size=8, linespacing=1.4)


def draw_roc(axes: Axes, curves: Mapping[str, pd.DataFrame]) -> None:
    for (label, roc), colour in zip(curves.items(), PALETTE, strict=False):
        shown = roc.iloc[np.unique(np.linspace(0, len(roc) - 1, 4000).astype(int))]
        axes.plot(
            1 - shown["specificity"], shown["sensitivity"], color=colour, label=label, clip_on=False
        )
    square(axes, 1.0, "1 − specificity", "Sensitivity")
    if len(curves) > 1:
        axes.legend(loc="lower right")


def draw_histograms(axes: Axes, assessment: Assessment, names: Names) -> None:
    """Back to back: the events above the line and the others below, each as shares of its own."""
    edges = np.linspace(0, risk_limit(assessment.risks), 21)
    tops = []
    for counts, sign, colour in zip(_binned(assessment, edges), (1, -1), (RED, BLUE), strict=True):
        shares = 100 * counts / counts.sum()
        axes.bar(
            edges[:-1], sign * shares, edges[1], align="edge", color=colour, ec="white", lw=0.5
        )
        tops.append(shares.max())
    margin = 0.2 * sum(tops)
    axes.set(xlim=(0, edges[-1]), ylim=(-tops[1] - margin, tops[0] + margin))
    axes.set(xlabel="Predicted risk", ylabel="Patients in each outcome (%)")
    axes.axhline(0, color="black", linewidth=0.7)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):g}"))
    for name, y, down, colour in ((names[1], 0.97, "top", RED), (names[0], 0.04, "bottom", BLUE)):
        axes.text(
            0.98, y, name, transform=axes.transAxes, ha="right", va=down, color=colour, size=8
        )
    axes.set_box_aspect(1)


def draw_violins(axes: Axes, assessment: Assessment, names: Names) -> None:
    limit = risk_limit(assessment.risks)
    edges = np.linspace(0, limit, 401)
    middles = (edges[1:] + edges[:-1]) / 2
    for place, counts, colour in zip((1, 0), _binned(assessment, edges), (RED, BLUE), strict=True):
        shares = counts.cumsum() / counts.sum()
        low, median, high = middles[np.searchsorted(shares, [0.25, 0.5, 0.75])]
        width = max(0.8 * (high - low) * counts.sum() ** -0.2, limit / 100)
        density = np.exp(-0.5 * ((middles[:, None] - middles) / width) ** 2) @ counts
        first, last = np.flatnonzero(counts)[[0, -1]]
        held = slice(max(first - 1, 0), last + 2)
        half = 0.4 * density[held] / density.max()
        axes.fill_betweenx(
            middles[held], place - half, place + half, color=colour, alpha=0.35, lw=0
        )
        axes.plot([place, place], [low, high], color=colour, linewidth=4, solid_capstyle="butt")
        axes.plot(place, median, "o", color="white", markeredgecolor=colour, markersize=5)
    axes.set_xticks([0, 1], names)
    axes.set(xlim=(-0.6, 1.6), ylim=(0, limit), ylabel="Predicted risk")


def draw_groups(axes: Axes, groups: pd.DataFrame, limit: float | None = None) -> None:
    """Observed against predicted risk by group, with intervals."""
    errors = np.maximum([groups["rate"] - groups["lower"], groups["upper"] - groups["rate"]], 0)
    axes.errorbar(
        groups["risk"], groups["rate"], errors, fmt="o", color="black", markersize=3.5,
        elinewidth=0.8, label="Groups, with 95% CI", zorder=3,
    )  # fmt: skip
    limit = limit or risk_limit(groups["risk"], groups["upper"])
    square(axes, limit, "Predicted risk", "Observed risk")


def draw_calibration(axes: Axes, assessment: Assessment, groups: int) -> None:
    """The smooth curve with its band, the groups, and the risks' distribution along the foot."""
    curve, grouped = assessment.curve, assessment.groups(groups)
    limit = risk_limit(np.quantile(assessment.risks, [0.995]), grouped["upper"])
    if assessment.curves[0].points is None:
        axes.fill_between(
            curve["risk"], curve["lower"], curve["upper"], color=BLUE, alpha=0.15, lw=0
        )
        axes.plot(curve["risk"], curve["observed"], color=BLUE, label="Smooth, with 95% band")
    draw_groups(axes, grouped, limit)
    draw_spikes(axes, assessment, limit)
    axes.legend(loc="upper left")


def draw_spikes(axes: Axes, assessment: Assessment, limit: float) -> None:
    """Below the panel's zero: the events' risks upward, and the others' downward."""
    edges = np.linspace(0, limit, 81)
    base, height = -0.09 * limit, 0.065 * limit
    for counts, sign, colour in zip(_binned(assessment, edges), (1, -1), (RED, GREY), strict=True):
        lengths = sign * height * counts / max(counts.max(), 1e-9)
        axes.bar(edges[:-1], lengths, 0.7 * edges[1], base, align="edge", color=colour, lw=0)
    axes.set_ylim(base - 1.1 * height, limit)
    axes.set_yticks([tick for tick in axes.get_xticks() if 0 <= tick <= limit * 1.001])
    axes.set_box_aspect(None)


def draw_decisions(axes: Axes, benefits: Mapping[str, pd.DataFrame]) -> None:
    first = next(iter(benefits.values()))
    axes.plot(first["treat_all"], color=GREY, linewidth=1, label="Treat all")
    axes.plot(first["treat_none"], color=LIGHT_GREY, linewidth=1.5, label="Treat none")
    for (label, benefit), colour in zip(benefits.items(), PALETTE, strict=False):
        axes.plot(benefit["model"], color=colour, label=label)
    top = max(
        first["treat_all"].max(), *(benefit["model"].max() for benefit in benefits.values()), 1e-4
    )
    axes.set(xlim=(0, risk_limit(first.index)), ylim=(-0.15 * top, 1.1 * top))
    axes.set(xlabel="Risk threshold", ylabel="Net benefit")
    axes.legend(loc="upper right")


def _binned(assessment: Assessment, edges: Vector) -> tuple[Vector, Vector]:
    """The events and the non-events between the edges."""
    events, others = assessment.flagged(np.append(edges[:-1], edges[-1] + 1e-9))
    return np.maximum(-np.diff(events), 0), np.maximum(-np.diff(others), 0)


def square(axes: Axes, limit: float, across: str, up: str) -> None:
    axes.plot([0, limit], [0, limit], **GUIDE)
    axes.set(xlim=(0, limit), ylim=(0, limit), xlabel=across, ylabel=up)
    axes.set_box_aspect(1)
