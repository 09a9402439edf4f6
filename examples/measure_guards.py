"""Measure the sober rule and the support scorer on the model-labelled test stories.

python examples/measure_guards.py runs/data
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import torch

from hf_headlines.loading import load_model
from hf_headlines.modeling.ranking import LEAST_SUPPORT
from hf_headlines.modeling.reading import Reader
from hf_headlines.training_rows import read_rows


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the output folder of prepare_data.py")
    parser.add_argument("--model", default="s-shg")
    args = parser.parse_args()
    model = load_model(args.model)
    processor, outcomes = model.processor, defaultdict(list)

    for story in read_rows(args.data / "stories.test.jsonl"):
        kind = "death" if story["death"] else "other tragic" if story["sober"] else "ordinary"
        (source,) = Reader(model, [processor.checked_ids(story["article"])]).sources
        outcomes[f"{kind} stories treated as sober"].append(source.is_sober)
    for flip in read_rows(args.data / "flips.test.jsonl"):
        lines = [(0, ids) for ids in processor.pieces([" " + flip["true"], " " + flip["false"]])]
        true, false = Reader(model, [processor.checked_ids(flip["article"])]).supports(lines)
        outcomes["true headlines kept"].append(true >= LEAST_SUPPORT)
        outcomes["flips rejected"].append(false < LEAST_SUPPORT)
        outcomes[f"flips of {flip['kind']} rejected"].append(false < LEAST_SUPPORT)
        outcomes["flips ranked below the true headline"].append(false < true)
    for name, flags in sorted(outcomes.items()):
        print(f"{name}: {fmean(flags):.1%} of {len(flags)}")


if __name__ == "__main__":
    main()
