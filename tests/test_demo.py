"""The editor's page: its wording over the tiny models, and its behaviour in a real browser over a scripted one."""

import os
import shutil
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from urllib.parse import urlsplit

import docx
import pytest
from playwright.sync_api import expect, sync_playwright
from stories import ROWS, STORY, TRAGEDY

from hf_headlines.app import desk
from hf_headlines.app.demo import build_page, launch_options
from hf_headlines.pipeline import HeadlinePipeline

ZOO = ROWS[0]["article"]
FREE = {"max_chars": None, "keywords": [], "sober": "auto"}
expect.set_options(timeout=20_000)


def in_browser(test):
    return pytest.mark.slow(pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")(test))


def finished(*arguments):
    return list(desk.write(*arguments))[-1]


class Scripted:
    """Repeats the article as its headline, finds as many as `can_find` says, and has no romance."""

    styles = ["plain", "humor", "romance"]
    model = SimpleNamespace(config=SimpleNamespace(model_type="sshg"))

    def __init__(self, **can_find):
        self.can_find, self.calls, self.scoring, self.free = can_find, [], Event(), Event()
        self.may_write = Event()
        self.free.set()
        self.may_write.set()

    def preprocess(self, article):
        return {"stories": article}

    def try_each(self, articles, style, num_headlines, **options):
        self.calls.append(options)
        assert self.may_write.wait(60)
        if any(self.can_find.get(name, 3) < num_headlines for name in style):
            return [ValueError("Found too few with max_chars=40.")]
        sober = "killed" in articles[0] if options["sober"] == "auto" else options["sober"]
        shared = {"sober": sober, "faithfulness": 0.99, "template": f"[noun] {articles[0]}"}
        shared["unsupported"] = [word for word in options["keywords"] if word not in articles[0]]
        return [
            [
                {"headline": f"{name} {number}: {articles[0][:120]}", "style": name, **shared}
                | {"fallback": name == "romance" or (sober and name != "plain")}
                for name in style
                for number in range(num_headlines)
            ]
        ]

    def score(self, headline, article):
        self.scoring.set()
        assert self.free.wait(60)
        facts = {"unsupported": headline.split()[:1], "faithfulness": 0.1, "doubtful": True}
        return {"characters": len(headline), "style": "plain", "popularity": 0.5, **facts}


@pytest.mark.parametrize(
    ("typed", "keywords"),
    [("10,000", ["10,000"]), ("$1,250,000,jobs, 2024,2025,, jobs", ["$1,250,000", "jobs", "2024", "2025"]), (" ", [])],
)
def test_commas_part_keywords_but_not_numbers(typed, keywords):
    assert desk.read_limits(" ", typed) == {"max_chars": None, "keywords": keywords}


@pytest.mark.parametrize(
    ("article", "length", "keywords", "words"),
    [
        ("", "", "", "Paste an article"),
        ("Hello", "", "", "too short"),
        (ZOO, "sixty", "", "takes a whole number"),
        (ZOO, "0", "", "takes a whole number"),
        (ZOO, "", "?!", "no letter or digit"),
        (ZOO, "", ", ".join("abcdefghijk"), "11 keywords"),
        (ZOO, "5", "penguins", "longer than 5 characters"),
        (ZOO, "3", "zoo", "within your limits. Try allowing more characters or fewer keywords."),
    ],
)
def test_refusals_are_in_the_pages_words(trained, porlhg, article, length, keywords, words):
    with pytest.raises(ValueError, match=words) as refusal:
        options = FREE | desk.read_limits(length, keywords)
        finished(HeadlinePipeline(trained), HeadlinePipeline(porlhg), article, 1, options)
    assert not set("_=[") & set(str(refusal.value))


def test_the_cards_are_the_pipelines(trained, porlhg):
    styled, options = HeadlinePipeline(trained), FREE | {"case": "title"}
    _, (plain, *_, popular) = finished(styled, HeadlinePipeline(porlhg), ZOO, 1, options)
    results = styled(ZOO, num_headlines=len(plain.cards), **options)
    assert [card.headline for card in plain.cards] == [each["headline"] for each in results]
    assert popular.cards[0].origin.endswith(ZOO)
    assert desk.score(styled, "Zoo opens in Paris", ZOO)[:2] == [
        "Doubtful: the article may not support it",
        "The article lacks “Paris”",
    ]
    assert desk.score(styled, "Zoo opens", " ")[0] == "Paste the article to check the facts"


def test_fewer_variants_are_shown_where_three_cannot_be_found():
    _, columns = finished(Scripted(plain=2, romance=1), Scripted(plain=0), STORY, 1, FREE)
    assert [len(each.cards) for each in columns] == [2, 3, 0, 0]
    assert [each.note[:11] for each in columns] == ["No more wer", "", "Gave way to", "No headline"]


def test_a_keyword_that_the_article_lacks_is_named_even_with_no_headline():
    nothing = Scripted(plain=0, humor=0, romance=0)
    with pytest.raises(ValueError, match="^The article lacks “Seattle” and “trams”. No headline"):
        finished(nothing, nothing, STORY, 1, FREE | {"keywords": ["Seattle", "council", "trams"]})


def test_no_strength_shows_plain_once():
    _, columns = finished(Scripted(), Scripted(), STORY, 0, FREE)
    assert [len(each.cards) for each in columns] == [3, 0, 0, 3] and "Strength is 0" in columns[1].note


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = SimpleNamespace(pipe=Scripted(), hosts=set(), uploads=tmp_path_factory.mktemp("uploads"))

    def only_loopback(route):
        site.hosts.add(host := urlsplit(route.request.url).hostname)
        return route.continue_() if host == "127.0.0.1" else route.abort()

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(site.uploads))
        blocks = build_page(site.pipe, Scripted())
        site.address = blocks.launch(server_name="127.0.0.1", prevent_thread_lock=True, **launch_options())[1]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            site.page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
            site.page.route("**/*", only_loopback)
            yield site
        blocks.close()


