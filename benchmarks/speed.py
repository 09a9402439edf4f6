"""Our default path beside CTranslate2 int8 and stock `generate`, in one run, on the same articles and output lengths.

pip install ".[figures]" && python benchmarks/speed.py runs/data/cnn_nyt.test.jsonl runs/data/whole.test.jsonl

For a processor without VNNI, set ONEDNN_MAX_CPU_ISA=AVX2 and add --against-stock.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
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
        import ctranslate2

        with TemporaryDirectory() as folder:
            ctranslate2.converters.TransformersConverter(self.config.backbone).convert(
                folder, quantization="int8", force=True
            )
            translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=torch.get_num_threads())

        def write(beams: int, batch: Sequence[str]) -> None:
            tokens = [[self.processor.vocabulary[i] for i in self.processor.article_ids(text)] for text in batch]
            translator.translate_batch(
                tokens, beam_size=beams, min_decoding_length=self.length, max_decoding_length=self.length
            )

        return {"CTranslate2, 4 beams": partial(write, BEAMS), "CTranslate2, greedy": partial(write, 1)}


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


def milliseconds(write: System, batches: Sequence[Sequence[str]]) -> float:
    """For one article."""
    start = perf_counter()
    for batch in batches:
        write(batch)
    return 1000 * (perf_counter() - start) / sum(map(len, batches))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path, nargs="+", help="each with an article column")
    parser.add_argument("--model", default="s-shg")
    parser.add_argument("--words", type=int, default=1500, help="of each table that go into the batch")
    parser.add_argument("--singles", type=int, default=4, help="articles that are timed one at a time")
    parser.add_argument("--against-stock", action="store_true", help="time only plain and stock generate")
    args = parser.parse_args()
    pipe = load_pipeline(args.model)
    peers, (batched, alone) = Peers(pipe), ours(pipe)
    if args.against_stock:
        batched, alone = {"plain": batched["plain"], "stock generate": peers.stock()}, {}
    else:
        batched |= peers.ctranslate2()
    for table in args.tables:
        # A grave story would skip its style's work.
        texts = [text for text in read_rows(table, columns=("article",))["article"] if not tragic_word(text)]
        size = max(6, round(args.words / fmean(len(text.split()) for text in texts)))
        warming, batch = texts[:1], sorted(texts[1 : 1 + size], key=len)
        plain = [own[0]["headline"] for own in pipe.try_each(batch[: args.singles]) if isinstance(own, list)]
        peers.length = round(fmean(map(len, pipe.processor.token_ids(plain)))) + 2  # <s> and </s>
        print(f"\n| {table.name}, ms an article | Alone | In a batch of {len(batch)} |\n|---|---|---|")
        for name, write in {**batched, **alone}.items():
            if name in batched:
                write(warming)
            single = milliseconds(write, [[text] for text in texts[1 : 1 + args.singles]])
            print(
                f"| {name} | {single:.0f} | {f'{milliseconds(write, [batch]):.0f}' if name in batched else ''} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
