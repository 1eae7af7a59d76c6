"""Runs each page's `python` blocks, and its shell lines that start with `clinmodels`, in order."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.M | re.S)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.manual
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_code_of_a_page_runs(page, command):
    names = {}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        for line in re.findall(r"(?:^|\.venv/bin/)clinmodels (.*)", code.replace("\\\n", ""), re.M):
            ran = command(*shlex.split(line, comments=True))
            assert ran.status == 0, ran.err
