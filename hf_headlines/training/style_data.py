"""Read the examples of a new style and the articles to practise on, and find the words that mark the style."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets import DatasetDict, load_from_disk

from ..data.files import decoded
from ..data.rows import read_columns
from ..data.table import NoSuchColumn
from ..data.tables import TABLE_SUFFIXES, open_table
from ..processing.cleaning import clean_article, sentence_case
from ..processing.form import words_of
from ..processing.text import WORD, ordinary_words, starts_sentence

MIN_EXAMPLES, MAX_EXAMPLES = 50, 100_000
MIN_ARTICLES = 20
MAX_WORDS = 40
_MAX_BYTES = 50_000_000
_LEADS = Path(__file__).parent / "leads.txt"
_MARKED_RATIO = 4.0

Example = dict[str, str]  # `headline`, and for a pair `article`


def _lines(path: Path) -> list[str]:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {_MAX_BYTES:,} bytes.")
    return decoded(path.read_bytes(), path).splitlines()


def _read_table(path: Path) -> Iterable[Any]:
    try:
        return read_columns(path, {"article": "article", "headline": "headline"})
    except NoSuchColumn:
        # A second column under another name may hold the articles, which must not be ignored in silence.
        if len(header := open_table(path, ["headline"]).header) > 1:
            raise ValueError(
                f"{path} needs an 'article' column beside 'headline', or no other. It has {header}."
            ) from None
        return read_columns(path, {"headline": "headline"})


def read_examples(source: Any, lexicon: Collection[str]) -> list[Example]:
    """From a path, a `datasets` set or a list: different examples, either all with an article or all without."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        is_table = path.suffix.lower() in TABLE_SUFFIXES
        source = load_from_disk(str(path)) if path.is_dir() else _read_table(path) if is_table else _lines(path)
    if isinstance(source, DatasetDict):
        source = source["train"]
    examples: dict[tuple[str, str], Example] = {}
    for number, row in enumerate(source, start=1):
        row = (
            {key.strip().lower(): value for key, value in row.items()}
            if isinstance(row, Mapping)
            else {"headline": row}
        )
        if not isinstance(headline := row.get("headline"), str):
            raise ValueError(f"Example {number} has no 'headline' text.")
        if len(headline.split()) > MAX_WORDS:
            raise ValueError(
                f"Example {number} has over {MAX_WORDS} words. Give one headline or short sentence a line."
            )
        if number > MAX_EXAMPLES:
            raise ValueError(f"There are more examples than the limit of {MAX_EXAMPLES:,}.")
        if not WORD.search(headline):
            continue
        example = {"headline": re.sub(r"(?<=[a-z]{2})\.$", "", sentence_case(headline, lexicon))}
        if "article" in row:
            example["article"] = _cleaned(row["article"], lexicon, f"Example {number}")
        examples[example["headline"], example.get("article", "")] = example
    if len({len(example) for example in examples.values()}) > 1:
        raise ValueError("Some examples have an article and some have none. Give either kind, not both.")
    if len(examples) < MIN_EXAMPLES:
        raise ValueError(f"A style needs at least {MIN_EXAMPLES} different examples, and there are {len(examples)}.")
    return list(examples.values())


def _cleaned(article: Any, lexicon: Collection[str], where: str) -> str:
    try:
        return clean_article(article, lexicon)
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None


def read_articles(source: Any, lexicon: Collection[str]) -> list[str]:
    """From a list, a text file with one a line, or a table's `article` column. By default the shipped leads."""
    if source is None or isinstance(source, str | os.PathLike):
        path = Path(source or _LEADS)
        is_table = path.suffix.lower() in TABLE_SUFFIXES
        source = read_columns(path, {"article": "article"})["article"] if is_table else _lines(path)
    articles = [_cleaned(text, lexicon, f"Article {n}") for n, text in enumerate(source, start=1) if str(text).strip()]
    if len(articles := list(dict.fromkeys(articles))) < MIN_ARTICLES:
        raise ValueError(
            f"A style needs at least {MIN_ARTICLES} articles to practise on, and there are {len(articles)}."
        )
    return articles


def style_words(headlines: Sequence[str]) -> list[str]:
    """The words that the style may use with any article: no names, but cries such as "Ahoy," that only open a line."""
    cries: Counter[str] = Counter()
    others: Counter[str] = Counter()
    for text in headlines:
        for word in WORD.finditer(text):
            is_cry = starts_sentence(text, word.start()) and text[word.end() : word.end() + 1] in (",", "!")
            (cries if is_cry else others)[word[0]] += 1
    return sorted(
        ordinary_words(headlines) | {word.lower() for word in cries if cries[word] >= max(3, 5 * others[word])}
    )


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
    return " ".join(re.sub(r"""[?!:;"]|,(?!\d)|(?<!\w)['-]+s?(?!\w)""", " ", kept).split())
