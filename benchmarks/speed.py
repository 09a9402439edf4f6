"""Our default path beside stock `generate` and CTranslate2 int8, in one run, on the same articles and output lengths.

pip install ".[figures]" && python benchmarks/speed.py runs/data/cnn_nyt.test.jsonl
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import ctranslate2
import torch
from transformers import BartForConditionalGeneration

from hf_headlines.loading import load_pipeline
from hf_headlines.training_rows import read_rows

BATCH, BEAMS, SINGLES = 32, 4, 12

Writer = Callable[[Sequence[str]], Any]


def seconds(write: Writer, batches: Sequence[Sequence[str]]) -> list[float]:
    """For each batch but the first, which warms up."""
    times = []
    for batch in batches:
        start = perf_counter()
        write(batch)
        times.append(perf_counter() - start)
    return times[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="JSON Lines with an article column")
    parser.add_argument("--articles", type=int, default=64)
    args = parser.parse_args()
    pipe = load_pipeline("s-shg", sober=False)  # A sober story would skip its style's work.
    processor, config = pipe.model.processor, pipe.model.config
    articles = list(read_rows(args.rows, columns=("article",))["article"])[: args.articles + 2]
    # Stock generate pads, so it is given its best case: batches of similar length.
    ordered = sorted(articles[2:], key=len)
    batches = [articles[:2], *(ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH))]
    singles = [[article] for article in articles[: SINGLES + 1]]

    lengths: dict[str, int] = {}

    def ours(style: str | list[str]) -> Writer:
        def write(batch: Sequence[str]) -> None:
            for article, results in zip(batch, pipe(list(batch), style=style, batch_size=BATCH), strict=True):
                if style == "plain":
                    lengths[article] = len(processor.pieces([" " + results[0]["headline"]])[0]) + 2  # <s> and </s>

        return write

    def length_of(batch: Sequence[str]) -> int:
        return round(fmean(lengths[article] for article in batch))

    bart = BartForConditionalGeneration.from_pretrained(config.backbone, revision=config.backbone_revision)

    def stock(batch: Sequence[str]) -> None:
        size = length_of(batch)
        bart.generate(**processor(batch), num_beams=BEAMS, min_new_tokens=size, max_new_tokens=size)

    with TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(config.backbone).convert(folder, quantization="int8", force=True)
        translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=torch.get_num_threads())

    def converted(batch: Sequence[str]) -> None:
        pieces, size = (
            [[processor.vocabulary[i] for i in processor.checked_ids(text)] for text in batch],
            length_of(batch),
        )
        translator.translate_batch(pieces, beam_size=BEAMS, min_decoding_length=size, max_decoding_length=size)

    systems = {style: ours(style) for style in pipe.styles} | {"all four styles": ours(pipe.styles)}
    systems |= {"stock generate": stock, "CTranslate2 int8": converted}
    rates = {name: len(ordered) / sum(seconds(write, batches)) for name, write in systems.items()}
    waits = {name: median(seconds(write, singles)) for name, write in systems.items()}
    print("| System | Articles a second | Against stock | One article, ms | Against stock |\n|---|---|---|---|---|")
    for name in systems:
        throughput = f"{rates[name]:.1f} | {rates[name] / rates['stock generate']:.1f}x"
        print(f"| {name} | {throughput} | {1000 * waits[name]:.0f} | {waits[name] / waits['stock generate']:.2f} |")
    print(
        f"\nFour styles: {waits['all four styles'] / fmean(waits[s] for s in pipe.styles):.1f}x the mean style's time"
    )


if __name__ == "__main__":
    main()
