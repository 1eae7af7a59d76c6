"""What all results share: one description, shown in every form."""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from clinmodels.document.blocks import Document, Plot, Section
from clinmodels.document.files import REPORT_SUFFIXES, PathLike, check_output, replacing
from clinmodels.document.plain import render_dict
from clinmodels.document.text import render_text
from clinmodels.errors import OptionError, check_choice, check_flags

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")


class view(Generic[T]):
    """A result's property: computed once, and handed out as a copy that users may change."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, result: Any, owner: type | None = None) -> T:
        if result is None:
            return self  # type: ignore[return-value]
        key = f"_{self._compute.__name__}_view"
        if key not in vars(result):
            vars(result)[key] = self._compute(result)
        return copy.copy(vars(result)[key])


class Result(ABC):
    """Subclasses are frozen dataclasses with `repr=False, eq=False`."""

    @abstractmethod
    def _describe(self) -> Document:
        """What a reader should see first. It holds no per-patient values."""

    def _plots(self) -> Mapping[str, Plot]:
        """The figures by name, the main one first."""
        return {}

    def _report(self) -> Document:
        """What a report holds: by default, the description and then the figures."""
        document = self._describe()
        figures = Section("Figures", [plot for plot in self._plots().values() if plot.in_report])
        return replace(document, sections=[*document.sections, figures])

    def report(self, path: PathLike) -> None:
        """Write one self-contained file: a web page (.html) or a Word document (.docx).

        >>> cm.describe(cm.example("lbw"), by="low").report("table1.docx")
        """
        target = check_output(path, REPORT_SUFFIXES)
        if target.suffix.lower() == ".docx":
            from clinmodels.document.word import render_word as render
        else:
            from clinmodels.document.html import render_page as render
        content = render(self._report())
        with replacing(target) as scratch:
            scratch.write_bytes(content)

    def plot(self, kind: str | None = None, **options: Any) -> "Figure":
        """The main figure, or the one named, as a matplotlib Figure.

        >>> cm.describe(cm.example("lbw"), by="low").plot("summaries").savefig("table1.pdf")
        """
        plots = self._plots()
        if not plots:
            raise OptionError("This result has no figure.")
        kind = next(iter(plots)) if kind is None else kind
        check_choice("The kind of figure", kind, plots)
        draw = plots[kind].draw
        signature = inspect.signature(draw)
        try:
            signature.bind(**options)
        except TypeError as error:
            raise OptionError(f"Wrong options for the {kind} figure: {error}.") from None
        flags = [
            p.name for p in signature.parameters.values() if p.annotation in (bool, bool | None)
        ]
        check_flags(**{name: options[name] for name in flags if options.get(name) is not None})
        return draw(**options)

    def to_dict(self) -> dict[str, Any]:
        """Everything that is printed, at full precision, as values that JSON can hold.

        >>> cm.describe(cm.example("lbw"), by="low").to_dict()["n"]
        189
        """
        return render_dict(self._describe())

    def __repr__(self) -> str:
        return render_text(self._describe())

    def _repr_html_(self) -> str:
        from clinmodels.document.html import render_notebook

        return render_notebook(self._describe())
