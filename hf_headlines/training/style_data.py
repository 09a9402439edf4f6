"""Read the examples of a new style and the articles to practise on."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from datasets import DatasetDict, load_from_disk

from ..data.files import decoded
from ..data.rows import read_columns
from ..data.table import NoSuchColumn
from ..data.tables import TABLE_SUFFIXES, open_table
from ..processing.casing import restore_case
from ..processing.cleaning import clean_article, normalise_characters, sentence_case
from ..processing.text import WORD
from .style_traits import house_form

MIN_EXAMPLES, MAX_EXAMPLES = 50, 100_000
MIN_ARTICLES = 20
MAX_WORDS = 40
_MAX_BYTES = 50_000_000
_LEADS = Path(__file__).parent / "leads.txt"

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


def read_examples(source: Any, lexicon: Collection[str]) -> tuple[list[Example], dict[str, Any]]:
    """From a path, a `datasets` set or a list: different examples in sentence case, and the form that they came in."""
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
        example = {"headline": re.sub(r"(?<=[a-z]{2})\.$", "", " ".join(normalise_characters(headline).split()))}
        if "article" in row:
            example["article"] = _cleaned(row["article"], lexicon, f"Example {number}")
        examples[example["headline"], example.get("article", "")] = example
    if len({len(example) for example in examples.values()}) > 1:
        raise ValueError("Some examples have an article and some have none. Give either kind, not both.")
    if len(examples) < MIN_EXAMPLES:
        raise ValueError(f"A style needs at least {MIN_EXAMPLES} different examples, and there are {len(examples)}.")
    form = house_form([each["headline"] for each in examples.values()])
    for each in examples.values():
        text = each["headline"].removeprefix(form.get("prefix", ""))
        each["headline"] = restore_case(text, lexicon) if lexicon and "case" in form else sentence_case(text, lexicon)
    return list(examples.values()), form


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
