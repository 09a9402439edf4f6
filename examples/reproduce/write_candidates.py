"""Write every candidate that a model would choose among, for a grader to label.

python examples/reproduce/write_candidates.py MODEL stories.jsonl candidates.jsonl

A story has `id` and `article`, with the `styles` to write and any `max_chars`. Running it again resumes.
"""

import argparse
import json
from itertools import groupby
from pathlib import Path

import torch
from preparation import Row, read
from tqdm.auto import tqdm

from hf_headlines.loading import load_model
from hf_headlines.modeling.generation.candidates import CandidateWriter, add_verdicts, search_templates
from hf_headlines.modeling.generation.decoding import ArticleBatch, View

BATCH = 12


def kind(story: Row) -> tuple[list[str], int]:
    return story["styles"], story.get("max_chars") or 0


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("stories", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    model, done = load_model(args.model), {row["id"] for row in read(args.output)} if args.output.exists() else set()
    groups = [[*own] for _, own in groupby((story for story in read(args.stories) if story["id"] not in done), kind)]
    for batch in tqdm([own[start : start + BATCH] for own in groups for start in range(0, len(own), BATCH)]):
        (styles, max_chars), texts = kind(batch[0]), [story["article"] for story in batch]
        articles, judge, rows = ArticleBatch(model, texts), model.judge_session(), []
        for style in styles:
            writer = CandidateWriter(articles, model.check_options(max_chars=max_chars or None), style)
            plan = next(writer.plans())
            (templates,) = search_templates([(writer, [*map(View, range(len(batch)))], plan)])
            candidates = writer.check(writer.fill(templates), plan)
            add_verdicts(candidates, articles, judge)
            for each in candidates:
                row = {"id": batch[each.article]["id"], "style": each.style, "candidate": each.text}
                row |= {"phrase": each.phrase, "max_chars": max_chars, "score": each.score, "log_prob": each.log_prob}
                rows.append(row | {"tokens": len(each.tokens), "publishable": each.is_publishable()})
                rows[-1] |= vars(each.verdict) if each.verdict else {}
        with args.output.open("a", encoding="utf-8") as file:
            file.write("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


if __name__ == "__main__":
    main()
