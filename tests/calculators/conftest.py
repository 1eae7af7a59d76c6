"""Pages are opened in the Chromium on PATH, and filled in as a user would fill them."""

import os
import shutil

import pytest

import clinmodels as cm

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="package")
def browser():
    give_up = pytest.fail if os.environ.get("CLINMODELS_REQUIRE_BROWSER") else pytest.skip
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        give_up("These tests need Playwright: pip install '.[browser]'.")
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        give_up(f"These tests need one of {', '.join(BROWSERS)} on PATH.")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield launched
        launched.close()


class Calculator:
    def __init__(self, page):
        self.page = page
        self.results = page.locator(".calculator:visible .results")

    def field(self, label):
        return self.page.locator(".calculator:visible").get_by_label(label, exact=True)

    def fill(self, values):
        """By label. A list is chosen from by its text, and a number is typed."""
        self.page.evaluate(
            """entries => {
              for (const [text, value] of entries) {
                const labels = document.querySelectorAll(".calculator:not([hidden]) label");
                const control = [...labels].find(label => label.textContent === text).control;
                const options = [...control.options ?? []];
                if (options.length) options.find(o => o.textContent === value).selected = true;
                else control.value = value;
                control.dispatchEvent(new Event("input", {bubbles: true}));
              }
            }""",
            [[label, str(value)] for label, value in dict(values).items()],
        )
        return self

    def numbers(self, name):
        return self.results.locator(f"data.{name}").evaluate_all("all => all.map(d => +d.value)")

    @property
    def text(self):
        return self.results.inner_text()


@pytest.fixture(scope="package")
def tab(browser):
    return browser.new_context(offline=True).new_page()


@pytest.fixture
def opened(tab, tmp_path):
    """Makes and opens a page, which may raise no error and ask for nothing but itself."""
    faults, pages = [], []
    listeners = {
        "pageerror": lambda error: faults.append(str(error)),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url in pages or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(items, width=1100, **options):
        path = cm.calculator(items, tmp_path / f"page{len(pages)}.html", **options)
        pages.append(path.as_uri())
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(pages[-1])
        return Calculator(tab)

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
