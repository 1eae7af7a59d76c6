"""Develop, validate and report clinical risk models and reference charts.

>>> import clinmodels as cm
>>> model = cm.logistic("low ~ age + lwt + smoke", cm.example("lbw"))
>>> check = cm.validate(model, seed=1)
"""

from typing import TYPE_CHECKING

import lazy_loader

if not TYPE_CHECKING:
    # The public names are listed in __init__.pyi. Each is imported when it is first used.
    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.1.0"
