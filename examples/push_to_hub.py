"""Upload a checkpoint to a private repository, and load it back by its id. Log in first with `hf auth login`.

python examples/push_to_hub.py runs/pirate your-name/pirate-headlines
"""

import argparse

from transformers import pipeline

import hf_headlines  # noqa: F401

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("repo_id")
cli = parser.parse_args()

print(pipeline("stylistic-headline", model=cli.folder).push_to_hub(cli.repo_id))
print(pipeline("stylistic-headline", model=cli.repo_id).styles)
