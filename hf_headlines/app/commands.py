"""The commands that write, check and share headlines."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from ..data.documents import article_files, read_article
from ..data.tables import TABLE_SUFFIXES
from ..loading import load_model
from ..modeling.engine.kernels import brief_use
from ..modeling.generation.options import HeadlineOptions
from ..modeling.generation.reranking import is_doubtful
from ..pipeline import BATCH, load_pipeline
from .table_job import TableJob

_SOBER = {"auto": "auto", "true": True, "false": False}


def pipeline_for(args: Namespace, device: Any = None) -> Any:
    pipe = load_pipeline(args.model, device=args.device or device)
    for style in args.load_style or ():
        pipe.load_style(style)
    return pipe


def _generate_table(args: Namespace, options: dict[str, Any]) -> None:
    if not (args.column and args.output) or len(args.files) != 1 or args.files == ["-"] or args.json:
        raise ValueError("A table needs one file name, --column NAME and --output FILE, and takes no --json.")
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")  # Its usual 1,024 kernels take 260 MB.
    processes = PartialState(cpu=not torch.accelerator.is_available())
    model = " ".join([args.model, *(args.load_style or ())])
    job = TableJob(Path(args.files[0]), args.column, args.output, options, model, args.sheet, args.encoding)
    if summary := job.run(pipeline_for(args, device=processes.device), processes):
        print(summary)


def _notices(results: list[dict[str, Any]]) -> Iterator[str]:
    if replaced := list(dict.fromkeys(result["style"] for result in results if result["fallback"])):
        cause = "The story is treated as sober" if results[0]["sober"] else "Too few candidates were true and fitting"
        yield f"{cause}, so plain headlines stand in for: {', '.join(replaced)}."
    elif results[0]["sober"] and "popularity" in results[0]:
        yield "The story is treated as sober, so popularity did not rank its headlines."
    if results[0]["unsupported"]:
        yield f"The article lacks these keywords, so check the headlines: {', '.join(results[0]['unsupported'])}."
    if any(is_doubtful(result["faithfulness"]) for result in results):
        yield "The judge doubts that the article supports this template."


def _generate_several(args: Namespace, names: list[str], options: dict[str, Any], lines: int) -> tuple[str, int]:
    """A file with no headline keeps its `lines`, empty, so that the rest stay in step with their files."""
    pipe, rows = pipeline_for(args), []
    for start in range(0, len(names), BATCH):
        texts: list[Any] = []
        for name in names[start : start + BATCH]:
            try:
                texts.append(read_article(name, args.encoding))
            except (ValueError, OSError) as error:
                texts.append(error)
        written = iter(pipe.try_each([text for text in texts if isinstance(text, str)], **options))
        for name, text in zip(names[start:], texts, strict=False):
            own = next(written) if isinstance(text, str) else text
            failed = isinstance(own, Exception)
            print(f"{name}:", " ".join([*str(own).split()] if failed else ["done.", *_notices(own)]))
            rows.append({"file": name, "results": [] if failed else own, "error": str(own) if failed else None})
    headlines = [each["headline"] for row in rows for each in row["results"] or [{"headline": ""}] * lines]
    output = json.dumps(rows, ensure_ascii=False) if args.json else "\n".join(headlines)
    return output, int(any(row["error"] for row in rows))


def generate(args: Namespace) -> str | tuple[str, int] | None:
    options = {item.name: getattr(args, item.name) for item in fields(HeadlineOptions) if item.name in args}
    options["sober"] = _SOBER[args.sober]
    checked = HeadlineOptions.from_arguments({}, **options)  # A mistake should not wait for the model to load.
    if args.column or args.output or args.sheet or any(name.lower().endswith(TABLE_SUFFIXES) for name in args.files):
        _generate_table(args, options)
        return None
    given = args.files or ["-"]
    if (names := article_files(given)) != given[:1]:
        return _generate_several(args, names, options, len(checked.styles) * checked.num_headlines)
    if given == ["-"] and sys.stdin.isatty():
        print("Paste the article, then press Ctrl-D.")
    article = read_article(names[0], args.encoding)
    with brief_use():
        results = pipeline_for(args)(article, **options)
    for notice in _notices(results):
        print(notice)
    return json.dumps(results, ensure_ascii=False) if args.json else "\n".join(each["headline"] for each in results)


def score(args: Namespace) -> str:
    article = None if args.article is None else read_article(args.article, args.encoding)
    with brief_use():
        result = pipeline_for(args).score(args.headline, article)
    if args.json:
        return json.dumps(result, ensure_ascii=False)
    unsupported = "not checked without --article" if article is None else ", ".join(result["unsupported"]) or "none"
    popularity = "no predictor for this backbone" if result["popularity"] is None else f"{result['popularity']:.2f}"
    shown = {**result, "unsupported": unsupported, "popularity": popularity}
    shown["faithfulness"] = "not judged" if result["faithfulness"] is None else f"{result['faithfulness']:.2f}"
    shown["doubtful"] = {None: "not checked without --article", True: "yes", False: "no"}[result["doubtful"]]
    return "\n".join(f"{name}: {value}" for name, value in shown.items())


def push(args: Namespace) -> str:
    return load_model(args.model).push_to_hub(args.repo_id, private=not args.public, style=args.style)


def _need(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ValueError(f'This command needs more packages. Install them with: pip install "hf-headlines[{extra}]"')


def serve(args: Namespace) -> None:
    _need("serve", "fastapi_offline", "uvicorn")
    from . import server

    server.serve(server.on_a_passing_thread(lambda: pipeline_for(args)), args.host, args.port)


def demo(args: Namespace) -> None:
    _need("demo", "gradio")
    from . import demo as page

    pipes = page.MODEL_THREAD.submit(
        lambda: (pipeline_for(args), load_pipeline("porl-hg", device=args.device))
    ).result()
    page.serve(page.build_page(*pipes), args.port, open_browser=not args.no_browser)
