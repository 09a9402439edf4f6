"""The `hf-headlines` command. Results go to standard output, and everything else to standard error."""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NoReturn

import datasets
import transformers
from huggingface_hub.utils import enable_progress_bars

from . import __version__, checkpoint_path
from .files import read_article
from .modeling.request import Request
from .pipeline import TASK

_SOBER = {"auto": "auto", "true": True, "false": False}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def _load_pipeline(model: str) -> Any:
    try:
        config = transformers.AutoConfig.from_pretrained(model, trust_remote_code=False)
    except OSError as error:
        raise ValueError(f"{model} is neither a checkpoint folder nor a Hub model that can be reached.") from error
    return transformers.pipeline(TASK, model=model, config=config, trust_remote_code=False)  # type: ignore[call-overload]


def _generate(args: argparse.Namespace) -> str:
    names = ("style", "num_headlines", "max_chars", "keywords", "strength", "template")
    options = {name: getattr(args, name) for name in names} | {"sober": _SOBER[args.sober]}
    Request.from_options(**options)  # A mistake should not wait for the model to load.
    if args.file == "-" and sys.stdin.isatty():
        print("Paste the article, then press Ctrl-D.", file=sys.stderr)
    article = read_article(args.file)
    results = _load_pipeline(args.model)(article, **options)
    if replaced := list(dict.fromkeys(result["style"] for result in results if result["fallback"])):
        cause = "The story is treated as sober" if results[0]["sober"] else "Too few candidates passed the checks"
        print(f"{cause}, so plain headlines stand in for: {', '.join(replaced)}.", file=sys.stderr)
    return json.dumps(results, ensure_ascii=False) if args.json else "\n".join(each["headline"] for each in results)


def _score(args: argparse.Namespace) -> str:
    article = None if args.article is None else read_article(args.article)
    result = _load_pipeline(args.model).score(args.headline, article)
    if args.json:
        return json.dumps(result, ensure_ascii=False)
    unsupported = "not checked without --article" if article is None else ", ".join(result["unsupported"]) or "none"
    return "\n".join(f"{name}: {value}" for name, value in {**result, "unsupported": unsupported}.items())


def _train(args: argparse.Namespace) -> str:
    from .recipes import run_recipe

    return str(run_recipe(args.recipe, args.data or args.recipe.parent, args.output or Path("runs", args.recipe.stem)))


def _evaluate(args: argparse.Namespace) -> str:
    from .evaluation import report

    if args.save and args.save.exists():
        raise ValueError(f"{args.save} already exists. Name another file for --save.")
    rows = report.read_stories(args.rows, args.limit)
    judges = report.read_judge_rows(args.judge_train or [])
    fluency = report.read_headlines(args.fluency_train) if args.fluency_train else None
    if "written" not in rows[0]:
        report.write_headlines(_load_pipeline(args.model), rows, args.style or ["plain"], blanks=not args.no_blanks)
    elif args.style or args.no_blanks or args.model != checkpoint_path():
        raise ValueError(f"{args.rows} already holds headlines, so --model, --style and --no-blanks do not apply.")
    if args.save:
        args.save.parent.mkdir(parents=True, exist_ok=True)
        args.save.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    table = report.measure(rows, judges, fluency, args.judge_model, args.fluency_model)
    return json.dumps(table) if args.json else report.as_markdown(table)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="hf-headlines", description="Write news headlines in a chosen style.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    common = _Parser(add_help=False)
    common.add_argument("--model", default=checkpoint_path(), help="folder or Hub id (default: the shipped one)")
    common.add_argument("--json", action="store_true", help="print the whole result as JSON")

    generate = commands.add_parser("generate", parents=[common], help="write headlines for an article")
    generate.set_defaults(run=_generate)
    generate.add_argument("file", nargs="?", default="-", help="a text file, or - for standard input")
    generate.add_argument("--style", action="append", help="plain, clickbait, humor or romance; may be repeated")
    generate.add_argument("-n", "--num-headlines", type=int, help="headlines per style")
    generate.add_argument("--max-chars", type=int, help="the longest headline allowed")
    generate.add_argument("--keyword", dest="keywords", action="append", help="must appear; may be repeated")
    generate.add_argument("--strength", type=float, help="0 is plain, 1 is the trained style")
    generate.add_argument("--template", help='your own wording, such as "Why [noun] matters"')
    generate.add_argument("--sober", type=str.lower, choices=_SOBER, default="auto", help="treat the story as tragic")

    score = commands.add_parser("score", parents=[common], help="check your own headline")
    score.set_defaults(run=_score)
    score.add_argument("headline")
    score.add_argument("--article", help="a text file, or - for standard input")

    train = commands.add_parser("train", help="run or resume a training recipe")
    train.set_defaults(run=_train)
    train.add_argument("recipe", type=Path, help="a YAML file such as examples/s-shg.yaml")
    train.add_argument("--data", type=Path, help="folder of the files it names (default: the recipe's)")
    train.add_argument("--output", type=Path, help="folder for checkpoints (default: runs/RECIPE)")

    evaluate = commands.add_parser("evaluate", parents=[common], help="measure a model on articles and headlines")
    evaluate.set_defaults(run=_evaluate)
    evaluate.add_argument("rows", type=Path, help="JSON Lines with article and headline, or a file from --save")
    evaluate.add_argument("--style", action="append", help="default plain; may be repeated")
    evaluate.add_argument("--limit", type=int, help="use only the first rows")
    evaluate.add_argument("--no-blanks", action="store_true", help="suppress blanks, so that stage two is not used")
    evaluate.add_argument("--save", type=Path, help="keep the rows and their new headlines in this file")
    evaluate.add_argument("--judge-train", type=Path, action="append", help="headline and style rows, for judges")
    evaluate.add_argument("--judge-model", default="distilbert/distilbert-base-uncased")
    evaluate.add_argument("--fluency-train", type=Path, help="headline rows, for the perplexity model")
    evaluate.add_argument("--fluency-model", default="distilbert/distilgpt2")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(arguments)
    datasets.disable_progress_bars()
    datasets.logging.set_verbosity(datasets.logging.CRITICAL)
    transformers.logging.disable_progress_bar()
    enable_progress_bars()  # The line above also hid the backbone's download.
    try:
        with redirect_stdout(sys.stderr):  # Trainer prints its logs.
            result = args.run(args)
    except (ValueError, OSError) as error:
        print("hf-headlines:", " ".join(str(error).split()), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    print(result)
    return 0
