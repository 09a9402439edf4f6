"""Upload a checkpoint to a private repository, and load it back by its id. Log in first with `hf auth login`.

python examples/push_to_hub.py runs/pirate your-name/pirate-headlines
"""

import sys

from transformers import pipeline

import hf_headlines  # noqa: F401

folder, repo_id = sys.argv[1:]
print(pipeline("stylistic-headline", model=folder).push_to_hub(repo_id))
print(pipeline("stylistic-headline", model=repo_id).styles)
