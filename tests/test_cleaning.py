import contextlib
import textwrap
import time

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from stories import BUSINESS, SCIENCE, STORY
from transformers import AutoProcessor

from hf_headlines import checkpoint_path
from hf_headlines.processing.claims import Claims
from hf_headlines.processing.cleaning import MAX_CHARACTERS, clean_article
from hf_headlines.processing.grounding import unsupported_words
from hf_headlines.processing.passages import split_passages
from hf_headlines.processing.safety import gives_minors_age, tragic_word


@pytest.fixture(scope="module")
def clean():
    lexicon = AutoProcessor.from_pretrained(checkpoint_path()).lexicon
    return lambda text: clean_article(text, lexicon)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("story", [STORY, BUSINESS, SCIENCE, "By Monday Nintendo had sold out. " + BUSINESS])
def test_hard_wraps_change_nothing(clean, story, line_end):
    for width in range(30, 100):
        assert clean(line_end.join(textwrap.wrap(story, width))) == story, width


@pytest.mark.parametrize(
    "above",
    [
        "By Staff Reporter\n",
        "By Staff Reporter and News Desk, The Daily Example\nPublished 9:41 AM EST, Tue March 3, 2026\n\n",
        "Home | World | Business | Sport\nSubscribe\nSign in\n\n",
        "Home\nNews\nSport\nWeather\n\nUpdated 3 March 2026\n4 min read\n",
        "Home News Sport Business Innovation Culture Arts Travel Earth Audio Video Live\n",
        "Photo: A cyclist rides past a shop on a rainy day.\n",
        "A cyclist rides past a shop. (Photo: Example Pictures)\n\nAdvertisement\n",
        "PORTLAND, Ore. (AP) — ",
        "LONDON, March 3 (Reuters) - ",
        "\ufeff \n\n",
    ],
)
@pytest.mark.parametrize("width", [60, 1000])
def test_furniture_above_the_story_is_dropped(clean, above, width):
    assert clean(above + textwrap.fill(STORY, width)) == STORY


def test_quotes_and_spaces_are_made_plain_and_accents_kept(clean):
    assert clean("Beyonce\u0301’s\u00a0tour is “sold\u200b out” now.") == 'Beyoncé\'s tour is "sold out" now.'


@pytest.mark.parametrize("recase", [str.upper, str.lower])
def test_text_in_one_case_gets_sentence_case(clean, recase):
    assert clean(recase(BUSINESS)) == BUSINESS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n\u200b\t", "empty"),
        ("Hello", "too short"),
        ("12 34 56 !!", "too short"),
        (None, "must be a string"),
        ("Le conseil municipal a voté mardi pour construire de nouvelles pistes cyclables dans la ville.", "English"),
        ("Der Stadtrat hat am Dienstag beschlossen, neue Radwege in der Innenstadt zu bauen.", "English"),
        ("El ayuntamiento votó el martes a favor de construir nuevos carriles para bicicletas.", "English"),
        ("De gemeenteraad heeft dinsdag besloten dat er in het centrum nieuwe fietspaden komen.", "English"),
        ("Le maire a démissionné mardi.", "English"),
        ("Die Polizei war am Montag in Berlin.", "English"),
        ("El alcalde dimitió ayer.", "English"),
        ("Het was een warme dag in Amsterdam.", "English"),
        ("DER BÜRGERMEISTER TRITT AM MONTAG ZURÜCK.", "English"),
        ("https://example.com/news/council-votes-for-new-bike-lanes", "web address"),
        ("example.com/news/council-votes-for-new-bike-lanes\n", "web address"),
        ("Subscribe to continue reading.\n\nCancel anytime.\n\nAlready a subscriber? Log in.", "paywall"),
        ("This article is for subscribers only. Your subscription funds our journalism. Just $1 a week.", "paywall"),
        ("We use cookies to improve your experience.\nAccept all\nManage preferences", "cookie notice"),
        ("<html><body><h1>Lanes win vote</h1><p>Subscribe now to read the rest.</p></body></html>", "paywall"),
        ("<!DOCTYPE html><html><body><div id='app'></div><script>draw()</script></body></html>", "no story"),
        pytest.param("7" * 1_000_000, "too short", id="a million digits"),
        ("Городской совет проголосовал за новые велодорожки.", "English"),
        ("市议会周二投票决定修建新的自行车道。", "English"),
    ],
)
def test_unusable_text_is_refused_with_the_cause(clean, text, cause):
    with pytest.raises(ValueError, match=cause):
        clean(text)


