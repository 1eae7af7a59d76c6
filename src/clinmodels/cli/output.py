"""The options of every verb that has a result to show."""

import json
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Group, Parameter

from clinmodels.document.files import (
    FIGURE_SUFFIXES,
    REPORT_SUFFIXES,
    PathLike,
    as_path,
    check_output,
)
from clinmodels.errors import Error, OptionError

if TYPE_CHECKING:
    import pandas as pd

    from clinmodels.document.result import Result

Writer = Callable[[], object]
OUTPUT = Group.create_ordered("Output")


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True)
class Output:
    json: bool = False
    """Print the result as JSON, at full precision."""
    report: str | None = None
    """Write a report: .html or .docx."""
    graph: str | None = None
    """Write a figure: .png, .svg or .pdf."""
    plot: str | None = None
    """Which figure --graph writes, if not the main one."""

    def check(self, *inputs: str | None) -> None:
        """Call this before the work starts."""
        if self.plot is not None and self.graph is None:
            raise OptionError("--plot chooses the figure for --graph, so give --graph FILE too.")
        checked_path(self.report, REPORT_SUFFIXES, *inputs)
        checked_path(self.graph, FIGURE_SUFFIXES, *inputs)

    def show(self, result: "Result", *writers: Writer) -> None:
        """The files come first, so that none is lost where the reader of a pipe has gone."""
        text = json.dumps(result.to_dict(), indent=2) if self.json else str(result)
        try:
            self.write_files(result, *writers)
        finally:  # a long run's numbers are not lost to a file that cannot be written
            print(text)

    def show_rows(
        self,
        result: "Result",
        data: "pd.DataFrame",
        cells: "pd.DataFrame",
        added: "pd.DataFrame",
        key: str,
        target: Path | None,
    ) -> None:
        """The user's rows with columns added: into the file if there is one, or else as CSV."""
        from clinmodels.data.verbatim import with_types
        from clinmodels.document.delimited import write_csv
        from clinmodels.document.plain import plain
        from clinmodels.document.sheets import save_table, side_by_side

        decimal = data.attrs.get("decimal", ".")
        if target is not None and target.suffix.lower() == ".xlsx":
            cells = with_types(cells, data)
        rows = side_by_side(cells, added)
        if target is not None:
            self.show(result, partial(save_table, rows, target, decimal))
            return
        self.write_files(result)
        if self.json:
            print(
                json.dumps({**result.to_dict(), key: plain(added.reset_index(drop=True))}, indent=2)
            )
        else:
            write_csv(rows, sys.stdout, decimal)
            print(result, file=sys.stderr)

    def write_files(self, result: "Result", *writers: Writer) -> None:
        """A file that cannot be written doesn't cost the others."""
        failures = []
        own: list[Writer] = [if_named(self.report, result.report), partial(self._graph, result)]
        for write in (*writers, *own):
            try:
                write()
            except Error as error:
                failures.append(error)
        if failures:
            raise failures[0]

    def _graph(self, result: "Result") -> None:
        if self.graph is not None:
            from clinmodels.document.figures import save_figure

            save_figure(result.plot(self.plot), as_path(self.graph))


DEFAULT_OUTPUT = Output()


def if_named(path: PathLike | None, write: Callable[[Path], object]) -> Writer:
    """For `Output.show`: a file that is written only where its option was given."""
    return lambda: None if path is None else write(as_path(path))


def checked_path(path: str | None, suffixes: Collection[str], *inputs: str | None) -> Path | None:
    """Where an optional file will be written, which is never over an input."""
    return None if path is None else check_output(path, suffixes, filter(None, inputs))
