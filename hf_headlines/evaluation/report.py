"""What `hf-headlines evaluate` does: write headlines for a set of stories, and tabulate the measures."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from tqdm.auto import tqdm

from ..data.rows import read_rows
from ..modeling.configuration import PLAIN
from ..processing.grounding import unsupported_words
from ..processing.processor import BLANKS
from ..processing.sentences import split_sentences
from . import metrics
from .classifiers import BertJudge, FluencyJudge, NgramJudge

Row = dict[str, Any]
Table = dict[str, dict[str, float]]
Examples = dict[str, list[str]]

BATCH = 32
LEAD = "lead sentence"


def read_stories(path: Path, limit: int | None = None) -> list[Row]:
    if limit is not None and limit < 1:
        raise ValueError(f"The limit must be 1 or more, not {limit}.")
    rows = read_rows(path, columns=("article", "headline")).to_list()[:limit]
    for number, row in enumerate(rows, start=1):
        if not all(isinstance(row[name], str) and row[name].strip() for name in ("article", "headline")):
            raise ValueError(f"Row {number} of {path} lacks its article or its headline.")
    return rows


def read_headlines(path: Path) -> list[str]:
    return list(read_rows(path, columns=("headline",))["headline"])


def read_judge_rows(paths: Sequence[Path]) -> dict[str, Examples]:
    """Each file's headlines by style, shuffled."""
    judges: dict[str, Examples] = {}
    for path in paths:
        rows, examples = read_rows(path, columns=("headline", "style")).to_list(), judges.setdefault(path.stem, {})
        Random(0).shuffle(rows)
        for row in rows:
            examples.setdefault(row["style"], []).append(row["headline"])
        if PLAIN not in examples or len(examples) < 2:
            raise ValueError(f"{path} needs rows in the style {PLAIN!r} and in at least one other.")
    return judges


def write_headlines(pipe: Any, rows: list[Row], styles: list[str], blanks: bool = True) -> None:
    """Add `written` to each row: the pipeline's results with default settings, and their unsupported words."""
    processor = pipe.model.processor
    for number, row in enumerate(rows, start=1):  # Now, rather than after an hour of writing.
        try:
            processor(row["article"])
        except ValueError as error:
            raise ValueError(f"Row {number}: {error}") from None
    options = {} if blanks else {"suppress_tokens": processor.blank_ids}
    ordinary = {style: processor.lexicon.union(processor.style_words.get(style, ())) for style in styles}
    ordered = sorted(rows, key=lambda row: len(row["article"]))
    for start in tqdm(range(0, len(rows), BATCH), desc="Writing", unit="batch"):
        batch = ordered[start : start + BATCH]
        results = pipe.try_each([row["article"] for row in batch], style=styles, **options)
        for row, written in zip(batch, results, strict=True):
            if isinstance(written, ValueError):  # A refusal counts as an empty headline.
                written = [{"headline": "", "style": style, "fallback": False, "sober": False} for style in styles]
            row["written"] = [
                {**each, "unsupported": unsupported_words(each["headline"], row["article"], ordinary[each["style"]])}
                for each in written
            ]


def lead_sentence(article: str) -> str:
    """The New York Times' abstracts separate their sentences with semicolons."""
    return split_sentences(article)[0].split("; ")[0]


def _percent(flags: Iterable[Any]) -> float:
    return 100 * fmean(map(bool, flags))


def _word_measures(headlines: list[str], references: list[str]) -> dict[str, float]:
    return {
        "rows": len(headlines),
        **metrics.rouge(headlines, references),
        "BLEU": metrics.bleu(headlines, references),
        **{f"Distinct-{size}": metrics.distinct(headlines, size) for size in (1, 2, 3)},
        "commonest opening %": metrics.commonest(headlines, 2, opening=True),
        "commonest phrase %": metrics.commonest(headlines, 3),
    }


def _result_measures(results: list[Row]) -> dict[str, float]:
    return {
        "with a blank %": _percent(any(blank in each.get("template", "") for blank in BLANKS) for each in results),
        "fallback %": _percent(each["fallback"] for each in results),
        "refused %": _percent(not each["headline"] for each in results),
        "shared ending %": metrics.shared_endings([each["headline"] for each in results if not each["fallback"]]),
        "unsupported %": _percent(each["unsupported"] for each in results),
    }


class Judges:
    """Trained once, to measure any number of systems."""

    def __init__(
        self, rows: dict[str, Examples], fluency: list[str] | None, judge_model: str, fluency_model: str
    ) -> None:
        self.fluency = FluencyJudge(fluency, fluency_model) if fluency else None
        self.styles: dict[str, tuple[Any, Examples]] = {}
        for name, examples in rows.items():
            self.styles[f"{name}, n-gram"] = NgramJudge(examples), examples
            self.styles[f"{name}, BERT"] = BertJudge(examples, judge_model), examples


def measure(rows: list[Row], judges: Judges) -> Table:
    """One column per style. If a style other than plain was written, sober stories are left out of all columns."""
    styles = [each["style"] for each in rows[0]["written"]]
    if styles != [PLAIN]:
        rows = [row for row in rows if not row["written"][0]["sober"]]
        if not rows:
            raise ValueError("Every story was treated as sober, so there is no styled headline to measure.")
    results = {style: [row["written"][place] for row in rows] for place, style in enumerate(styles)}
    texts = {LEAD: [lead_sentence(row["article"]) for row in rows]}
    texts |= {style: [each["headline"] for each in results[style]] for style in styles}

    table = {name: _word_measures(headlines, [row["headline"] for row in rows]) for name, headlines in texts.items()}
    for style in styles:
        table[style] |= _result_measures(results[style])
        if len(styles) > 1:
            repeats = ([each["headline"] for each in row["written"]] for row in rows)
            table[style]["all styles differ %"] = _percent(len(set(row)) == len(row) for row in repeats)
        if judges.fluency:
            table[style]["perplexity"] = judges.fluency.perplexity(texts[style])
    for name, (judge, examples) in judges.styles.items():
        for style in (style for style in styles if style in examples and style != PLAIN):
            table[style][f"{name}: in style %"] = _percent(judge.in_style(texts[style], style))
            if PLAIN in texts:
                table[style][f"{name}: plain taken for it %"] = _percent(judge.in_style(texts[PLAIN], style))
    return table


def as_markdown(table: Table) -> str:
    measures = dict.fromkeys(name for column in table.values() for name in column)
    lines = [["", *table], ["---"] * (len(table) + 1)]
    for name in measures:
        lines.append([name, *(f"{round(column[name], 2):g}" if name in column else "" for column in table.values())])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
