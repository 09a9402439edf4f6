"""The editor's page, with the shipped models, in a real browser."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from stories import STORY, TRAGEDY

from hf_headlines.app.demo import build_page, launch_options
from hf_headlines.pipeline import load_pipeline

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")]
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def opened(shipped):
    blocks, hosts = build_page(shipped, load_pipeline("porl-hg")), set()
    _, address, _ = blocks.launch(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True, **launch_options())

    def only_loopback(route):
        hosts.add(host := urlsplit(route.request.url).hostname)
        return route.continue_() if host == "127.0.0.1" else route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route("**/*", only_loopback)
        yield page, address, hosts
    blocks.close()


@pytest.fixture
def page(opened):
    opened[0].goto(opened[1])
    return opened[0]


def box(page, label):
    return page.get_by_label(label, exact=True)


def write(page, article):
    box(page, "Article").fill(article)
    page.get_by_role("button", name="Write headlines").click()


def test_every_style_with_its_length_and_the_controls(page, shipped):
    page.get_by_label("Keywords").fill("council")
    page.get_by_label("number input for Most characters").fill("80")
    write(page, STORY)
    for result in shipped(STORY, style=shipped.styles, keywords=["council"], max_chars=80):
        expect(box(page, result["style"])).to_have_value(result["headline"])
        assert box(page, f"About {result['style']}").input_value().startswith(f"{len(result['headline'])} characters")
    assert "Chosen sentence: The city council" in box(page, "About popular (PORL-HG)").input_value()


def test_the_page_says_why_a_story_is_sober_or_refused(page):
    write(page, TRAGEDY)
    expect(box(page, "Notice")).to_have_value('Kept sober, with no jokes or teasers, because it has the word "killed".')
    write(page, "Hello")
    expect(box(page, "Notice")).to_have_value("The article is too short: a story needs at least 3 words.")
    expect(box(page, "plain")).to_have_value("")


def test_markup_stays_text_and_nothing_leaves_the_machine(page, opened):
    write(
        page, 'The <b id="bold">council</b> in Portland <img src="x" onerror="document.title=1"> voted for bike lanes.'
    )
    expect(box(page, "plain")).not_to_have_value("")
    assert "<img" in box(page, "About popular (PORL-HG)").input_value()
    assert page.title() == "hf-headlines" and not page.locator("#bold").count() and opened[2] == {"127.0.0.1"}


def test_scoring_on_a_phone(page):
    page.set_viewport_size({"width": 380, "height": 800})
    box(page, "Article").fill(STORY)
    box(page, "Your own headline").fill("Seattle to spend $12 million")
    page.get_by_role("button", name="Score it").click()
    expect(box(page, "Score")).not_to_have_value("")
    assert box(page, "Score").input_value().endswith("lacks: Seattle")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
