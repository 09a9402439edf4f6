"""Add headlines to a `datasets` set, here from JSON Lines with an `article` column.

python examples/map_dataset.py articles.jsonl [MODEL]
"""

import argparse

from datasets import load_dataset
from datasets.fingerprint import generate_random_fingerprint
from transformers import pipeline

import hf_headlines  # noqa: F401

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("articles")
parser.add_argument("model", nargs="?", default="s-shg")
cli = parser.parse_args()
pipe = pipeline("stylistic-headline", model=cli.model)


def add_headlines(batch: dict[str, list[str]]) -> dict[str, list[str]]:
    results = pipe.try_each(batch["article"])  # An unusable article gives its error, and the others go on.
    return {
        "headline": ["" if isinstance(each, ValueError) else each[0]["headline"] for each in results],
        "error": [str(each) if isinstance(each, ValueError) else "" for each in results],
    }


rows = load_dataset("json", data_files=cli.articles, split="train")
# With no fingerprint given, datasets would hash the whole model to make one.
rows = rows.map(add_headlines, batched=True, batch_size=32, new_fingerprint=generate_random_fingerprint())
print(*rows["headline"][:10], sep="\n")
