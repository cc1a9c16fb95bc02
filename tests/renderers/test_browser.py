"""The HTML in Chromium, at desktop and phone width."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from renderers.configs import EXAMPLES, MARKUP, run_configs, write_markup_config, write_wide_config
from renderers.inspection import find_margin_violations, read_pages

# The elements that extend past the right edge of the viewport, outside a scroll container.
FIND_CLIPPED_SCRIPT = """[...document.querySelectorAll("h1, h2, h3, h4, p, td, img, nav a")]
    .filter(node => !node.closest(".scroll") && node.getBoundingClientRect().right > innerWidth + 1)
    .map(node => node.outerHTML.slice(0, 80))"""
IS_TARGET_VISIBLE_SCRIPT = """() => {
    const top = document.querySelector(":target")?.getBoundingClientRect().top;
    return top > -2 && top < innerHeight;
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is missing")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def output_directory(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("browser")
    configs = EXAMPLES / "wages.yaml", write_wide_config(directory), write_markup_config(directory)
    return run_configs(directory, *configs, formats="html")


@pytest.mark.parametrize("name", ["wages", "wide", "markup"])
def test_html_is_self_contained_fits_viewport_and_has_working_links(
    browser, output_directory, name
):
    report_url, requests, errors = (output_directory / name / "report.html").as_uri(), [], []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        # A resource that the page's security policy blocks is never requested, but is logged.
        page.on("console", lambda message: errors.append(message.text))
        page.goto(report_url)
        assert [url for url in requests if not url.startswith("data:")] == [report_url]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.fonts.ready.then(all => [...all][0].status)") == "loaded"
        assert (page.title() == MARKUP["title"]) == (name == "markup")
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 740})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(FIND_CLIPPED_SCRIPT) == []
            links = page.locator("main a").all()
            assert len(links) >= 4
            for link in links:
                link.click()
                assert page.evaluate(IS_TARGET_VISIBLE_SCRIPT), link.get_attribute("href")
                assert page.url == report_url + link.get_attribute("href")
    assert errors == []


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        yield context.new_page()


def test_keyboard_reaches_content_links_and_scrollable_tables(page, output_directory):
    page.goto((output_directory / "wages" / "report.html").as_uri())
    focused = page.locator(":focus")
    page.keyboard.press("Tab")
    assert focused.bounding_box()["y"] >= 0
    page.keyboard.press("Enter")
    assert focused.evaluate("node => node.tagName") == "MAIN"
    scrolled_count = 0
    for stop in page.locator("main a, .scroll, [data-input], button").all():
        page.keyboard.press("Tab")
        assert stop.evaluate("node => node === document.activeElement")
        assert stop.evaluate("node => getComputedStyle(node).outlineStyle") == "solid"
        name = stop.evaluate("node => node.ariaLabel ?? (node.labels?.[0] ?? node).textContent")
        assert name.removeprefix("Table:").strip()
        if not scrolled_count and stop.evaluate("node => node.scrollWidth > innerWidth"):
            page.keyboard.press("ArrowRight")
            page.wait_for_function("() => document.activeElement.scrollLeft > 0")
            scrolled_count += 1
    assert scrolled_count
    assert [page.get_by_role(role).count() for role in ("banner", "main")] == [1, 1]


def test_browser_prints_bars_and_whole_tables(page, output_directory, tmp_path):
    page.goto((output_directory / "wide" / "report.html").as_uri())
    page.emulate_media(media="print")
    bar = page.locator(".fill").first
    assert bar.evaluate("node => getComputedStyle(node).printColorAdjust") == "exact"
    overflows = page.locator(".scroll").evaluate_all(
        "nodes => nodes.map(node => getComputedStyle(node).overflowX)"
    )
    assert set(overflows) == {"visible"}
    page.pdf(path=tmp_path / "print.pdf", prefer_css_page_size=True, page_ranges="1-4")
    assert find_margin_violations(tmp_path / "print.pdf") == []
    assert "A title" in read_pages(tmp_path / "print.pdf")[0].header
