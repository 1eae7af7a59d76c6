"""A description as HTML. Every value passes through Jinja's escaping."""

import base64
from functools import cache

import jinja2

from clinmodels.document.blocks import Document, Facts, Plot, Table


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clinmodels.document"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.tests["facts"] = lambda block: isinstance(block, Facts)
    environment.tests["plot"] = lambda block: isinstance(block, Plot)
    environment.filters["picture"] = _picture
    return environment


def _picture(plot: Plot) -> dict[str, object]:
    from clinmodels.document.figures import png_bytes

    figure = plot.draw()
    data = base64.b64encode(png_bytes(figure, dpi=200)).decode()
    return {"source": f"data:image/png;base64,{data}", "width": round(100 * figure.get_figwidth())}


def render_notebook(document: Document) -> str:
    """A fragment that takes its fonts and colours from the notebook."""
    return _environment().get_template("notebook.html").render(document=document)


def render_page(document: Document) -> bytes:
    """A whole page that needs no other file and runs no script."""
    return _environment().get_template("page.html").render(document=document).encode()
