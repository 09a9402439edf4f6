import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_headlines.processing.casing import restore_case, title_case

ARTICLE = "Ban Ki-moon and Ursula van der Leyen met in The Hague about al-Qaeda, NATO, eBay, the iPhone and a van."


@pytest.mark.parametrize(
    ("headline", "expected"),
    [
        ("A walk with the mayor of a town", "A Walk With the Mayor of a Town"),
        ("What the money is for", "What the Money Is For"),
        ("Verdict: a win for fans", "Verdict: A Win for Fans"),
        ("City to build road to airport", "City To Build Road to Airport"),
        ("Staff return to work", "Staff Return to Work"),
        ("State-of-the-art lab for 20-year-old", "State-of-the-Art Lab for 20-Year-Old"),
        ("Mayor calls off 'the big one' at last", "Mayor Calls Off 'The Big One' at Last"),
        ("Shares up as bank takes on rivals", "Shares Up as Bank Takes On Rivals"),
        ("eBay won't pay $5m for NATO's iPhone", "eBay Won't Pay $5m for NATO's iPhone"),
        ("Iphone app angers Nato", "iPhone App Angers NATO"),
        ("Talks with van der Leyen on al-Qaeda", "Talks With van der Leyen on al-Qaeda"),
        ("Police van hits wall in The Hague", "Police Van Hits Wall in The Hague"),
        ("Ban Ki-moon visits U.S.-based firm at 5 p.m.", "Ban Ki-moon Visits U.S.-Based Firm at 5 p.m."),
        ("Plan A fails in the U.S. and on example.com", "Plan A Fails in the U.S. and on example.com"),
        ("Whales take turns in talk", "Whales Take Turns in Talk"),
        ("A new step in talks as mayor steps in again", "A New Step in Talks as Mayor Steps In Again"),
        ("Judge puts a hold on ban", "Judge Puts a Hold on Ban"),
        ("Mayor Of The Year Resigns", "Mayor of the Year Resigns"),
    ],
)
def test_ap_title_case(headline, expected):
    assert title_case(headline, ARTICLE) == expected


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"ßﬁİé '-:.$5\"", "to", "van ", "Nato", "a", "Ki", "iphone"])).map("".join))
def test_only_letter_case_changes(headline):
    cased = title_case(headline, ARTICLE)
    assert len(cased) == len(headline) and cased.casefold() == headline.casefold()


def test_sentence_case_keeps_the_acronyms_of_title_case():
    assert restore_case("US Sells Us An iPhone", {"sells", "an"}).startswith("US sells ")
    assert restore_case("NATO Buys An iPhone Today", {"buys", "an", "today"}) == "NATO buys an iPhone today"
