"""Concurrent clients against the server: requests lost, answers unlike the pipeline's, and throughput beside it.

pip install ".[serve]" httpx && python benchmarks/serve.py runs/data/cnn_nyt.test.jsonl
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from math import isclose
from pathlib import Path
from statistics import median
from threading import Thread
from time import perf_counter
from typing import Any

import httpx

from hf_headlines.app.server import build_server, listen, on_a_passing_thread
from hf_headlines.data.rows import read_rows
from hf_headlines.pipeline import load_pipeline

Answer = tuple[int, httpx.Response | None, float]  # the article's number, the response if one came, and its seconds


def load(pipe: Any, articles: list[str], clients: int, seconds: float) -> tuple[list[Answer], float]:
    """Each client sends its next article as soon as it has an answer."""
    turns = count()

    def client(_: int) -> list[Answer]:
        answers = []
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as http:
            while (sent := perf_counter()) < start + seconds:
                number = next(turns) % len(articles)
                try:
                    response = http.post("/generate", json={"article": articles[number]})
                except httpx.HTTPError:
                    response = None
                answers.append((number, response, perf_counter() - sent))
        return answers

    with listen("127.0.0.1", 0) as listener, ThreadPoolExecutor(clients) as pool:
        server, port = build_server(pipe, listener), listener.getsockname()[1]
        (thread := Thread(target=server.run, args=([listener],))).start()
        try:
            start = perf_counter()
            return [each for own in pool.map(client, range(clients)) for each in own], perf_counter() - start
        finally:
            server.should_exit = True
            thread.join()


def is_same(response: httpx.Response, wanted: Any) -> bool:
    """Numbers may differ in the third decimal: in a batch, sums run in another order and round otherwise to 8 bits."""
    if isinstance(wanted, ValueError) or response.status_code != 200:
        return isinstance(wanted, ValueError) and response.status_code == 422
    results = response.json()
    return [*map(set, results)] == [*map(set, wanted)] and all(
        isclose(result[key], value, abs_tol=1e-2) if isinstance(value, float) else result[key] == value
        for result, own in zip(results, wanted, strict=True)
        for key, value in own.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="with an `article` column")
    parser.add_argument("--model", default="s-shg")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--articles", type=int, default=1000, help="the most to read; clients go round them")
    args = parser.parse_args()
    articles = [row["article"] for row in islice(read_rows(args.table), args.articles)]
    pipe = on_a_passing_thread(lambda: load_pipeline(args.model))
    on_a_passing_thread(lambda: pipe.try_each(articles[:2]))  # loads the judge

    answers, elapsed = load(pipe, articles, args.clients, args.seconds)
    answered = {number for number, _, _ in answers}
    start = perf_counter()
    wanted = {number: pipe.try_each([articles[number]])[0] for number in answered}
    alone = len(wanted) / (perf_counter() - start)
    start, texts = perf_counter(), [articles[number] for number in sorted(answered)]
    for first in range(0, len(texts), args.clients):
        pipe.try_each(texts[first : first + args.clients])
    batched = len(texts) / (perf_counter() - start)

    kept = [(number, each) for number, each, _ in answers if each is not None and each.status_code in (200, 422)]
    lost, unlike = len(answers) - len(kept), sum(not is_same(each, wanted[number]) for number, each in kept)
    for number, each in kept:
        if not is_same(each, wanted[number]):
            print(f"Served {each.text}, but the pipeline gives {wanted[number]}")
    rate, waits = len(kept) / elapsed, [wait for _, _, wait in answers]
    print(
        f"{args.clients} clients, {elapsed:.0f} s: {len(answers)} requests, {lost} lost, {unlike} unlike the pipeline"
    )
    print(f"Wait: median {median(waits):.2f} s, longest {max(waits):.2f} s")
    print(f"Throughput: {rate:.2f} articles a second")
    print(f"  {rate / alone:.2f} times the pipeline's, one article at a time")
    print(f"  {rate / batched:.2f} times the pipeline's, in batches of {args.clients}")
    raise SystemExit(bool(lost or unlike))


if __name__ == "__main__":
    main()
