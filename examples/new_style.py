"""Teach a style from a file of sentences, and write in it.

python examples/new_style.py pirate examples/reproduce/data/pirate.txt runs/pirate [MODEL [ARTICLES]]
"""

import sys

from transformers import pipeline

import hf_headlines

name = sys.argv[1]
taught = hf_headlines.add_style(*sys.argv[1:])
pipe = pipeline("stylistic-headline", model=str(taught.folder))
print(pipe("The bank cut rates and said prices were falling.", style=name)[0]["headline"])
