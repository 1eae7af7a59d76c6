"""Opening any saved file."""

from typing import TYPE_CHECKING

from clinmodels.document.files import PathLike
from clinmodels.document.saved import read_saved

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference
    from clinmodels.risk.models.regression import RegressionModel


def load(path: PathLike) -> "RegressionModel | Reference":
    """Open a saved risk model or reference. The file is checked, and nothing in it is ever run.

    >>> cm.logistic("low ~ age + lwt", cm.example("lbw")).save("model.json")
    >>> risks = cm.load("model.json").predict(cm.example("lbw"))
    """
    file = read_saved(path)
    if file.kind == "reference":
        from clinmodels.reference.saved import load_reference

        return load_reference(file)
    from clinmodels.risk.saved import load_model

    return load_model(file)
