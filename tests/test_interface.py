"""What holds for every public name and every verb."""

import doctest
import inspect
import re
from pathlib import Path

import pytest

import clinmodels as cm
from clinmodels.document.result import Result

ROOT = Path(__file__).parents[1]
PUBLIC = [name for name in cm.__all__ if not name.endswith("Error")]
VERBS = [
    [
        part.replace("_", "-")
        for part in path.relative_to(ROOT / "src/clinmodels/cli/verbs").with_suffix("").parts
    ]
    for path in sorted(ROOT.glob("src/clinmodels/cli/verbs/**/[!_]*.py"))
]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_and_a_place_in_the_manual(name):
    assert ">>> " in inspect.getdoc(getattr(cm, name))
    assert f"::: clinmodels.{name}\n" in (ROOT / "docs/reference.md").read_text(encoding="utf-8")


def methods_of(kind):
    """Of that kind of result, and of all kinds under it."""
    own = {
        method.__qualname__: getattr(kind, name)
        for name, method in vars(kind).items()
        if inspect.isfunction(method) and not name.startswith("_")
    }
    for below in kind.__subclasses__():
        own |= methods_of(below) if below.__module__.startswith("clinmodels") else {}
    return own


DOCUMENTED = {name: getattr(cm, name) for name in PUBLIC} | methods_of(Result)


@pytest.mark.parametrize("name", methods_of(Result))
def test_a_method_of_a_result_has_an_example(name):
    assert ">>> " in (inspect.getdoc(DOCUMENTED[name]) or "")


@pytest.mark.manual
@pytest.mark.parametrize("name", [name for name in DOCUMENTED if not name.startswith("read")])
def test_the_example_runs(name, command):
    """Those that read name the user's own files."""
    names = {"cm": cm}
    for example in doctest.DocTestParser().get_examples(inspect.getdoc(DOCUMENTED[name])):
        exec(example.source, names)


def test_the_list_of_verbs_says_what_each_does(command):
    assert re.search(r"predict +Give each patient a risk", command("--help").out)


@pytest.mark.parametrize("verb", VERBS, ids=" ".join)
def test_the_help_of_a_verb_has_an_example(verb, command):
    ran = command(*verb, "--help")
    assert ran.status == 0
    assert re.search(r"Example:\s+clinmodels\s+" + r"\s+".join(verb), ran.out)
