"""Names, labels and levels that look like markup, formulas or terminal commands stay text."""

import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Text

import clinmodels as cm
from clinmodels.document.blocks import Document, Fact, Facts, Paragraph, Section, Table
from clinmodels.document.cells import text_column
from clinmodels.document.figures import figure_bytes
from clinmodels.document.html import render_notebook, render_page
from clinmodels.document.text import render_text
from clinmodels.document.word import render_word
from clinmodels.errors import printable

NAME = "<b>[red]&lt;{{7*7}}"
GROUP = "<img src=x>"
LEVELS = ["$\\nope{$", "_hidden", "=1+1"]
CONTROL = "a\x1b[2J\x07\u202eb"
OURS = {"html", "head", "meta", "title", "style", "body", "main", "section", "div", "p", "b"}
OURS |= {"h1", "h2", "h3", "h4", "table", "thead", "tbody", "tr", "th", "td"}
OURS |= {"figure", "figcaption", "img", "span"}


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def word_text(source):
    return "\n".join(docx.Document(source).element.xpath("//w:t/text()"))


def patients():
    random, n = np.random.default_rng(1), 240
    data = pd.DataFrame({NAME: random.uniform(1, 9, n), GROUP: random.choice(LEVELS, n)})
    data["y"], data["t"] = random.integers(0, 2, n), random.exponential(3, n)
    data["odd"] = random.choice([CONTROL, "plain"], n)
    for wave in range(3):
        data[f"v{wave}"] = 20 + data[NAME] * (1 + wave / 3) + data.t * wave + random.normal(size=n)
    data.loc[::9, NAME] = np.nan
    data.attrs["labels"] = {"y": "</td><script>$x^$"}
    return data


def logistic(data, **options):
    return cm.logistic(f"y ~ `{NAME}` + `{GROUP}` + odd", data, **options)


RESULTS = {
    "fit": logistic,
    "cox": lambda d: cm.cox(f"Surv(t, y) ~ `{NAME}` + `{GROUP}` + odd", d, horizon=2),
    "validate": lambda d: cm.validate(logistic(d), cm.Bootstrap(10), seed=1, n_jobs=1),
    "centres": lambda d: cm.evaluate(
        cm.logistic(f"y ~ `{NAME}`", d, cluster=GROUP, intercepts="fixed"), d
    ),
    "describe": lambda d: cm.describe(d, by=GROUP, columns=[NAME, "y", "odd"]),
    "centiles": lambda d: cm.centiles(f"v0 ~ `{NAME}`", d, by=GROUP, edf=(1, 2, 1)),
    "growth": lambda d: cm.latent_growth(d, waves=["v0", "v1", "v2"], covariates=[GROUP]),
    "missing": lambda d: cm.missingness(d[[NAME, GROUP, "v0"]]),
    "impute": lambda d: cm.impute(d[[NAME, GROUP, "v0"]], cm.Chained(2), seed=1),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_every_form_of_a_result_shows_the_text_as_it_is(kind):
    result = RESULTS[kind](patients())
    report = result._report()
    bare = Document("", report.title, [without_plots(section) for section in report.sections])
    shown = [text for text in (NAME, GROUP, *LEVELS) if text in render_text(bare)]
    assert shown
    assert not re.search("[\x1b\x07\u202e]", str(result))

    page, word = Page(render_page(bare).decode()), word_text(io.BytesIO(render_word(bare)))
    assert page.tags | Page(result._repr_html_()).tags <= OURS - {"img"}
    assert all(text in page.text and text in word for text in shown)
    assert not re.search("[\x1b\x07\u202e]", page.text + word)

    for name in result._plots():
        figure = result.plot(name)
        ElementTree.fromstring(figure_bytes(figure, "svg", dpi=30))
        texts = [text.get_text() for text in figure.findobj(Text)]
        if any(LEVELS[2] in text for text in texts):
            assert all(any(level in text for text in texts) for level in LEVELS), name


def without_plots(section):
    return Section(section.title, [b for b in section.blocks if not hasattr(b, "draw")])


def test_a_figures_caption_cannot_leave_its_attribute(tmp_path):
    name = '"><img src=x>'
    cm.describe(patients().rename(columns={GROUP: name}), by=name, columns=["y"]).report(
        tmp_path / "r.html"
    )
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert page.sources
    assert all(source.startswith("data:image/png") for source in page.sources)
    assert name in page.text


@settings(max_examples=10)
@given(st.text(st.sampled_from("<>&\"'/{}%#$\\[]=!-a \n\x00\x1b\ud800\uffff男"), min_size=1))
def test_any_text_is_kept_in_every_place_of_a_document(middle):
    text = f"A{middle}Z"
    table = Table(
        None,
        pd.DataFrame([[text]], pd.Index([text], dtype=object), dtype=object),
        [text_column(text, 0)],
        text,
        {},
        text,
    )
    blocks = [Paragraph(text), Facts([Fact(None, text, text)]), table]
    document = Document("", text, [Section(text, blocks)])
    page = Page(render_notebook(document))
    assert page.tags <= OURS
    assert page.text.count(printable(text)) == 10
    assert word_text(io.BytesIO(render_word(document))).count(printable(text)) == 10
    assert not re.search("[\x00\x1b]", render_text(document))


FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", " =A1", "{=1+1}"]


@pytest.mark.parametrize("verb", ["predict", "score", "impute"])
def test_no_cell_of_a_sheet_is_a_formula(command, verb):
    size = 10 * len(FORMULAS)
    data = pd.DataFrame({"=head()": FORMULAS * 10, "age": np.linspace(-3, 9, size)})
    data["w"] = np.where(np.arange(size) % 7, np.random.default_rng(1).uniform(5, 9, size), np.nan)
    data.to_csv("in.csv", index=False)
    cm.published("y ~ age", {"Intercept": 0, "age": 0.1}).save("model.json")
    Path("lms.csv").write_text("age,L,M,S\n0,1,7,0.1\n9,1,8,0.1\n")
    before = {"predict": ["model.json"], "score": ["lms.csv", "--measure", "w"], "impute": []}[verb]
    for out in ("out.csv", "out.xlsx"):
        ran = command(verb, *before, "in.csv", "--out", out)
        assert ran.status == 0, ran.err

    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    assert {"=head()", *map(str.strip, FORMULAS)} <= {str(cell.value).strip() for cell in cells}
    assert [cell.value for cell in cells if cell.data_type == "f"] == []
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as stream:
        texts = {text for row in csv.reader(stream) for text in row}
    assert {"'=head()", "'=1+1", "'-2+3"} <= texts
    for text in texts:
        assert not re.match(r"\s*[-+=@]", text) or float(text) < 0


def test_a_refusal_cannot_drive_the_terminal(command):
    pd.DataFrame({CONTROL: [1, 2], "[bold]y": [0, 1]}).to_csv("in.csv", index=False)
    message = command("describe", "in.csv", "--by", "absent").refusal
    assert "[bold]y" in message
    assert "\\x1b[2J" in message
    assert "\x1b" not in message
