import textwrap

import pytest
from stories import BUSINESS, SCIENCE, STORY
from transformers import AutoProcessor

from hf_headlines import checkpoint_path
from hf_headlines.processing.cleaning import MAX_CHARACTERS, clean_article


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
