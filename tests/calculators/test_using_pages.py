import numpy as np
import pandas as pd
import pytest
from scipy import special

import clinmodels as cm

MARKUP = "</script><img src=x onerror=alert(1)><!-- {{7*7}} &amp; \"'"


@pytest.fixture(scope="module")
def births():
    return cm.logistic("low ~ age + race + lwt", cm.example("lbw"))


def test_typed_numbers_are_read_rightly_or_refused(opened):
    page = opened(cm.published("y ~ x", {"Intercept": 0, "x": 0.001}))
    read = {"1,5": 1.5, " 1.5 ": 1.5, "0,125": 0.125, "1,2340": 1.234, "1234,567": 1234.567}
    read |= {"−2,5": -2.5, "１２．５": 12.5, ",5": 0.5, "7,": 7, "1e3": 1000, "3.250": 3.25}
    for typed, value in read.items():
        (risk,) = page.fill({"x": typed}).numbers("risk")
        assert 1000 * special.logit(risk) == pytest.approx(value), typed
    assert "If you mean 3250" in page.page.locator("form").inner_text()
    wrong = ["1.234,5", "1,234.5", "1 234", "1,2,3", "70kg", "5²", "0x10", "1e999", "-", "1,234"]
    for typed in wrong:
        assert page.fill({"x": "1"}).fill({"x": typed}).numbers("risk") == [], typed
        assert page.field("x").get_attribute("aria-invalid") == "true"
    assert "Type 1234, or 1,2340 for the decimal" in page.page.locator("form").inner_text()


def test_the_keyboard_alone_fills_and_clears_a_page(opened, births):
    page = opened(births, labels={"age": "Age", "race": "Race", "lwt": "Weight"})
    keys = page.page.keyboard
    for text in ("25", "black", "120,5"):
        assert page.numbers("risk") == []  # nothing is chosen for the user
        keys.press("Tab")
        keys.type(text)
    keys.press("Enter")
    (wanted,) = births.predict(pd.DataFrame({"age": [25], "race": "black", "lwt": 120.5}))
    assert page.numbers("risk") == pytest.approx([wanted], abs=1e-10)
    assert f"{wanted:.1%}" in page.text
    keys.press("Tab")
    keys.press("Enter")
    page.page.get_by_text("Still needed: Age, Race, Weight.").wait_for()


@pytest.mark.parametrize("width", [320, 1100])
def test_hostile_and_long_text_stays_text_and_fits_a_phone(opened, width):
    random, name = np.random.default_rng(1), "__proto__"
    levels = [MARKUP, "x" * 120]
    data = pd.DataFrame({name: random.uniform(1, 9, 300), MARKUP: random.choice(levels, 300)})
    data = data.assign(y=random.integers(0, 2, 300), v=random.lognormal(2, 0.2, 300))
    model = cm.logistic(f"y ~ `{name}` + `{MARKUP}`", data)
    reference = cm.centiles(f"v ~ `{name}`", data, by=MARKUP, edf=(1, 2, 1))
    label = f"{MARKUP} {'w' * 80}"
    page = opened({MARKUP: model, "b": reference}, width, title=label, labels={"v": label})
    row = {name: 4.0, MARKUP: MARKUP}
    assert page.fill(row).numbers("risk") == pytest.approx([*model.predict(pd.DataFrame([row]))])
    overflow = "document.documentElement.scrollWidth - innerWidth"
    assert page.page.evaluate(overflow) <= 0
    page.page.locator("#menu").select_option("b")
    assert label in page.fill({**row, label: 7}).text
    assert page.page.evaluate(overflow) <= 0
    assert page.page.title() == label
    assert (page.page.locator("img").count(), page.page.locator("script").count()) == (0, 2)
