"""The house style of figures. Import this late: matplotlib takes over half a second to load."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from clinmodels.document.files import replacing
from clinmodels.errors import printable

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
GREY, LIGHT_GREY = "#6B6B6B", "#D4D4D4"
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": (0, (4, 3)), "zorder": 1}

_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CHINESE_FONTS = ("Noto Sans CJK SC", "Microsoft YaHei", "PingFang SC", "WenQuanYi Micro Hei")


class _Figure(Figure):
    """A figure that displays in a notebook without pyplot's global state."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png", dpi=120)


@cache
def _style() -> dict[Any, Any]:
    installed = set(fontManager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)],
        "font.size": 8.5,
        "text.parse_math": False,  # a dollar sign in a user's label stays a dollar sign
        "text.usetex": False,
        "axes.titlesize": 9.5,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.linewidth": 0.7,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": f"cycler(color={PALETTE})",
        "lines.linewidth": 1.5,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "xtick.labelsize": 8,
        "ytick.labelsize": 8,
        "xtick.major.width": 0.7,
        "ytick.major.width": 0.7,
        "pdf.fonttype": 42,  # journals ask for embedded TrueType
    }


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """A figure of that many inches. What is drawn inside the block takes the house style."""
    with mpl.rc_context(_style()):
        yield _Figure(figsize=(width, height), layout="constrained")


@contextmanager
def panel_grid(count: int, share_y: bool = False) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure of that many small panels, up to four in a row."""
    rows = -(-count // 4)
    across = -(-count // rows)
    with new_figure(0.6 + 2.1 * across, 2.2 * rows) as figure:
        panels = list(figure.subplots(rows, across, squeeze=False, sharey=share_y).flat)
        for spare in panels[count:]:
            spare.remove()
        yield figure, panels[:count]


def folded(name: object, width: int, lines: int) -> str:
    """A user's name for something, as a label. A long one would leave its panel no room."""
    parts = textwrap.wrap(printable(str(name)), width)
    if len(parts) > lines:  # textwrap would drop the whole of a last word that doesn't fit
        parts[lines - 1 :] = [" ".join(parts[lines - 1 :])[: width - 1] + "…"]
    return "\n".join(parts)


def figure_bytes(figure: Figure, form: str, dpi: int = 300) -> bytes:
    buffer = io.BytesIO()
    with mpl.rc_context(_style()), warnings.catch_warnings():
        warnings.filterwarnings("once", "Glyph .* missing")
        figure.savefig(buffer, format=form, dpi=dpi)
    # An SVG file repeats users' text in comments, where a control character would break its XML.
    return _NOT_XML.sub(b"", buffer.getvalue()) if form == "svg" else buffer.getvalue()


def save_figure(figure: Figure, target: Path) -> None:
    with replacing(target) as scratch:
        scratch.write_bytes(figure_bytes(figure, target.suffix.lower().lstrip(".")))
