"""Teach a style from a file of sentences, and write in it.

python examples/new_style.py pirate examples/reproduce/data/pirate.txt runs/pirate [MODEL [ARTICLES]]
"""

import argparse

from transformers import pipeline

import hf_headlines

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name")
parser.add_argument("examples")
parser.add_argument("output")
parser.add_argument("model", nargs="?", default="s-shg")
parser.add_argument("articles", nargs="?")
cli = parser.parse_args()

taught = hf_headlines.add_style(cli.name, cli.examples, cli.output, cli.model, cli.articles)
print(taught.report)
pipe = pipeline("stylistic-headline", model=str(taught.folder))
print(pipe("The bank cut rates and said prices were falling.", style=cli.name)[0]["headline"])
