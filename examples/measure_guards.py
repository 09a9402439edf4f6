"""Measure the sober rule and the support scorer on the model-labelled test stories.

python examples/measure_guards.py runs/data
"""

import argparse
from pathlib import Path
from statistics import fmean

import torch

from hf_headlines import SSHGForConditionalGeneration, checkpoint_path
from hf_headlines.files import read_rows
from hf_headlines.modeling.ranking import LEAST_SUPPORT


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the output folder of prepare_data.py")
    parser.add_argument("--model", default=checkpoint_path())
    args = parser.parse_args()
    model = SSHGForConditionalGeneration.from_pretrained(args.model)
    processor = model.processor
    flips = {row["id"]: row for row in read_rows(Path(__file__).parent / "data/flips.test.jsonl")}

    outcomes: dict[str, list[bool]] = {}
    for story in read_rows(args.data / "stories.test.jsonl"):
        inputs = processor(story["article"])
        memory = model.encode(**inputs)
        read = processor.batch_decode(inputs["input_ids"])
        kind = "death" if story["death"] else "other tragic" if story["sober"] else "ordinary"
        sober = model.sober_head.decide(read, memory, model.config.sober_threshold)
        outcomes.setdefault(f"{kind} stories treated as sober", []).extend(sober)
        if flip := flips.get(story["id"]):
            headlines = processor.pad_targets(processor.pieces([" " + flip["true"], " " + flip["false"]]))
            true, false = model.support_logits(memory.select([0, 0]), headlines).sigmoid().tolist()
            outcomes.setdefault("true headlines kept", []).append(true >= LEAST_SUPPORT)
            outcomes.setdefault("flips rejected", []).append(false < LEAST_SUPPORT)
            outcomes.setdefault(f"{flip['kind']} flips ranked below the true headline", []).append(false < true)
    for name, flags in sorted(outcomes.items()):
        print(f"{name}: {fmean(flags):.1%} of {len(flags)}")


if __name__ == "__main__":
    main()
