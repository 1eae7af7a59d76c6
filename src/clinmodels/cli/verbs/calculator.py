from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import clinmodels as cm
from clinmodels.cli.charts import DEFAULT_LIMITS, Limits
from clinmodels.cli.lms_table import DEFAULT_TABLE, LmsTable
from clinmodels.cli.models import DEFAULT_OPENING, Opening
from clinmodels.cli.numbers import numbers
from clinmodels.document.files import check_output
from clinmodels.errors import OptionError, printable

if TYPE_CHECKING:
    from clinmodels.calculators.calculator import Item

Files = Annotated[
    str,
    Parameter(
        help="Saved models and references (.json), or a table of coefficients or of L, M, S."
    ),
]


def calculator(
    *files: Files,
    out: str = "calculator.html",
    title: str | None = None,
    name: tuple[str, ...] = (),
    label: tuple[str, ...] = (),
    horizon: float | None = None,
    horizons: tuple[str, ...] = (),
    opening: Opening = DEFAULT_OPENING,
    table: LmsTable = DEFAULT_TABLE,
    limits: Limits = DEFAULT_LIMITS,
) -> None:
    """Make an offline web page that gives a patient's risk, or z-score and centile.

    Example: `clinmodels calculator model.json bmi.json --out page.html --label "age=Age (years)"`

    The page is one file. It holds no patient rows and makes no network request.

    Parameters
    ----------
    out
        The page to write (calculator.html).
    title
        The page's heading.
    name
        What the page calls a model or reference. Give it once for each file, in order.
    label
        A column's words and unit, as in "age=Age (years)". Give it once for each column.
    horizon
        The time at which --baseline-survival holds.
    horizons
        Further times at which Cox models give a risk, with commas between.
    """
    from clinmodels.reference.result import Reference

    check_output(out, (".html",), files)
    if name and not len(files) == len(name) == len(set(name)):
        raise OptionError("Give --name once for each file, with a different name each time.")
    if unnamed := [text for text in label if not text.partition("=")[2].strip()]:
        raise OptionError(
            f'--label takes a column and its words, as in "age=Age", not {unnamed[0]!r}.'
        )
    items = _opened(files, opening, table, horizon)
    if limits.pair is not None:
        if not any(isinstance(item, Reference) for item in items):
            raise OptionError("Abnormal limits are for references, and none of the files is one.")
        items = [i.with_limits(limits.pair) if isinstance(i, Reference) else i for i in items]
    page = cm.calculator(
        dict(zip(name, items, strict=True)) if name else items,
        out,
        title=title,
        labels={key.strip(): words.strip() for key, words in (t.split("=", 1) for t in label)},
        horizons=numbers(horizons, "--horizons"),
    )
    print(printable(f"Wrote {page}. Open it in any web browser."))


def _opened(
    files: tuple[str, ...], opening: Opening, table: LmsTable, horizon: float | None
) -> list["Item"]:
    tables = [path for path in files if Path(path).suffix.lower() != ".json"]
    of_model, of_reference = opening != DEFAULT_OPENING or horizon is not None, table.given()
    if len(tables) > 1 or (of_model and of_reference):
        raise OptionError(
            "The options describe one published table, so give one at a time, beside any saved "
            "files (.json). For several, save each in Python first."
        )
    if not tables and (of_model or of_reference):
        raise OptionError(
            "--formula, --horizon, --measure and the like are for a published table. Saved models "
            "and references have their own."
        )
    if tables and not (of_model or of_reference):
        raise OptionError(
            f"'{tables[0]}' is no saved model or reference (.json). Give the --formula of a table "
            "of coefficients, or the --measure of a table of L, M and S."
        )

    def published(path: str) -> "Item":
        if of_model:
            return opening.open(path, horizon=horizon)
        return cm.read_reference(path, **of_reference)

    return [published(path) if path in tables else cm.load(path) for path in files]