def test_the_size_limit(clean):
    text = (STORY + " ") * (MAX_CHARACTERS // len(STORY))
    assert clean(text[:MAX_CHARACTERS]).startswith(STORY)
    with pytest.raises(ValueError, match="over the limit"):
        clean(text[: MAX_CHARACTERS + 1])


@pytest.mark.parametrize(
    "page",
    [
        "<p>{}</p>",
        "<div class='story has-share'><p>{}</p></div>",
        "<body><article><p>A dog has learnt to surf.</p></article><article><p>{}</p></article></body>",
        "<body><main><p>{0}</p><p>{1}</p><p>{2}</p></main><article><p>A dog surfs.</p></article></body>",
        "<h1>An old headline is here.</h1><div class='byline'>Words from our own Tom Reyes.</div>{}<br>",
        "<figure><img src='a.png'><figcaption>A cyclist rides past a shop.</figcaption></figure><p><b>{}</b>",
        "<!DOCTYPE html><html><head><title>Draft</title><script>var a = 1 < 2;</script></head><body>"
        "<div class='cookie'>Biscuits are stored on this device.</div><nav><a href='/'>Home</a></nav>"
        "<article class='has-ads'><p>{}</p></article><footer>All rights are reserved by us.</footer></body></html>",
        "<html><body><div><a href='/a'>Ten other stories to read today.</a></div><div class='post-content'>"
        "<p>{0}</p><p>{1}</p><p>{2}</p></div></body></html>",
    ],
)
def test_pasted_html_gives_the_story(clean, page):
    expected = f"{STORY} {BUSINESS} {SCIENCE}" if "{2}" in page else STORY
    assert clean(page.format(STORY, BUSINESS, SCIENCE)) == expected


@pytest.mark.parametrize(
    "story",
    [
        "Inflation was < 2% and growth > 3%, while a<b held and </s> or [noun] or <mask> meant nothing.",
        "The browser will drop the <font> and <br> tags, and <s>this</s> too, its maker said.",
        'The Ledger will put up a paywall. "Subscribe to continue reading," its pages will say.',
        "Subscribers get five free articles a month. Cookies will be used to count them.",
        "Register staff at the shop went on strike on Monday.",
        "T cells fight the virus for years, a study found.",
        "B vitamins do not help memory, a study found.",
        "A bout of flu closed the school on Monday.",
        "A U.S. soldier won the race on Monday.",
        "A kakapo hatched at the zoo on Monday.",
        "Correction officers went on strike on Monday.",
        "Łukasz Żółkiewski beat Nguyễn Thị Hường and İpek Şahin.",
        "Bayern München beat Borussia Mönchengladbach.",
        "Rafael Ortega to face Andrei Moldovan in semifinals. Moldovan overcomes Gael Marchand.",
    ],
)
def test_a_story_that_only_resembles_a_fault_is_left_alone(clean, story):
    assert clean(story) == story


@pytest.mark.parametrize(
    "pasted",
    [
        "You have 2 free articles left this month. Get unlimited access for just $1 a week.\n\n{}",
        "{}\n\nSubscribe to continue reading.\n\nAlready a subscriber? Log in.",
        "{} To continue reading, subscribe today. Cancel anytime.",
        "Editor's note: An earlier version wrongly said that Dana Orwin had been charged. She has not.\n\n{}",
        "Editor's note: An earlier version wrongly said that Dana Orwin had been charged. She has not. {}",
        "(Editor's note: This is the second part of a series.) {}",
        "{}\n\nCorrection: An earlier version of this story misspelled a name.",
        "2024-03-01 " * 21 + "(closed)\n{}",
        "By " + "AND " * 40 + "x!\n\n{}",
        "{} " + "7" * 1000,
    ],
)
def test_notices_notes_and_data_around_a_story_are_dropped(clean, pasted):
    assert clean(pasted.format(STORY)) == STORY


@pytest.mark.parametrize(
    ("pasted", "story"),
    [
        ("The Brack\xad\nenridge li\xadbrary will re\xad\r\nopen.", "The Brackenridge library will reopen."),
        ("The Brack-\nenridge li-\nbrary has a five-\nmonth wait.", "The Brackenridge library has a five-month wait."),
        (
            "A London-\nbased firm hires full-\nand part-time staff.",
            "A London-based firm hires full- and part-time staff.",
        ),
        ("T he mayor has resigned.", "The mayor has resigned."),
        ("By Tom Reyes\n\nT\nhe mayor has resigned.", "The mayor has resigned."),
        ("K\n\narin Maddox has resigned.", "Karin Maddox has resigned."),
        ("K arin Maddox has resigned.", "Karin Maddox has resigned."),
        ("A\nndrew Maddox has resigned.", "Andrew Maddox has resigned."),
        ("A fter a year the mayor has resigned.", "After a year the mayor has resigned."),
        ("A\nmayor has resigned.", "A mayor has resigned."),
    ],
)
def test_broken_words_are_mended(clean, pasted, story):
    assert clean(pasted) == story


@pytest.mark.parametrize(
    "story",
    [
        "NASA and the FAA will test AI in the US next May, Bill McAllister said.",
        "The WHO said the bill may help us, but the march goes on.",
        "The port users group (PUG) sued on Monday. PUG members and CEOs agreed.",
        "The mayor has quit after ten years - a record.",
    ],
)
def test_capitals_keep_their_acronyms(clean, story):
    assert clean(story.upper()) == story


FRAGMENTS = [
    *["By ", "AND ", "2024-03-01 ", "March 3, 2026 ", "9:41 ", "at ", "7", "1,", "A", "A-", "a.", "Aa ", "a ", "Gov. "],
    *[" ", "\n", "-\n", "\xad\n", "K\n", ".", '"', "'", "(", "| ", "<", "<p ", "<b>", "amp;", "\u0301\u0316", "é"],
    *[
        "(Photo ",
        "Subscribe ",
        "you ",
        "Editor's note: ",
        "may ",
        "accused ",
        "plans to ",
        "claims that ",
        "It is false. ",
    ],
]


def seconds_to_read(clean, text):
    started = time.process_time()
    with contextlib.suppress(ValueError):
        clean(text)
    Claims(text).overstated("Mayor closes the pool")
    unsupported_words("Mayor Ann Lee wins 3-1", text, ())
    for rule in (gives_minors_age, tragic_word, split_passages):
        rule(text)
    return time.process_time() - started


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.sampled_from(["", "By ", "&", "<p>"]), st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=3))
@example("&", ["amp;"])
@example("", ["A-"])
@example("a", ["\u0301\u0316"])
@example("By ", ["AND "])
@example("", ["2024-03-01 "])
def test_time_grows_in_line_with_length(clean, start, fragments):
    unit = "".join(fragments)
    # Some patterns see only short lines, where exponential time would show. Quadratic time needs long ones.
    for size, times in ((30, 3), (2500, 20)):
        small, large = (seconds_to_read(clean, f"{start}{unit * (n // len(unit))}x!") for n in (size, size * times))
        assert large < 4 * times * small + 0.25
