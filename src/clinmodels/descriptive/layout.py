"""Table 1 as a reader sees it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from clinmodels.descriptive.characteristics import Characteristic
from clinmodels.descriptive.comparisons import SIMULATED
from clinmodels.descriptive.fisher import DRAWS
from clinmodels.document.cells import count, fixed, p_value, percent
from clinmodels.errors import listing

_INDENT = "  "


def lines(item: Characteristic) -> list[list[str]]:
    """Each line's name and its cell for each group."""
    found = list(_count_lines(item) if item.summary == "counts" else _number_lines(item))
    if item.missing.any():
        found.append([f"{_INDENT}Missing", *map(count, item.missing)])
    return found


def p_cell(item: Characteristic) -> str:
    return p_value(item.test.p)


def difference_cell(item: Characteristic) -> str:
    return "∞" if math.isinf(item.difference) else fixed(item.difference, 2)


def footnote(items: Sequence[Characteristic], groups: int, seed: int | None) -> str:
    sentences = []
    if any(item.summary == "counts" and item.missing.any() for item in items):
        sentences.append("Percentages are of the patients with a value.")
    if groups > 1:
        pairs = ", averaged over the pairs of groups" if groups > 2 else ""
        sentences.append(f"SMD is the absolute standardised mean difference{pairs}.")
    tested: dict[str, list[str]] = {}
    for item in items:
        if item.test.name:
            tested.setdefault(item.test.name, []).append(item.name)
    if tested:
        uses = (f"{test} for {listing(names, most=len(names))}" for test, names in tested.items())
        sentences.append(f"P values: {'; '.join(uses)}.")
    if SIMULATED in tested:
        sentences.append(f"The simulation drew {DRAWS:,} tables with seed {seed}.")
    return " ".join(sentences)


def _count_lines(item: Characteristic) -> Iterator[list[str]]:
    cells = [
        [
            f"{count(number)} ({percent(number / total, 1)})" if total else ""
            for number, total in zip(row, item.observed, strict=True)
        ]
        for row in item.values
    ]
    if tuple(map(str.casefold, item.levels)) in (("0", "1"), ("no", "yes"), ("false", "true")):
        level = " = 1" if item.levels[1] == "1" else ""
        yield [f"{item.label}{level}, n (%)", *cells[1]]
        return
    yield [f"{item.label}, n (%)", *[""] * len(item.observed)]
    for level, row in zip(item.levels, cells, strict=True):
        yield [_INDENT + level, *row]


def _number_lines(item: Characteristic) -> Iterator[list[str]]:
    _, sd, _, first, third = item.values[:, 0]
    if item.summary == "mean":
        digits = _decimals(sd, item.values[0, 0])
        cells = [[fixed(value, digits) for value in group] for group in item.values[:2].T]
        yield [f"{item.label}, mean (SD)", *(f"{m} ({s})" if s else m for m, s in cells)]
    else:
        quartiles = item.values[2:]
        whole = (np.nan_to_num(quartiles) % 1 == 0).all()
        digits = 0 if whole else _decimals(third - first, sd, third)
        cells = [[fixed(value, digits) for value in group] for group in quartiles.T]
        texts = (f"{median} ({low} to {high})" if median else "" for median, low, high in cells)
        yield [f"{item.label}, median (IQR)", *texts]


def _decimals(*scales: float) -> int:
    """Enough for two significant figures of the first usable scale, and one decimal below 100."""
    scale = next((abs(scale) for scale in scales if abs(scale) > 1e-12), 1.0)
    return max(int(scale < 100), 1 - math.floor(math.log10(scale)))
