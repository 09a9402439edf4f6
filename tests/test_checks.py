"""The rules that keep invented and broken words out of a headline."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_headlines.processing import form
from hf_headlines.processing.claims import Claims
from hf_headlines.processing.grounding import unsupported_words
from hf_headlines.processing.lexicon import LexiconConstraint, to_bytes
from hf_headlines.processing.passages import PASSAGE_WORDS, split_passages
from hf_headlines.processing.safety import gives_minors_age, tragic_word
from hf_headlines.processing.sentences import split_sentences
from hf_headlines.processing.text import ordinary_words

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


def can_be_written(headline, story=ARTICLE):
    spelling, text = LexiconConstraint(story, LEXICON), to_bytes(" " + headline)
    tokens = re.finditer("Ġ-|.", text)
    return all(spelling.may_follow(text[: each.start()], each[0]) for each in tokens) and spelling.is_whole(text)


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


@pytest.mark.parametrize(
    ("headline", "story", "unsupported"),
    [
        ("Owner pays $2.3B", "paid $2.31 billion", []),
        ("Owner pays $2.4B", "paid $2.31 billion", ["$2.4B"]),
        ("Owner pays $2B", "paid $2.4 billion", ["$2B"]),
        ("Owner pays A$450m", "paid A$450 million", []),
        ("Owner pays $450 million", "paid A$450 million", ["$450 million"]),
        ("Owner pays $450 million", "paid US$450 million", []),
        ("Up 0.4%", "was -0.4% in May", ["0.4%"]),
        ("Up -0.4%", "was −0.4% in May", []),
        ("Up minus 0.4%", "was -0.4% in May", []),
        ("Up -0.4%", "was 0.4% in May", ["-0.4%"]),
        ("For 2 years", "for 2 1/2 years", ["2"]),
        ("For two years", "for two and a half years", ["two"]),
        ("For 2.5 years", "for 2½ years", []),
        ("Two pay", "two-thirds of them pay", ["Two"]),
        ("City Council President Paying Owners", "they pay", []),
        ("Owner Pays Seattle Council", "they pay", ["Seattle"]),
    ],
)
def test_signs_fractions_currencies_and_title_case(headline, story, unsupported):
    assert unsupported_words(headline, story, LEXICON | {"pay"}) == unsupported


@pytest.mark.parametrize(
    ("headline", "story", "allowed"),
    [
        ("Up -0.4%", "was -0.4%", True),
        ("Up -0.4%", "was 0.4%", False),
        ("Up -for", "was -4", False),
        ("Up A$450", "A$450", True),
    ],
)
def test_a_sign_and_a_currency_can_be_spelt(headline, story, allowed):
    assert can_be_written(headline, story) == allowed


TRIAL = "A treasurer stole $480,000 from a school, prosecutors told a jury. Fenwick has pleaded not guilty to fraud."
STUDY = "Coffee drinkers may have a lower risk of dementia, a study found. The team followed them for 22 years."


@pytest.mark.parametrize(
    ("story", "headline", "fault"),
    [
        (TRIAL, "Treasurer guilty of fraud", "a plea or verdict"),
        (TRIAL, "Fenwick pleads guilty", "a plea or verdict"),
        (TRIAL, "Fenwick found not guilty", "a plea or verdict"),
        (TRIAL, "Fenwick jailed for fraud", "a plea or verdict"),
        (TRIAL, "Treasurer stole $480,000", "an allegation"),
        (TRIAL, "Treasurer stole $480,000, prosecutors say", None),
        (TRIAL, "Fenwick pleads not guilty to fraud", None),
        ("Fenwick pleaded guilty to fraud.", "Fenwick pleads not guilty", "a plea or verdict"),
        (
            "The mayor resigned after he was accused of taking secret bribes.",
            "Mayor took secret bribes",
            "an allegation",
        ),
        ("The mayor resigned after he was accused of taking secret bribes.", "Mayor resigns", None),
        (STUDY, "Coffee lowers dementia risk", "a hedge"),
        (STUDY, "Coffee linked to lower dementia risk", None),
        ("Sales rose in May as shoppers returned.", "Shoppers return", None),
    ],
)
def test_pleas_allegations_and_hedges_must_survive(story, headline, fault):
    assert Claims(story).overstated(headline) == fault


@pytest.mark.parametrize(
    ("story", "minor"),
    [
        ("Gymnast Lily Tran, 14, will move.", True),
        ("Lily Tran (14) will move.", True),
        ("The twelve-year-old will move.", True),
        ("Lily, aged 15, will move.", True),
        ("Walter Finch, 61, will move.", False),
        ("Sales rose in Leeds, 14,000 in all.", False),
        ("The 112-year-old firm will move in under 12 months.", False),
    ],
)
def test_a_minors_age(story, minor):
    assert gives_minors_age(story) == minor


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(1, 200), min_size=1, max_size=8))
def test_passages_lose_no_word(lengths):
    story = " ".join("Zoo" + " word" * length + "." for length in lengths)
    passages = split_passages(story)
    assert " ".join(passages) == story and all(0 < len(text.split()) <= PASSAGE_WORDS for text in passages)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Former Lt. Gov. Carla Dunmore and Assemb. Pete Rask sued Ft. Halden Mfg. Co. Tuesday.", "It owes $410."],
        ["Sen. Al Roe, D-Calif. said no to Rep. Ann Lee and Supt. Jo Day.", "They left."],
        ['The show "Think Fast!" opens on Monday.', "So does 'Why Me?' at the Globe."],
        ["He joined Acme Inc.", "The firm grew.", "iPhone sales fell."],
    ],
)
def test_sentences_are_split_only_at_their_ends(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


DEBUNK = "Has the city lifted its ban on scooters? Posts say it has. They are wrong. The ban remains in force."
RETRACTION = "The paper wrongly reported that Dana Orwin took secret payments. It apologised on Monday."
PLAN = "Calder Motors plans to close its Dunmore plant and is considering selling its bus unit. Sales fell."


@pytest.mark.parametrize(
    ("story", "headline", "fault"),
    [
        (DEBUNK, "City lifted ban on scooters", "a claim that the story calls false"),
        (DEBUNK, "City lifts ban on scooters", "a claim that the story calls false"),
        (DEBUNK, "No, the city has not lifted its ban on scooters", None),
        (DEBUNK, "Ban on scooters remains in force", None),
        (RETRACTION, "Dana Orwin took secret payments", "a claim that the story calls false"),
        (RETRACTION, "Paper apologises to Dana Orwin", None),
        ("Rumours that the zoo lost a tiger are false.", "Zoo lost tiger", "a claim that the story calls false"),
        (PLAN, "Calder Motors closes Dunmore plant", "a plan"),
        (PLAN, "Dunmore plant closed", "a plan"),
        (PLAN, "Calder sells bus unit", "a plan"),
        (PLAN, "Calder Motors to close Dunmore plant", None),
        (PLAN, "Calder Motors sales fall", None),
        ("The bank is expected to cut interest rates.", "Bank cuts interest rates", "a plan"),
        ("The firm plans to cut 500 factory jobs.", "Job cuts at factory", None),
    ],
)
def test_a_falsehood_or_a_plan_is_not_stated_as_fact(story, headline, fault):
    assert Claims(story).overstated(headline) == fault
