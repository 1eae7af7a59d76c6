"""The options of every verb that opens or saves a risk model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

import clinmodels as cm
from clinmodels.cli.numbers import numbers
from clinmodels.cli.output import OUTPUT, checked_path
from clinmodels.errors import OptionError

if TYPE_CHECKING:
    from clinmodels.risk.models.base import RiskModel
    from clinmodels.risk.models.regression import RegressionModel

ModelFile = Annotated[
    str, Parameter(help="A saved model (.json), or a paper's table of coefficients.")
]
Kind = Annotated[
    Literal["conditional", "average", "marginal"] | None,
    Parameter(
        help="The prediction of a model with centres (conditional, where it knows the centre)."
    ),
]


@Parameter(name="*", group=Group.create_ordered("A model from a paper"))
@dataclass(frozen=True)
class Opening:
    formula: str | None = None
    """The formula that the table of coefficients belongs to."""
    baseline_survival: float | None = None
    """A Cox model's, at the horizon."""
    centre: float | None = None
    """What the paper subtracts from a Cox model's linear predictor (0)."""

    def open(
        self, path: str, event: str | None = None, horizon: float | None = None
    ) -> "RegressionModel":
        if Path(path).suffix.lower() == ".json":
            if self != DEFAULT_OPENING or event is not None:
                raise OptionError(
                    "--formula, --baseline-survival, --centre and --event are for a table of "
                    "coefficients. A saved model has its own."
                )
            return saved_model(path)
        if self.formula is None:
            raise OptionError(
                f"'{path}' is no saved model (.json). If it is a table of coefficients, give its "
                "--formula."
            )
        return cm.published(
            self.formula,
            cm.read(path),
            event=event,
            baseline_survival=self.baseline_survival,
            horizon=horizon,
            centre=self.centre or 0.0,
        )


DEFAULT_OPENING = Opening()


def saved_model(path: str) -> "RegressionModel":
    from clinmodels.document.saved import read_saved
    from clinmodels.risk.saved import load_model

    return load_model(read_saved(path))


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True)
class Saving:
    save: str | None = None
    """Save the model, without its rows: .json."""
    horizons: tuple[str, ...] = ()
    """Further times at which a saved Cox model can predict, with commas between."""

    def check(self, *inputs: str, classifier: object = None) -> None:
        """Call this before the work starts."""
        if numbers(self.horizons, "--horizons") and self.save is None:
            raise OptionError(
                "--horizons adds to the file that --save writes, so give --save FILE too."
            )
        if classifier and self.save is not None:
            raise OptionError(
                "A classifier cannot be saved, so --save cannot go with --classifier."
            )
        checked_path(self.save, (".json",), *inputs)

    def write(self, model: "RiskModel") -> None:
        if self.save is not None:
            model.save(self.save, horizons=numbers(self.horizons, "--horizons"))


DEFAULT_SAVING = Saving()
