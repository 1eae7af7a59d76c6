"""The parts of a description. Each holds its exact values and knows how a reader sees them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = Mapping[Any, Any]
NAME = object()  # the key under which a row holds its own name


@dataclass(frozen=True)
class Column:
    """A column as shown, made from one row of a table's data."""

    heading: str
    cell: Callable[[Row], str]
    numeric: bool = True


@dataclass(frozen=True)
class Table:
    key: str | None  # its name in `to_dict`; without one, it is only shown
    data: pd.DataFrame
    columns: Sequence[Column]  # with none, the table is data only and is not shown
    stub: str | None = ""  # the heading over the row names; None hides them
    labels: Mapping[Any, str] = field(default_factory=dict)  # row names for readers
    caption: str = ""  # a report numbers the tables that have one

    def shown(self) -> tuple[list[Column], list[list[str]]]:
        """The columns, with the row names first, and the text of each row."""
        rows = [[column.cell(row) for column in self.columns] for row in self._records()]
        if self.stub is None:
            return list(self.columns), rows
        names = [self.labels.get(name, str(name)) for name in self.data.index]
        return (
            [Column(self.stub, str, numeric=False), *self.columns],
            [[name, *row] for name, row in zip(names, rows, strict=True)],
        )

    def _records(self) -> list[Row]:
        records = self.data.to_dict("records")
        return [{**row, NAME: name} for name, row in zip(self.data.index, records, strict=True)]


@dataclass(frozen=True)
class Fact:
    """One labelled line."""

    key: str | None  # its name in `to_dict`; without one, it is only shown
    value: Any
    label: str | None = None  # without one, the fact is data only and is not shown
    text: str | None = None  # by default, the value itself


@dataclass(frozen=True)
class Facts:
    items: Sequence[Fact]

    def shown(self) -> list[tuple[str, str]]:
        return [
            (fact.label, str(fact.value) if fact.text is None else fact.text)
            for fact in self.items
            if fact.label is not None
        ]


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Plot:
    """A figure that is drawn only when someone asks for it. As a block, only reports show it."""

    caption: str
    draw: Callable[..., "Figure"]
    in_report: bool = True  # among the figures that a report gets by default


Block = Table | Facts | Paragraph | Plot


@dataclass(frozen=True)
class Section:
    title: str  # may be empty
    blocks: Sequence[Block]

    def shown(self) -> list[Block]:
        return [block for block in self.blocks if _is_shown(block)]


@dataclass(frozen=True)
class Document:
    kind: str  # names the result in `to_dict`
    title: str
    sections: Sequence[Section]


def _is_shown(block: Block) -> bool:
    match block:
        case Table():
            return bool(block.columns) and len(block.data) > 0
        case Facts():
            return bool(block.shown())
        case Paragraph():
            return bool(block.text)
        case Plot():
            return True
