"""The import and the cold command, each in a new process, beside the stock way of doing the same.

python benchmarks/start.py examples/story.txt
"""

import argparse
import subprocess
import sys
from time import perf_counter

from transformers import AutoConfig

from hf_headlines import checkpoint_path

STOCK = """import sys
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
inputs = AutoTokenizer.from_pretrained(sys.argv[1])(open(sys.argv[2]).read(), truncation=True, return_tensors="pt")
AutoModelForSeq2SeqLM.from_pretrained(sys.argv[1]).generate(**inputs, num_beams=4, min_length=0, max_new_tokens=16)"""


def seconds(command: list[str], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = perf_counter()
        subprocess.run([sys.executable, *command], check=True, capture_output=True)
        times.append(perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("article")
    parser.add_argument("--model", default="s-shg")
    parser.add_argument("--runs", type=int, default=2, help="of which the fastest counts")
    args = parser.parse_args()
    backbone = AutoConfig.from_pretrained(checkpoint_path(args.model)).backbone
    rows = {
        "import": (["-c", "import hf_headlines"], ["-c", "import torch; from transformers import pipeline"]),
        "cold command": (
            ["-m", "hf_headlines_cli", "generate", args.article, "--model", args.model],
            ["-c", STOCK, backbone, args.article],
        ),
    }
    for name, commands in rows.items():
        ours, stock = (seconds(command, args.runs) for command in commands)
        print(f"{name}: {ours:.1f} s against {stock:.1f} s, {ours / stock:.2f}x")


if __name__ == "__main__":
    main()
