"""The same articles through each interface, warm, in one run. `serve.py` times the server, and `start.py` a cold start.

pip install ".[demo]" && python benchmarks/doors.py runs/data/cnn_nyt.test.jsonl runs/data/whole.test.jsonl
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from accelerate import PartialState
from gradio_client import Client
from speed import System, light_articles, milliseconds

from hf_headlines.app import demo
from hf_headlines.app.table_job import TableJob
from hf_headlines.pipeline import load_pipeline


def doors(pipe: Any, popular: Any) -> dict[str, System]:
    def generate(batch: Sequence[str]) -> None:
        pipe.model.generate(**pipe.processor(batch))

    def table(batch: Sequence[str]) -> None:
        with TemporaryDirectory() as folder:
            source = Path(folder, "in.jsonl")
            source.write_text("".join(json.dumps({"article": text}) + "\n" for text in batch))
            TableJob(source, "article", Path(folder, "out.csv"), {}, "s-shg", None, None).run(pipe, PartialState())

    return {"pipeline": pipe, "generate": generate, "table": table, "PORL-HG": popular.try_each}


def on_model_thread(work: Any, *arguments: Any) -> Any:
    return demo.MODEL_THREAD.submit(work, *arguments).result()


def page_milliseconds(client: Client, articles: Sequence[str]) -> dict[str, float]:
    arrivals = []
    for article in articles:
        start = perf_counter()
        arrivals.append([1000 * (perf_counter() - start) for _ in client.submit(article, "", "", api_name="/write")])
    return {"page, first": fmean(own[0] for own in arrivals), "page, all": fmean(own[-1] for own in arrivals)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path, nargs="+", help="each with an article column")
    parser.add_argument("--articles", type=int, default=16, help="in the batch, of which a quarter also go alone")
    args = parser.parse_args()
    pipes = [on_model_thread(load_pipeline, name) for name in ("s-shg", "porl-hg")]
    page, systems = demo.build_page(*pipes), doors(*pipes)
    address = page.launch(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True, **demo.launch_options())[1]
    client = Client(address, verbose=False, analytics_enabled=False)
    for table in args.tables:
        warming, *batch = light_articles(table)[: args.articles + 1]
        page_milliseconds(client, [warming])
        singles = batch[: args.articles // 4]
        alone = on_model_thread(milliseconds, systems, [[text] for text in singles]) | page_milliseconds(
            client, singles
        )
        together = on_model_thread(milliseconds, systems, [batch])
        print(f"\n| {table.name} | ms alone | ms in a batch of {len(batch)} |\n|---|---|---|")
        for name, own in alone.items():
            print(f"| {name} | {own:.0f} | {f'{together[name]:.0f}' if name in together else ''} |", flush=True)
    page.close()


if __name__ == "__main__":
    main()
