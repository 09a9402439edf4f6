"""Write a headline in every style.

python examples/quick_start.py [MODEL]
"""

import sys
from pathlib import Path

from transformers import pipeline

import hf_headlines

pipe = pipeline("stylistic-headline", model=sys.argv[1] if sys.argv[1:] else hf_headlines.checkpoint_path())
for result in pipe(Path(__file__).with_name("story.txt").read_text(encoding="utf-8"), style=pipe.styles):
    print(f"{result['style']:10}{result['headline']}")
