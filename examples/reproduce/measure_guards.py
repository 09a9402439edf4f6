"""Measure the judge on held-out graded candidates and flips, and the sober rule on model-labelled stories.

python examples/reproduce/measure_guards.py runs/data
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import torch
from preparation import Row, read
from sklearn.metrics import roc_auc_score
from transformers import AutoProcessor

from hf_headlines import checkpoint_path
from hf_headlines.modeling.generation.judging import JudgeSession, Verdict
from hf_headlines.modeling.generation.reranking import is_doubtful
from hf_headlines.modeling.generation.taste import taste_of
from hf_headlines.modeling.modeling_judge import HeadlineJudge, load_judge
from hf_headlines.processing.cleaning import clean_article

BATCH = 64


def verdicts(judge: HeadlineJudge, pairs: list[tuple[str, str]]) -> Iterator[Verdict]:
    for start in range(0, len(pairs), BATCH):
        yield from JudgeSession(judge).verdicts(pairs[start : start + BATCH])


def print_aucs(judge: HeadlineJudge, rows: list[Row]) -> None:
    rows = sorted(rows, key=lambda row: row["article"])
    judged = list(zip(rows, verdicts(judge, [(row["article"], row["headline"]) for row in rows]), strict=True))
    for style in ("all", *judge.config.styles):
        own = [(row, verdict) for row, verdict in judged if style in ("all", row["style"])]
        sound = roc_auc_score([row["grade"] in "WGE" for row, _ in own], [each.soundness for _, each in own])
        true = roc_auc_score([row["grade"] != "F" for row, _ in own], [each.faithfulness for _, each in own])
        fit = roc_auc_score([row["grade"] in "GE" for row, _ in own], [each.fitness[row["style"]] for row, each in own])
        print(f"{style}: AUC sound {sound:.3f}, not false {true:.3f}, fit {fit:.3f}, of {len(own)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the output folder of prepare_data.py")
    parser.add_argument("--judge", default="shipped")
    args = parser.parse_args()
    judge, outcomes = load_judge(args.judge, torch.device("cpu"), True), defaultdict(list)
    lexicon = AutoProcessor.from_pretrained(checkpoint_path()).lexicon
    print_aucs(judge, read(args.data / "graded.dev.jsonl"))

    for story in read(args.data / "stories.test.jsonl") + read(args.data / "whole.test.jsonl"):
        label = story.get("label") or ("D" if story["death"] else "G" if story["sober"] else "L")
        kind = {"D": "death", "G": "other grave"}.get(label, "light") + (", whole" if "label" in story else ", mixed")
        for skims in (False, True):
            (taste,) = taste_of([clean_article(story["article"], lexicon)], JudgeSession(judge), skims=skims)
            outcomes[f"{kind}: treated as sober{' in a call for plain alone' * skims}"].append(taste.sober)
    flips = read(args.data / "flips.test.jsonl")
    for side in ("true", "false"):
        for verdict in verdicts(judge, [(clean_article(flip["article"], lexicon), flip[side]) for flip in flips]):
            outcomes[f"{side} headlines doubted"].append(is_doubtful(verdict.faithfulness))
    for name, flags in sorted(outcomes.items()):
        print(f"{name}: {fmean(flags):.1%} of {len(flags)}")


if __name__ == "__main__":
    main()
