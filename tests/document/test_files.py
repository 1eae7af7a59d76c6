"""Files are written whole or not at all, and never over an input."""

import errno
import os
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import clinmodels as cm
from clinmodels.document.figures import save_figure
from clinmodels.document.sheets import save_table

MODEL = cm.published("low ~ age", {"Intercept": 0, "age": -0.03})
TABLE = pd.DataFrame({"a": range(3000), "b": "text"})
WRITERS = {
    "report.html": MODEL.report,
    "report.docx": MODEL.report,
    "model.json": MODEL.save,
    "page.html": lambda path: cm.calculator(MODEL, path),
    "rows.csv": lambda path: save_table(TABLE, path),
    "rows.xlsx": lambda path: save_table(TABLE, path),
    **{
        f"plot.{form}": lambda path: save_figure(MODEL.plot(), path)
        for form in ("png", "svg", "pdf")
    },
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", WRITERS)
def test_a_write_that_fails_half_way_leaves_the_old_file(name, tmp_path):
    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size.")
    WRITERS[name](tmp_path / name)
    size, usual = (tmp_path / name).stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    (tmp_path / name).write_bytes(b"old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (size // 2, usual[1]))
    try:
        with pytest.raises(cm.OutputError, match=os.strerror(errno.EFBIG)):
            WRITERS[name](tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert contents(tmp_path) == {name: b"old"}


@pytest.mark.parametrize("name", ["report.html", "report.docx", "plot.png"])
def test_an_interrupt_leaves_nothing(name, tmp_path, monkeypatch):
    def interrupted(figure, target, **options):
        if isinstance(target, Path):
            target.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Figure, "savefig", interrupted)
    with pytest.raises(KeyboardInterrupt):
        WRITERS[name](tmp_path / name)
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    "arguments",
    [
        "predict model.json data.csv --out data.csv",
        "predict model.json data.csv --out ./folder/../data.csv",
        "predict model.json data.csv --out link.csv",
        "predict lms.csv data.csv --formula low~age --out lms.csv",
        "score lms.csv data.csv --measure lwt --out data.csv",
        "score lms.csv data.csv --measure lwt --out lms.csv",
        "impute data.csv --out data.csv",
        "centiles data.csv lwt~age --out data.csv",
        "recalibrate model.json data.csv --save model.json",
        "fit data.csv low~age --save link.json",
        "validate data.csv low~age --save link.json",
        "validate data.csv low~age --report link.html",
        "fit data.csv low~age --graph link.png",
        "evaluate model.json data.csv --report link.html",
        "compare data.csv low~age low~lwt --report link.html",
        "describe data.csv --report link.html",
        "missing data.csv --report link.html",
        "growth data.csv --waves age,lwt,bwt --report link.html",
        "calculator model.json data.csv --measure lwt --out link.html",
    ],
)
def test_no_verb_writes_over_its_input(command, tmp_path, arguments):
    cm.example("lbw").to_csv("data.csv", index=False)
    MODEL.save("model.json")
    Path("lms.csv").write_text("age,L,M,S\n10,1,120,0.2\n50,1,130,0.2\n")
    for suffix in ("csv", "json", "html", "png"):
        Path(f"link.{suffix}").hardlink_to("data.csv")
    before = contents(tmp_path)
    Path("folder").mkdir()
    assert "is also an input" in command(*arguments.split()).refusal
    Path("folder").rmdir()
    assert contents(tmp_path) == before
