"""The rules that keep invented and broken words out of a headline."""

import pytest

from hf_headlines.processing import form
from hf_headlines.processing.grounding import unsupported_words
from hf_headlines.processing.spelling import Speller, to_bytes
from hf_headlines.processing.taste import tragic_word
from hf_headlines.processing.words import ordinary_words

ARTICLE = "Leeds United beat Hull City 3-1, and the U.S. owner of Café Zoë paid $5 million, up 20 percent, for two."
LEXICON = frozenset(["the", "owner", "pays", "wins", "guess", "who", "seven", "city", "for", "up"])


@pytest.mark.parametrize(
    ("headline", "unsupported"),
    [
        ("Guess who pays $5m for 2", []),
        ("US owner pays up 20%", []),
        ("Leeds Wins For The Owner", []),
        ("Arsenal wins", ["Arsenal"]),
        ("Owner pays $5 billion", ["$5 billion"]),
        ("Owner pays £5 million", ["£5 million"]),
        ("Owner pays seven", ["seven"]),
        ("Owner pays thousands", ["thousands"]),
        ("Leeds wins the third", ["third"]),
        ("Leeds wins 1-3", ["1-3"]),
        ("Owner pays for Leeds City", ["Leeds City"]),
    ],
)
def test_unsupported_names_and_numbers(headline, unsupported):
    assert unsupported_words(headline, ARTICLE, LEXICON) == unsupported


def can_be_written(headline):
    speller, text = Speller(ARTICLE, LEXICON), to_bytes(" " + headline)
    return all(speller.may_follow(text[:end], text[end]) for end in range(len(text))) and speller.is_whole(text)


@pytest.mark.parametrize("headline", ["Guess who: U.S. owner's Café 'wins' 3-1?", "Zoë pays $5 million, up 20%"])
def test_whole_words_can_be_written(headline):
    assert can_be_written(headline)


@pytest.mark.parametrize("headline", ["Leed wins", "The own", "The Guess", "Paris wins", "Owner pays $50", "Up seven"])
def test_half_words_and_invented_ones_cannot(headline):
    assert not can_be_written(headline)


def test_a_name_that_is_also_a_word_is_not_ordinary():
    texts = ["They say Apple sells an apple.", "Buyers love Apple and sue Apple."]
    assert {"apple", "sells"} & ordinary_words(texts) == {"sells"}


@pytest.mark.parametrize(
    ("headline", "unfinished"),
    [("Owner pays the", True), ("Owner: 'we won", True), ("Owner says no,", True), ("Fans' 'big day' ends", False)],
)
def test_unfinished_headlines(headline, unfinished):
    assert form.is_unfinished(headline) == unfinished


def test_a_doubled_word_is_allowed_only_in_the_articles_own_name():
    assert form.has_doubled_word("Seat of jet jets", "a jet jets off")
    assert not form.has_doubled_word("Storm nears Bora Bora", "Rain fell on Bora Bora")


@pytest.mark.parametrize(
    ("story", "tragic"),
    [
        ("The rider was taken to hospital.", True),
        ("The war has emptied the town.", True),
        ("A tornado hit the town.", True),
        ("The site guards against child predators.", True),
        ("A player was arrested after punching a referee.", True),
        ("The team keeps punching above its weight.", False),
        ("The trade war became a war of words.", False),
        ("The Hurricanes beat the Predators before the deadline.", False),
    ],
)
def test_words_of_tragedy(story, tragic):
    assert bool(tragic_word(story)) == tragic
