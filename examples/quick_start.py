"""Write a headline in every style.

python examples/quick_start.py [MODEL]
"""

import argparse
from pathlib import Path

from transformers import pipeline

import hf_headlines  # noqa: F401

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", nargs="?", default="s-shg")
cli = parser.parse_args()

pipe = pipeline("stylistic-headline", model=cli.model)
for result in pipe(Path(__file__).with_name("story.txt").read_text(encoding="utf-8"), style=pipe.styles):
    print(f"{result['style']:10}{result['headline']}")
