"""The calculator in Chromium."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import scipy
from playwright.sync_api import sync_playwright

from calculator.calculator_support import CASES, MODELS, approximate_outputs, predict_cases
from plainfit.api import Report
from plainfit.core.expression_graph import OPERATIONS
from plainfit.renderers.html.calculator import load_script
from plainfit.renderers.html.renderer import render_html
from renderers.office_support import find_program
from support import parse_html

# Enters each case, and returns the unrounded value and the text of each figure.
ENTER_CASES_SCRIPT = """(root, cases) => cases.map(values => {
    for (const field of root.querySelectorAll("[data-input]")) {
        field.value = values[field.dataset.input];
        field.dispatchEvent(new Event("input"));
    }
    return [...root.querySelectorAll("data")].map(n => [n.dataset.name, +n.value, n.textContent]);
})"""


@pytest.fixture(scope="module")
def browser():
    chromium = find_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def report_url(outputs):
    path = outputs.loaded_config.path.with_name("report.html")
    path.write_text(outputs.html, encoding="utf-8")
    return path.as_uri()


@pytest.fixture(scope="module")
def page(browser, report_url):
    errors, viewport = [], {"width": 360, "height": 740}
    with browser.new_context(
        offline=True, viewport=viewport, timezone_id="Pacific/Apia"
    ) as context:
        page = context.new_page()
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(report_url)
        yield page
    assert errors == []


def locate_calculator(page, name):
    return page.locator(f"#m{list(MODELS).index(name) + 1}-calculator")


@pytest.mark.parametrize("name", MODELS)
def test_calculator_matches_predict(page, outputs, name):
    figures = locate_calculator(page, name).evaluate(ENTER_CASES_SCRIPT, CASES.to_dict("records"))
    for case_figures, expected in zip(figures, predict_cases(outputs, name), strict=True):
        actual = {
            column: text if isinstance(expected[column], str) else value
            for column, value, text in case_figures
        }
        assert actual == approximate_outputs(expected)


def test_keyboard_changes_the_live_region(page, outputs):
    calculator = locate_calculator(page, "linear")
    status = calculator.get_by_role("status")
    calculator.evaluate(ENTER_CASES_SCRIPT, CASES.to_dict("records")[:1])
    calculator.get_by_label("Floor area (m²)").focus()
    for key in ("ArrowUp", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    (expected,) = predict_cases(outputs, "linear", CASES[:1].assign(size=36.5, age=40))
    assert (
        f"one case\n${expected['pi_low']:.0f} to ${expected['pi_high']:.0f}" in status.inner_text()
    )
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert calculator.get_by_label("Floor area").input_value() != "36.5"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("name", "value", "message", "has_figures"),
    [
        ("linear", "", "Floor area: enter a number.", False),
        ("linear", "0", "Floor area: enter a number above zero.", False),
        ("linear", "61", "at the edge of the data or outside it", True),
        ("floored", "-50", "below zero here", True),
        ("smeared", "1e9", "too far outside the data", False),
    ],
)
def test_unusable_input_gets_a_message(page, name, value, message, has_figures):
    calculator = locate_calculator(page, name)
    calculator.locator("[data-input=size]").fill(value)
    text = calculator.locator("[role=status]").inner_text()
    assert message in text and "NaN" not in text and "∞" not in text
    assert bool(calculator.locator("data").count()) == has_figures


def test_script_implements_every_operation(page):
    source = load_script().source.replace(
        "document.addEventListener", "window.operations = OPERATIONS; void"
    )
    page.evaluate(f"() => {{ {source} }}")
    assert page.evaluate("Object.keys(operations)") == list(OPERATIONS)
    z = np.linspace(-30, 9, 391)
    actual = page.evaluate("values => values.map(operations.normal_cdf)", z.tolist())
    np.testing.assert_allclose(actual, scipy.special.ndtr(z), rtol=1e-11)


def test_policy_permits_only_the_one_script(outputs):
    document = parse_html(outputs.html)
    (policy,) = (meta.get("content") for meta in document.iter("meta") if meta.get("http-equiv"))
    assert policy.endswith(f"; script-src '{load_script().hash}'") and "eval" not in policy
    assert [script.text for script in document.iter("script")] == [load_script().source]


def test_calculator_is_absent_from_print(page):
    assert page.locator(".calculator:visible").count() == len(MODELS)
    page.emulate_media(media="print")
    assert page.locator(".calculator:visible, a[href$=-calculator]:visible").count() == 0
    page.emulate_media(media="screen")


@pytest.fixture(scope="module")
def one_model(outputs):
    return replace(outputs, results=replace(outputs.results, models=outputs.results.models[:1]))


def test_calculator_is_absent_from_the_pdf_and_unless_in_sections(one_model):
    context = one_model.render_context
    assert "calculator" not in render_html(context, for_pdf=True).lower()
    settings = context.settings.model_copy(update={"sections": ("summary",)})
    assert "<script" not in render_html(replace(context, settings=settings), for_pdf=False)


def test_calculator_works_in_a_notebook_and_degrades_without_scripts(browser, one_model):
    notebook_html = Report._repr_html_(SimpleNamespace(html=lambda: one_model.html))
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(notebook_html + notebook_html.replace("<iframe", "<iframe sandbox"))
        notebook, scriptless = (frame.locator("#m1-calculator") for frame in page.frames[1:])
        assert "Prediction: amount" in notebook.inner_text()
        assert "JavaScript" not in notebook.inner_text()
        assert scriptless.inner_text().strip().endswith("in a web browser to use it.")
