"""What can be read off a style's examples with no training: its form, its own words, and its spellings."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from os.path import commonprefix
from statistics import fmean, quantiles
from typing import Any

from ..processing.form import words_of
from ..processing.grounding import is_title_case
from ..processing.text import WORD, WORD_WITH_ELISION, capitalise, ordinary_words, starts_sentence

HOUSE_SHARE = 0.8  # of the examples that must have a trait before it is the style's
USUAL_CHARACTERS = 66  # A limit above this would change nothing.
STOCK_SHARE = 0.003
MIN_RESPELT = 10  # different words that must show a spelling before all words like them get it
_MARKED_RATIO = 4.0
_TAGS = re.compile(r"^(?:[\w']+ ){0,2}[\w']+[,!] (?=\S+ \S+ )"), re.compile(r",(?: [a-z']+){1,3}!?$")
_PREFIX = re.compile(r"(?:[^\s:|]+ ){0,2}[^\s:|]+(?::| [|–—-]) |\[[^\]]{1,30}\] ")


def house_form(headlines: Sequence[str]) -> dict[str, Any]:
    """The `prefix`, `case` and `max_chars` that nearly all of `headlines` keep to, if any."""
    openings = Counter(found[0] for text in headlines if (found := _PREFIX.match(text)))
    prefix = next((text for text, count in openings.items() if count >= HOUSE_SHARE * len(headlines)), "")
    rest = [text.removeprefix(prefix) for text in headlines]
    telling = [text for text in rest if sum(len(word) > 3 for word in text.split()[1:]) > 1 and not text.isupper()]
    longest = round(quantiles(map(len, rest), n=20)[-1])
    form = {
        "prefix": prefix,
        "case": "title" if telling and fmean(map(is_title_case, telling)) >= HOUSE_SHARE else None,
        "max_chars": max(longest, 30) if longest <= USUAL_CHARACTERS else None,
    }
    return {name: value for name, value in form.items() if value}


def without_stock_phrases(headlines: Sequence[str]) -> list[str]:
    """Drop the tags that open or close many lines, as ", arr" does. A model would only learn to glue them on.

    One that nearly every line has is the house's form, and stays.
    """

    def tags(text: str) -> list[str]:
        return [found[0] for pattern in _TAGS if (found := pattern.search(text))]

    uses = Counter(tag for text in headlines for tag in tags(text))
    least, trimmed = max(3, STOCK_SHARE * len(headlines)), []
    for text in headlines:
        for tag in (tag for tag in tags(text) if least <= uses[tag] < HOUSE_SHARE * len(headlines)):
            text = text.removesuffix(tag) if tag[0] == "," else capitalise(text.removeprefix(tag))
        trimmed.append(text)
    return trimmed


def style_words(headlines: Sequence[str]) -> set[str]:
    """The words that the style may use with any article: no names, but cries such as "Ahoy," that only open a line."""
    cries: Counter[str] = Counter()
    others: Counter[str] = Counter()
    for text in headlines:
        for word in WORD.finditer(text):
            is_cry = starts_sentence(text, word.start()) and text[word.end() : word.end() + 1] in (",", "!")
            (cries if is_cry else others)[word[0]] += 1
    words = ordinary_words(headlines) | {word.lower() for word in cries if cries[word] >= max(3, 5 * others[word])}
    unquoted = " ".join(text for text in headlines if not re.search(r"(?:^| )'\w{3}", text)).lower()
    return words | {word for word in WORD_WITH_ELISION.findall(unquoted) if word[-1] == "'" and word[:-1] in words}


def respellings(own_words: Collection[str], lexicon: Collection[str]) -> dict[str, str]:
    """{its spelling: the usual one} for every word of `lexicon` whose ending the style habitually spells otherwise."""
    ordered, rules = sorted(lexicon), Counter()  # type: ignore[var-annotated]
    for word in (word for word in own_words if word not in lexicon and f"{word}'" not in own_words):
        place = bisect_left(ordered, word)
        for usual in ordered[max(0, place - 1) : place + 1]:
            shared = len(commonprefix([word, usual]))
            if shared >= 4 and 0 < len(usual) - shared <= 2 and len(word) - shared <= 2:
                rules[usual[shared - 2 :], word[shared - 2 :]] += 1
    habits = [rule for rule, count in rules.items() if count >= MIN_RESPELT and rule[1] + "s" != rule[0]]
    return {
        word.removesuffix(old) + new: word
        for old, new in habits
        for word in ordered
        if word.endswith(old) and len(word) > 4
    }


def usually_spelt(headline: str, spellings: Mapping[str, str]) -> str:
    return WORD_WITH_ELISION.sub(lambda word: spellings.get(word[0], word[0]), headline)


def marked_words(headlines: Sequence[str], news: Sequence[str], own_words: Collection[str]) -> set[str]:
    """The ordinary words that `headlines` use far more often than `news` does."""
    styled, plain = (Counter(word for text in texts for word in words_of(text)) for texts in (headlines, news))
    least = max(2, len(headlines) // 200)
    rate = _MARKED_RATIO * styled.total() / plain.total()
    return {
        word for word, count in styled.items() if count >= max(least, rate * (plain[word] + 0.5)) and word in own_words
    }


def without(words: Collection[str], headline: str) -> str:
    """`headline` with neither `words` nor its expressive punctuation."""
    kept = WORD.sub(lambda word: "" if word[0].lower() in words else word[0], headline)
    return " ".join(re.sub(r"""[?!:;"]|,(?!\d)|(?<!\w)['-]+s?(?!\w)|'(?!\w)""", " ", kept).split())
