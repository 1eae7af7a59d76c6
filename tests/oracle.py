"""R's answers. `Rscript NAME.R`, run in tests/reference, writes NAME.json."""

import json
from functools import cache
from pathlib import Path


@cache
def from_r(name):
    return json.loads((Path(__file__).with_name("reference") / f"{name}.json").read_text())
