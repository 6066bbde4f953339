"""What any edition of the book must do in a browser. `python -m tests.browser FOLDER` checks one that you built."""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

PHONE, DESKTOP = {"width": 375, "height": 700}, {"width": 1280, "height": 720}
FITS = "document.documentElement.scrollWidth <= innerWidth"


@contextmanager
def browser_page(offline=True):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page(offline=offline, viewport=DESKTOP)


def scrolling(page, selector):
    """The start of the text round each such element that is too wide for its place."""
    return page.locator(selector).evaluate_all(
        "all => all.filter(one => one.scrollWidth > one.clientWidth + 1)"
        ".map(one => one.parentElement.innerText.slice(0, 90))"
    )


def check_page(page, path):
    page.set_viewport_size(DESKTOP)
    page.goto(path.as_uri())
    page.wait_for_function("[...document.querySelectorAll('.math')].every(math => math.querySelector('svg'))")
    assert not page.locator("[data-mjx-error], figure.result mjx-container").count(), path.name
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)"), path.name
    assert not scrolling(page, ".stored .scrolls"), f"{path.name} hides a column"
    links = map(urlparse, page.evaluate("[...document.links].map(link => link.href)"))
    assert all(Path(unquote(link.path)).exists() for link in links if link.scheme == "file"), path.name
    page.set_viewport_size(PHONE)
    assert page.evaluate(FITS), path.name
    assert not scrolling(page, "div.math, .scrolls:has(img)"), (
        f"{path.name} cuts an equation or a figure on a phone"
    )


def check_switch(page, book):
    """It opens on the code's own head, and a switch changes shades but moves no word."""
    page.goto((book / "14_attention.html").as_uri())
    figure = page.locator("figure.result:has(label)").first
    looks = "marks => marks.map(mark => [mark.offsetTop, getComputedStyle(mark).backgroundColor])"
    assert (
        figure.locator("input:checked + label").inner_text().startswith("The code")
        and figure.locator(".key").count()
    )
    places, shades = zip(*figure.locator("mark").evaluate_all(looks), strict=True)
    figure.locator("label").nth(2).click()
    places_after, shades_after = zip(*figure.locator("mark").evaluate_all(looks), strict=True)
    assert places == places_after and shades != shades_after


def check_book(page, book, never_in_a_title="<"):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for path in sorted([*book.glob("*.html"), *book.glob("reference/*.html")]):
        check_page(page, path)
        assert never_in_a_title not in page.title(), path.name
    assert not [url for url in requests if not url.startswith(("file:", "data:"))]
    check_switch(page, book)
    page.goto((book / "search.html").as_uri() + "?q=perplexity")
    found = page.locator("#search-results a[href^='13_tsne']").first
    found.wait_for()
    assert page.evaluate(FITS), "the search results"
    found.click()
    page.wait_for_url("**/13_tsne.html*")


if __name__ == "__main__":
    with browser_page() as opened:
        check_book(opened, Path(sys.argv[1]).resolve())
