"""Build the phrasebook that humor draws its idioms from.

python examples/reproduce/build_phrasebook.py runs/data/idioms.jsonl hf_headlines/checkpoints/phrasebook
"""

import argparse
from pathlib import Path

from preparation import read

from hf_headlines.modeling.generation.phrasebook import Phrasebook

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="JSON Lines with article, phrase, subject and meaning")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    Phrasebook.fit(read(args.rows)).save(args.output)
