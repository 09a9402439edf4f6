"""Our default path beside CTranslate2 int8 and stock `generate`, in one run, on the same articles and output lengths.

pip install ".[figures]" && python benchmarks/speed.py runs/data/cnn_nyt.test.jsonl runs/data/whole.test.jsonl

For a processor without VNNI, set ONEDNN_MAX_CPU_ISA and FBGEMM_ENABLE_INSTRUCTIONS to AVX2, and add --against-stock.
"""

import argparse
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import torch
from transformers import BartForConditionalGeneration

from hf_headlines.data.rows import read_rows
from hf_headlines.pipeline import load_pipeline
from hf_headlines.processing.safety import tragic_word
from hf_headlines.processing.text import WORD

BEAMS = 4
LEAD_WORDS, LEADS_PER_BATCH, ARTICLES_PER_BATCH = 150, 32, 11

System = Callable[[Sequence[str]], Any]


class Peers:
    """They get only as much of an article as our writer reads, and write as many tokens as it does."""

    def __init__(self, pipe: Any) -> None:
        self.processor, self.config, self.length = pipe.processor, pipe.model.config, 0

    def stock(self) -> System:
        bart = BartForConditionalGeneration.from_pretrained(
            self.config.backbone, revision=self.config.backbone_revision
        )

        def write(batch: Sequence[str]) -> None:
            inputs = self.processor.pad([self.processor.article_ids(text) for text in batch])
            bart.generate(
                **inputs, num_beams=BEAMS, min_length=0, min_new_tokens=self.length, max_new_tokens=self.length
            )

        return write

    def ctranslate2(self) -> dict[str, System]:
        """In a process of its own: two sets of OpenMP workers in one process halve each other's speed."""
        process = ProcessPoolExecutor(1, get_context("spawn"))

        def write(beams: int, batch: Sequence[str]) -> None:
            tokens = [[self.processor.vocabulary[i] for i in self.processor.article_ids(text)] for text in batch]
            process.submit(translate, self.config.backbone, tokens, beams, self.length).result()

        return {"CTranslate2, 4 beams": partial(write, BEAMS), "CTranslate2, greedy": partial(write, 1)}


def convert(backbone: str, folder: str) -> None:
    import ctranslate2

    ctranslate2.converters.TransformersConverter(backbone).convert(folder, quantization="int8", force=True)


@cache
def translator(backbone: str) -> Any:
    import ctranslate2

    with TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # Converting starts torch's workers.
            process.submit(convert, backbone, folder).result()
        return ctranslate2.Translator(folder, compute_type="int8", intra_threads=torch.get_num_threads())


def translate(backbone: str, tokens: list[list[str]], beams: int, length: int) -> None:
    translator(backbone).translate_batch(
        tokens, beam_size=beams, min_decoding_length=length, max_decoding_length=length
    )


def ours(pipe: Any) -> tuple[dict[str, System], dict[str, System]]:
    """What is timed both in batches and alone, and what only alone."""

    def with_keyword(batch: Sequence[str]) -> None:
        pipe.try_each(batch, keywords=max(WORD.findall(batch[0])[:12], key=len))

    return {style: partial(pipe.try_each, style=style) for style in pipe.styles}, {
        "all styles": partial(pipe.try_each, style=pipe.styles),
        "max_chars=40": partial(pipe.try_each, max_chars=40),
        "a keyword": with_keyword,
        "five headlines": partial(pipe.try_each, num_headlines=5),
        "score": lambda batch: pipe.score(" ".join(batch[0].split()[:10]), batch[0]),
    }


def milliseconds(systems: dict[str, System], batches: Sequence[Sequence[str]]) -> dict[str, float]:
    """For one article. The systems take turns, so that a busy moment does not fall on one of them."""
    seconds = dict.fromkeys(systems, 0.0)
    for batch, (name, write) in product(batches, systems.items()):
        start = perf_counter()
        write(batch)
        seconds[name] += perf_counter() - start
    return {name: 1000 * own / sum(map(len, batches)) for name, own in seconds.items()}


def light_articles(table: Path) -> list[str]:
    """A grave story would skip its style's work."""
    return [text for text in read_rows(table, columns=("article",))["article"] if not tragic_word(text)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path, nargs="+", help="each with an article column")
    parser.add_argument("--model", default="s-shg")
    parser.add_argument("--batches", type=int, default=2)
    parser.add_argument("--singles", type=int, default=8, help="articles that are timed one at a time")
    parser.add_argument("--against-stock", action="store_true", help="time only plain and stock generate")
    args = parser.parse_args()
    pipe = load_pipeline(args.model)
    peers, (batched, alone) = Peers(pipe), ours(pipe)
    if args.against_stock:
        batched, alone = {"plain": batched["plain"], (peer := "stock generate"): peers.stock()}, {}
    else:
        batched, peer = batched | peers.ctranslate2(), "CTranslate2, 4 beams"
    for table in args.tables:
        texts = light_articles(table)
        size = LEADS_PER_BATCH if fmean(len(text.split()) for text in texts) < LEAD_WORDS else ARTICLES_PER_BATCH
        batches = [texts[start : start + size] for start in range(0, size * args.batches, size)]
        plain = [own[0]["headline"] for own in pipe.try_each(texts[-size:]) if isinstance(own, list)]
        peers.length = round(fmean(map(len, pipe.processor.token_ids(plain)))) + 2  # <s> and </s>
        milliseconds(batched | alone, [texts[-1:]])  # to warm them
        single = milliseconds(batched | alone, [[text] for text in texts[: args.singles]])
        together = milliseconds(batched, batches)
        print(f"\n| {table.name} | ms alone | Time against plain | ms in batches of {size} | Speed against {peer} |")
        print("|---" * 5 + "|")
        for name, own in single.items():
            rest = f"{together[name]:.0f} | {together[peer] / together[name]:.2f}" if name in together else "|"
            print(f"| {name} | {own:.0f} | {own / single['plain']:.2f} | {rest} |", flush=True)


if __name__ == "__main__":
    main()
