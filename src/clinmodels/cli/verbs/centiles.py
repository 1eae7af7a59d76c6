import sys
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import clinmodels as cm
from clinmodels.cli.charts import DEFAULT_LIMITS, DEFAULT_SHOWING, Limits, Showing
from clinmodels.cli.numbers import number
from clinmodels.cli.output import DEFAULT_OUTPUT, Output, checked_path, if_named
from clinmodels.cli.reading import DEFAULT_READING, DataFile, Reading
from clinmodels.document.files import TABLE_SUFFIXES
from clinmodels.errors import printable


def centiles(
    data: DataFile,
    formula: Annotated[str, Parameter(help='"bmi ~ age", or "hr + vo2 ~ age + height".')],
    /,
    *,
    by: str | None = None,
    edf: str | None = None,
    scale: str = "auto",
    model: Literal["lms", "normal", "auto"] = "lms",
    outliers: Literal["omit", "keep"] = "omit",
    out: str | None = None,
    save: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    showing: Showing = DEFAULT_SHOWING,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Fit reference centiles by the LMS method, in one covariate or two.

    Example: `clinmodels centiles example:dutch_bmi "bmi ~ age" --save bmi.json --graph bmi.png`

    The figures for --plot are chart, lms and worm; in two covariates, surface, slices, chart and
    worm.

    Parameters
    ----------
    by
        A column of groups, such as sex. Each gets its own curves.
    edf
        The degrees of freedom of L, M and S, as in 3,8,4 or 1,auto,auto (all auto). In two
        covariates, 8/3 sets one for each.
    scale
        The first covariate's scale: auto, original, power, rescaled, or a power such as 0.5 (auto).
    model
        normal fits a mean and an SD, for measures that can be zero or negative; auto does so for
        just those (lms).
    outliers
        Whether to fit values over 10 SD from the curves (omit).
    out
        Write L, M, S and the centiles: .csv or .xlsx.
    save
        Write the reference as .json, for `score` and `calculator`.
    """
    output.check(data)
    checked_path(out, TABLE_SUFFIXES, data)
    checked_path(save, (".json",), data)
    shown = showing.options()
    reference = cm.centiles(
        formula,
        reading.read(data),
        by=by,
        edf=None if edf is None else [_edf(part) for part in edf.split(",")],
        scale=scale if scale.isalpha() else number(scale, "--scale"),
        model=model,
        abnormal=limits.pair,
        outliers=outliers,
    ).showing(**shown)
    for name, reason in reference.failures.items():
        print(printable(f"No chart for {name}. {reason}"), file=sys.stderr)
    output.show(
        reference,
        if_named(save, reference.save),
        if_named(out, lambda path: reference.table(path=path)),
    )


def _edf(text: str) -> Any:
    along = [None if part.strip() == "auto" else number(part, "--edf") for part in text.split("/")]
    return along if len(along) > 1 else along[0]
