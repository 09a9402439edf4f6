"""Our default path beside stock `generate` and CTranslate2 int8, in one run, on the same articles and output lengths.

pip install ".[figures]" && python benchmarks/speed.py runs/data/cnn_nyt.test.jsonl
"""

import argparse
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import torch
from transformers import BartForConditionalGeneration

from hf_headlines.data.rows import read_rows
from hf_headlines.pipeline import load_pipeline

BATCH, BEAMS = 32, 4

Writer = Callable[[Sequence[str]], Any]


def seconds(write: Writer, batches: Sequence[Sequence[str]]) -> list[float]:
    """For each batch but the first, which warms up."""
    times = []
    for batch in batches:
        start = perf_counter()
        write(batch)
        times.append(perf_counter() - start)
    return times[1:]


def is_light(pipe: Any, article: str) -> bool:
    (results,) = pipe.try_each([article])
    return not isinstance(results, ValueError) and not results[0]["sober"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="JSON Lines with an article column")
    parser.add_argument("--articles", type=int, default=64)
    parser.add_argument("--model", default="s-shg")
    parser.add_argument("--singles", type=int, default=12, help="articles that are timed one at a time")
    parser.add_argument("--no-batches", action="store_true", help="time only single articles, and no CTranslate2")
    args = parser.parse_args()
    pipe = load_pipeline(args.model)
    processor, config = pipe.model.processor, pipe.model.config
    # A sober story would skip its style's work.
    rows = (text for text in read_rows(args.rows, columns=("article",))["article"] if is_light(pipe, text))
    articles = list(islice(rows, args.singles + 1 if args.no_batches else args.articles + 2))
    # Stock generate pads, so it is given its best case: batches of similar length.
    ordered = sorted(articles[2:], key=len)
    batches = [articles[:2], *(ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH))]
    singles = [[article] for article in articles[: args.singles + 1]]

    lengths: dict[str, int] = {}

    def ours(style: str | list[str]) -> Writer:
        def write(batch: Sequence[str]) -> None:
            for article, results in zip(batch, pipe(list(batch), style=style, batch_size=BATCH), strict=True):
                if style == "plain":
                    lengths[article] = len(processor.token_ids([" " + results[0]["headline"]])[0]) + 2  # <s> and </s>

        return write

    def length_of(batch: Sequence[str]) -> int:
        return round(fmean(lengths[article] for article in batch))

    bart = BartForConditionalGeneration.from_pretrained(config.backbone, revision=config.backbone_revision)

    def opening_ids(article: str) -> list[int]:
        """The others get only as much of an article as our writer reads."""
        return processor.article_ids(processor.decode(processor(article)["input_ids"][0]))

    def stock(batch: Sequence[str]) -> None:
        size = length_of(batch)
        inputs = processor.pad([opening_ids(text) for text in batch])
        bart.generate(**inputs, num_beams=BEAMS, min_length=0, min_new_tokens=size, max_new_tokens=size)

    def converted() -> Writer:
        import ctranslate2

        with TemporaryDirectory() as folder:
            ctranslate2.converters.TransformersConverter(config.backbone).convert(
                folder, quantization="int8", force=True
            )
            translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=torch.get_num_threads())

        def write(batch: Sequence[str]) -> None:
            tokens, size = [[processor.vocabulary[i] for i in opening_ids(text)] for text in batch], length_of(batch)
            translator.translate_batch(tokens, beam_size=BEAMS, min_decoding_length=size, max_decoding_length=size)

        return write

    systems = {style: ours(style) for style in pipe.styles} | {"all four styles": ours(pipe.styles)}
    systems |= {"stock generate": stock} | ({} if args.no_batches else {"CTranslate2 int8": converted()})
    waits = {name: median(seconds(write, singles)) for name, write in systems.items()}
    print("| System | One article, ms | Against stock |\n|---|---|---|")
    for name, wait in waits.items():
        print(f"| {name} | {1000 * wait:.0f} | {wait / waits['stock generate']:.2f} |")
    if not args.no_batches:
        rates = {name: len(ordered) / sum(seconds(write, batches)) for name, write in systems.items()}
        print("\n| System | Articles a second | Against stock |\n|---|---|---|")
        for name, rate in rates.items():
            print(f"| {name} | {rate:.1f} | {rate / rates['stock generate']:.1f}x |")


if __name__ == "__main__":
    main()
