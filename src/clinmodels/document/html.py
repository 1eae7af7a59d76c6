"""A description as HTML. Every value passes through Jinja's escaping."""

import base64
from functools import cache

import jinja2
from markupsafe import Markup

from clinmodels.document.blocks import Document, Facts, Plot, Table
from clinmodels.errors import printable


@cache
def environment(package: str = "clinmodels.document") -> jinja2.Environment:
    """For the templates of that package."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["table"] = lambda block: isinstance(block, Table)
    templates.tests["facts"] = lambda block: isinstance(block, Facts)
    templates.tests["plot"] = lambda block: isinstance(block, Plot)
    templates.filters["picture"] = _picture
    return templates


def _printable(value: object) -> object:
    """A control character could reverse the numbers beside it. Our own markup is left alone."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _picture(plot: Plot) -> dict[str, object]:
    from clinmodels.document.figures import figure_bytes

    figure = plot.draw()
    data = base64.b64encode(figure_bytes(figure, "png", dpi=200)).decode()
    return {"source": f"data:image/png;base64,{data}", "width": round(100 * figure.get_figwidth())}


def render_notebook(document: Document) -> str:
    """A fragment that takes its fonts and colours from the notebook."""
    return environment().get_template("notebook.html").render(document=document)


def render_page(document: Document) -> bytes:
    """A whole page that needs no other file and runs no script."""
    return environment().get_template("page.html").render(document=document).encode()
