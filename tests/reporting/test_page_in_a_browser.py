"""What a reader sees on a phone, on paper and in a dark theme."""

import re
import tomllib

import pypdfium2
import pytest
from support import config

import workbench

OUT_OF_SIGHT = """() => [...document.querySelectorAll("td, pre, p")].filter(cell => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    const frame = (cell.closest(".table") ?? document.body).getBoundingClientRect();
    return [...range.getClientRects()].some(box => box.right > frame.right + 1 || box.left < 0);
}).map(cell => cell.textContent)"""
AB = {
    "the old checkout, with a long name": {"yes": 120, "no": 2280},
    "the new one": {"yes": 150, "no": 2250},
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    figures = [{"view": "curve", "measure": "kl"}]
    table = config(sizes=[5, 20, 2000], replicates=3, methods=None, figures=figures)
    workbench.run(table, folder / "study", jobs=1)
    workbench.fit(counts=AB, model="beta-bernoulli", methods="ml,bayes", out=folder / "ab")
    return {name: (folder / name / "report.html").as_uri() for name in ("study", "ab")}


@pytest.mark.parametrize("width", [390, 768])
@pytest.mark.parametrize("name", ["study", "ab"])
def test_every_number_is_on_the_screen(browser_page, pages, name, width):
    browser_page.set_viewport_size({"width": width, "height": 844})
    browser_page.goto(pages[name])
    browser_page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert browser_page.evaluate("document.documentElement.scrollWidth") <= width
    assert browser_page.locator("td:visible").count() == browser_page.locator("td").count() - (
        browser_page.locator("td:empty:not(:visible)").count()
    )
    assert browser_page.evaluate(OUT_OF_SIGHT) == []


def test_a_phone_shows_the_effect_under_its_columns_name(browser_page, pages):
    browser_page.set_viewport_size({"width": 390, "height": 844})
    browser_page.goto(pages["ab"])
    effect = browser_page.locator("td", has_text=re.compile(r"^[-+]?0\.0125 \[")).first
    box = effect.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    assert effect.get_attribute("data-label")
    assert effect.evaluate("cell => getComputedStyle(cell, '::before').display") == "block"


@pytest.mark.parametrize("name", ["study", "ab"])
def test_every_column_closed_table_and_the_config_reach_the_pdf(browser_page, pages, name):
    browser_page.goto(pages[name])
    cells = browser_page.locator("td, th, pre").all_text_contents()
    with pypdfium2.PdfDocument(browser_page.pdf(format="A4")) as document:
        printed = "".join(page.get_textpage().get_text_bounded() for page in document)
    printed = "".join(printed.split())
    lines = ["".join(line.split()) for cell in cells for line in cell.splitlines()]
    assert len(lines) > 30
    assert [line for line in lines if line not in printed] == []
    if name == "study":
        assert tomllib.loads(cells[-1])["truth"] == {"mean": 3, "variance": 4}
        assert browser_page.locator("details:not([open])").count() > 2


def test_the_slider_has_a_scale_a_true_legend_and_the_right_label_after_back(browser_page, pages):
    page = browser_page
    page.goto(pages["study"])

    def tallest():
        ticks = page.locator(".panes > div").first.locator("g:visible text.height")
        return max(map(float, ticks.all_text_contents()))

    low = tallest()
    page.locator("input[type=range]").fill("2")
    assert tallest() > 5 * low
    for pane in page.locator(".panes > div").all():
        drawn, named = (
            {path.get_attribute("class") for path in pane.locator(selector).all()}
            for selector in ("g:visible > svg path", ".legend:visible path")
        )
        assert drawn == named != set()
    page.goto(pages["ab"])
    page.go_back()
    n = ["5", "20", "2,000"][int(page.locator("input[type=range]").input_value())]
    assert page.locator("output").inner_text() == f"n = {n}"


def test_the_page_follows_a_dark_theme_but_prints_on_white(browser_page, pages):
    def brightness(name):
        colour = browser_page.evaluate(f"getComputedStyle(document.body).{name}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    browser_page.emulate_media(color_scheme="dark")
    browser_page.goto(pages["ab"])
    assert brightness("backgroundColor") < 50 < 200 < brightness("color")
    browser_page.emulate_media(media="print")
    assert brightness("color") < 50 < 200 < brightness("backgroundColor")
