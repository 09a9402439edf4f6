"""The PORL-HG paper's tables on `full.test`. Run porlhg_ablations.py first.

python examples/reproduce/measure_porlhg_paper.py runs/data runs/porl-hg-paper
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from types import SimpleNamespace
from typing import Any

import torch
from nltk.translate.meteor_score import single_meteor_score
from rank_bm25 import BM25Okapi

from hf_headlines.data.rows import read_rows
from hf_headlines.evaluation import metrics, report
from hf_headlines.evaluation.classifiers import NgramJudge
from hf_headlines.loading import load_model
from hf_headlines.modeling.generation.angles import sentence_order
from hf_headlines.modeling.generation.generator import find_headlines
from hf_headlines.modeling.generation.taste import Taste
from hf_headlines.pipeline import load_pipeline
from hf_headlines.processing.cleaning import sentence_case
from hf_headlines.processing.form import words_of
from hf_headlines.processing.grounding import unsupported_words
from hf_headlines.rewards import rouge_l
from hf_headlines.training.porlhg_data import Row, extractor_rows, topics_of

NO_SYNONYMS = SimpleNamespace(synsets=lambda word: [])  # METEOR by exact and stemmed matches, with no WordNet.


def chosen(model: Any, rows: Sequence[Row]) -> list[str]:
    orders = (
        sentence_order(row["sentences"], model.sentence_probs(row["sentence_ids"], topics_of(row))) for row in rows
    )
    return [row["sentences"][next(iter(order), 0)] for row, order in zip(rows, orders, strict=True)]


def rewritten(model: Any, choices: dict[str, list[str]], sober: Sequence[bool]) -> dict[str, list[str]]:
    """Each system's sentences through one abstractor, which rewrites a sentence that they share once."""

    todo, done = sorted({pair for sentences in choices.values() for pair in zip(sentences, sober, strict=True)}), {}
    for start in range(0, len(todo), report.BATCH):
        batch = todo[start : start + report.BATCH]
        texts, tastes = [text for text, _ in batch], [Taste(flag, False) for _, flag in batch]
        found = find_headlines(model, texts, model.check_options(), tastes=tastes)
        for pair, own in zip(batch, found, strict=True):
            done[pair] = own.by_style["plain"][0].text if own.by_style["plain"] else ""
    return {name: [done[pair] for pair in zip(own, sober, strict=True)] for name, own in choices.items()}


def write_all(data: Path, run: Path, stories: list[Row]) -> dict[str, list[str]]:
    by_pipeline = {}
    for name, checkpoint in (("plain S-SHG", "s-shg-fast"), ("full model", run / "final")):
        report.write_headlines(pipe := load_pipeline(checkpoint), stories, ["plain"])
        by_pipeline[name] = [story["written"][0]["headline"] for story in stories]
    model, sober, rng = pipe.model, [story["written"][0]["sober"] for story in stories], Random(0)
    rows = extractor_rows(read_rows(data / "full.test.jsonl"), model).to_list()
    known = report.read_headlines(data / "extractor.jsonl")
    bm25, first, picked = BM25Okapi([*map(words_of, known)]), [row["sentences"][0] for row in rows], chosen(model, rows)
    texts = {
        "real headline": [story["headline"] for story in stories],
        "BM25": [known[bm25.get_scores(words_of(sentence)).argmax()] for sentence in first],
        "random sentence": [rng.choice(row["sentences"]) for row in rows],
        "first sentence": first,
        "extractor alone": picked,
    }
    before_rl = chosen(load_model(run / "abstractor"), rows)
    texts |= rewritten(model, {"first sentence rewritten": first, "no RL": before_rl}, sober)
    folders = [folder for folder in sorted((run / "ablations").iterdir()) if folder.is_dir()]
    choices = {folder.name: chosen(load_model(folder), rows) for folder in folders}
    return texts | rewritten(load_model(folders[0]), choices, sober) | by_pipeline


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the output folder of prepare_porlhg_data.py")
    parser.add_argument("run", type=Path, help="the output folder of porl-hg-paper.yaml")
    args = parser.parse_args()
    stories, saved = report.read_stories(args.data / "full.test.jsonl"), args.run / "test-headlines.json"
    if not saved.exists():
        saved.write_text(json.dumps(write_all(args.data, args.run, stories)))
    texts, model = json.loads(saved.read_text()), load_model(args.run / "final")

    judged = read_rows(args.data / "popularity.judge.jsonl").to_list()
    sides = {
        name: [row["headline"] for row in judged if row["popular"] == side]
        for name, side in (("plain", 0), ("popular", 1))
    }
    judge = NgramJudge(sides).classifiers["popular"].decision_function
    references, rival, lexicon, table = texts["real headline"], judge(texts["plain S-SHG"]), model.processor.lexicon, {}
    for name, headlines in texts.items():
        own = list(zip(headlines, references, (story["article"] for story in stories), strict=True))
        popularity = model.popularity([sentence_case(text, lexicon) for text in headlines])
        table[name] = metrics.rouge(headlines, references) | {
            "METEOR": 100
            * fmean(single_meteor_score(words_of(r), words_of(h), wordnet=NO_SYNONYMS) for h, r, _ in own),
            "copy rate": metrics.copy_rate(headlines, [article for _, _, article in own]),
            "characters": fmean(map(len, headlines)),
            "reward x 100": 100 * (fmean(rouge_l(headlines, references)) + fmean(popularity)),
            "attractive, predictor %": 100 * fmean(chance > 0.5 for chance in popularity),
            "attractive, judge %": 100 * fmean(judge(headlines) > 0),
            "beats S-SHG, judge %": 100 * fmean(judge(headlines) > rival),
            "loses to S-SHG, judge %": 100 * fmean(judge(headlines) < rival),
            "unsupported %": 100 * fmean(bool(unsupported_words(h, article, lexicon)) for h, _, article in own),
        }
    print(report.as_markdown({measure: {name: table[name][measure] for name in table} for measure in table[name]}))


if __name__ == "__main__":
    main()
