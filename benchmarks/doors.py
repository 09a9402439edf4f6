"""The same articles through each interface, warm, in one run. `serve.py` times the server, and `start.py` a cold start.

pip install ".[demo]" && python benchmarks/doors.py runs/data/cnn_nyt.test.jsonl runs/data/whole.test.jsonl
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path, nargs="+", help="each with an article column")
    parser.add_argument("--articles", type=int, default=16, help="in the batch, of which a quarter also go alone")
    args = parser.parse_args()
    pipes = [on_model_thread(load_pipeline, name) for name in ("s-shg", "porl-hg")]
    page, systems = demo.build_page(*pipes), doors(*pipes)
    address = page.launch(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True, **demo.launch_options())[1]
    client = Client(address, verbose=False, analytics_enabled=False)
    browser = {"page": lambda batch: client.predict(batch[0], "", "", api_name="/write")}
    for table in args.tables:
        warming, *batch = light_articles(table)[: args.articles + 1]
        milliseconds(browser, [[warming]])
        singles = [[text] for text in batch[: args.articles // 4]]
        alone = on_model_thread(milliseconds, systems, singles) | milliseconds(browser, singles)
        together = on_model_thread(milliseconds, systems, [batch])
        print(f"\n| {table.name} | ms alone | ms in a batch of {len(batch)} |\n|---|---|---|")
        for name, own in alone.items():
            print(f"| {name} | {own:.0f} | {f'{together[name]:.0f}' if name in together else ''} |", flush=True)
    page.close()


if __name__ == "__main__":
    main()
