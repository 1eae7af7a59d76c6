"""Forms as one web page, whose policy lets it load nothing and run only its own script."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

from markupsafe import Markup

from clinmodels import __version__
from clinmodels.calculators.forms import Form
from clinmodels.document.html import environment

_SCRIPTS = (
    "numerals",
    "expressions",
    "risks",
    "normal",
    "distributions",
    "curves",
    "elements",
    "chart",
    "risk_view",
    "centile_view",
    "page",
)


def render_calculator(title: str, forms: Sequence[Form]) -> bytes:
    folder = files("clinmodels.calculators") / "scripts"
    sources = [(folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS]
    script = "\n".join(['"use strict";', *sources])
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    data = [
        {
            "kind": form.kind,
            "fields": [{"name": each.name, "limits": each.limits} for each in form.fields],
            **form.numbers,
        }
        for form in forms
    ]
    template = environment("clinmodels.calculators").get_template("calculator.html")
    return template.render(
        title=title,
        forms=forms,
        data=data,
        script=Markup(script),
        digest=digest,
        version=__version__,
    ).encode()