@pytest.fixture
def page(site):
    site.page.goto(site.address)
    return site.page


def box(page, label):
    return page.get_by_label(label, exact=True)


def press(page, name):
    page.get_by_role("button", name=name).click()


def write(page, article):
    box(page, "Article").fill(article)
    press(page, "Write headlines")
    expect(box(page, "plain").locator(".headline").first).to_contain_text(article[:120])


@in_browser
def test_the_first_headlines_can_be_copied_while_the_styles_are_written(page, site):
    site.pipe.may_write.clear()
    try:
        box(page, "Article").fill(STORY)
        press(page, "Write headlines")
        expect(box(page, "humor")).to_contain_text("Writing…")
        box(page, "popular (PORL-HG)").get_by_role("button", name="Copy").first.click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
    finally:
        site.pipe.may_write.set()
    expect(page.locator(".headline")).to_have_count(9)
    expect(page.get_by_text("Writing…")).to_have_count(0)


@in_browser
def test_the_controls_reach_the_pipeline_and_every_headline_copies_by_keyboard(page, site):
    box(page, "Keywords").fill("10,000, council")
    box(page, "Title Case").check()
    for preset, limit in (("Search", "60"), ("Push alert", "40")):
        press(page, preset)
        expect(box(page, "Most characters")).to_have_value(limit)
    write(page, STORY)
    asked = {"max_chars": 40, "keywords": ["10,000", "council"], "sober": "auto", "case": "title", "strength": 1}
    assert site.pipe.calls[-1] == asked
    expect(page.get_by_role("alert")).to_contain_text("The article lacks “10,000”, which you asked for.")
    expect(box(page, "romance")).to_contain_text("Gave way to plain: nothing in this style")

    headlines = page.locator(".headline").all_text_contents()
    assert len(headlines) == 9
    page.get_by_role("button", name="Write headlines").focus()
    for headline in headlines:
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator(":focus")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == headline
        page.keyboard.press("Tab")  # past "How it was made"

    box(page, "Most characters").fill("")
    box(page, "Keywords").fill("")
    write(page, TRAGEDY)
    assert site.pipe.calls[-1]["max_chars"] is None
    expect(page.get_by_role("alert")).to_contain_text("because it has the word “killed”")
    expect(box(page, "humor")).to_contain_text("Gave way to plain: the story is kept sober.")
    box(page, "Allow every style").check()
    press(page, "Write headlines")
    expect(box(page, "humor").get_by_text("The article supports it")).to_have_count(3)


@in_browser
def test_text_stays_text_and_nothing_is_kept_or_sent_away(page, site):
    old = "gradio:run-history:v2:123"
    page.evaluate("key => { localStorage[key] = sessionStorage[key] = 'an article'; localStorage.other = 1 }", old)
    page.reload()
    markup = '<b id="bold">Council</b><img src="x" onerror="document.title=1"> ${document.title=2} {{7}} @children `'
    box(page, "Keywords").fill('<i id="bold">votes')
    write(page, markup)
    box(page, "Your own headline").fill("<hr/id=bold> votes")
    press(page, "Score it")
    expect(page.locator("#score")).to_contain_text("lacks “<hr/id=bold>”")
    assert page.title() == "hf-headlines" and not page.locator("#bold").count() and site.hosts == {"127.0.0.1"}
    assert page.evaluate("[Object.keys(localStorage), Object.keys(sessionStorage)]") == [["other"], []]
    assert page.evaluate("indexedDB.databases()") == [] and page.context.cookies() == []


@in_browser
def test_a_file_is_read_and_does_not_stay_on_disk(page, site, tmp_path):
    document = docx.Document()
    document.add_paragraph(STORY)
    document.save(tmp_path / "story.docx")
    (tmp_path / "cut.docx").write_bytes((tmp_path / "story.docx").read_bytes()[:900])
    page.locator("input[type=file]").set_input_files(tmp_path / "story.docx")
    expect(box(page, "Article")).to_have_value(STORY)
    page.locator("input[type=file]").set_input_files(tmp_path / "cut.docx")
    expect(page.get_by_role("alert")).to_have_text("cut.docx is damaged, or is not a Word file.")
    expect(box(page, "Article")).to_have_value(STORY)
    left = [Path(folder, name) for folder, _, names in os.walk(site.uploads) for name in names]
    assert [path for path in left if path.stat().st_size] == []  # Gradio leaves an empty file of its own.


@in_browser
def test_a_score_never_outlives_its_article_and_a_phone_needs_no_sideways_scroll(page, site):
    page.set_viewport_size({"width": 360, "height": 800})
    write(page, STORY)
    box(page, "Your own headline").fill("Seattle to spend $12 million")
    press(page, "Score it")
    expect(page.locator(".verdict")).to_contain_text("Doubtful: the article may not support it")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    box(page, "Article").fill(ZOO)
    expect(page.locator(".verdict")).to_have_count(0)

    site.pipe.free.clear()
    site.pipe.scoring.clear()
    with page.expect_response("**/queue/join*"):
        press(page, "Score it")
    assert site.pipe.scoring.wait(60)
    box(page, "Article").fill(TRAGEDY)
    site.pipe.free.set()
    write(page, TRAGEDY)
    expect(page.locator(".verdict")).to_have_count(0)
