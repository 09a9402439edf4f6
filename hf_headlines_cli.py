"""The `hf-headlines` command's arguments.

This module stands outside the package, whose import registers the models and so loads torch. That keeps `--help` and a
mistyped option instant.
"""

import argparse
import gc
import io
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


class _Help(argparse.RawDescriptionHelpFormatter):
    def _get_help_string(self, action: argparse.Action) -> str:
        shown = action.option_strings and action.default not in (None, False, argparse.SUPPRESS)
        return f"{action.help}{' (default: %(default)s)' * bool(shown)}"


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="hf-headlines",
        description="Write news headlines in a chosen style.",
        epilog="example: hf-headlines generate story.txt --style humor",
    )
    parser.add_argument("--version", action="version", version=version("hf-headlines"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")

    def command(name: str, parents: list[_Parser], summary: str, *examples: str) -> argparse.ArgumentParser:
        epilog = "\n  ".join(["examples:", *(f"hf-headlines {name} {example}" for example in examples)])
        return commands.add_parser(
            name, parents=parents, help=summary, description=summary, epilog=epilog, formatter_class=_Help
        )

    device = _Parser(add_help=False)
    device.add_argument("--device", help="such as cpu, cuda or mps (default: a GPU if there is one)")
    model = _Parser(add_help=False, parents=[device])
    model.add_argument("--model", default="s-shg", help="a folder, a Hub id, s-shg, s-shg-fast or porl-hg")
    writing = _Parser(add_help=False, parents=[model])
    writing.add_argument("--load-style", action="append", metavar="STYLE", help="a style's folder or Hub id")
    printing = _Parser(add_help=False, parents=[writing])
    printing.add_argument("--json", action="store_true", help="print the whole result as JSON")

    generate = command(
        "generate",
        [printing],
        "write headlines for an article or a table",
        "story.txt --style humor --max-chars 60",
        "archive.xlsx --column article --output headlines.csv",
    )
    generate.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help=".txt, .html, .docx, .md or .pdf files, folders of them, or one table (default: standard input)",
    )
    generate.add_argument(
        "--style", action="append", help="plain (default), clickbait, humor, romance or your own; repeatable"
    )
    generate.add_argument("-n", "--num-headlines", type=int, default=1, help="headlines per style")
    generate.add_argument("--max-chars", type=int, help="the longest headline allowed (default: no limit)")
    generate.add_argument("--min-chars", type=int, help="the shortest headline allowed")
    generate.add_argument("--case", type=str.lower, choices=("sentence", "title"), help="(default: the style's own)")
    generate.add_argument("--avoid", action="append", metavar="WORD", help="must not appear; may be repeated")
    generate.add_argument("--keyword", dest="keywords", action="append", help="must appear; may be repeated")
    generate.add_argument("--strength", type=float, default=1.0, help="0 is plain, 1 is the trained style")
    generate.add_argument("--popularity", type=float, default=0.0, help="how much predicted clicks count, up to 10")
    generate.add_argument("--template", help='your own wording, such as "Why [noun] matters"')
    generate.add_argument(
        "--sober", type=str.lower, choices=("auto", "true", "false"), default="auto", help="treat the story as tragic"
    )
    generate.add_argument("--column", help="the table's column of articles")
    generate.add_argument("--output", type=Path, help="the table to write: .csv, .tsv, .xlsx, .jsonl or .parquet")
    generate.add_argument("--sheet", help="the Excel sheet, if several have that column")

    score = command("score", [printing], "check your own headline", '"Council backs bike lanes" --article story.txt')
    score.add_argument("headline", help="in any letter case")
    score.add_argument("--article", help="a file, or - for standard input")
    for reading in (generate, score):
        reading.add_argument("--encoding", help="such as cp1250 (default: UTF-8, UTF-16 or Windows-1252)")

    add_style = command(
        "add-style", [model], "teach the model a style from examples", "house examples.txt --output house"
    )
    add_style.add_argument("name", help="what to call the style")
    add_style.add_argument("examples", type=Path, help="a text file of sentences, or a table with article and headline")
    add_style.add_argument("--output", type=Path, required=True, help="a new folder for the checkpoint")
    add_style.add_argument("--articles", type=Path, help="articles to practise on: one a line, or a table's 'article'")

    add_style.add_argument("--serious", action="store_true", help="the style is no joke, so grave stories get it too")

    clicks = command(
        "learn-clicks", [model], "learn which headlines your readers click", "tests.csv --output house --test story_id"
    )
    clicks.add_argument("table", type=Path, help="one row for each headline of each A/B test")
    clicks.add_argument("--output", type=Path, required=True, help="a new folder for the checkpoint")
    clicks.add_argument("--holdout", type=Path, help="a second table to measure on (default: a fifth of the tests)")
    for column in ("test", "headline", "impressions", "clicks"):
        clicks.add_argument(f"--{column}", default=column, metavar="COLUMN", help=f"the column for {column}")

    train = command(
        "train", [device], "run or resume a training recipe", "examples/recipes/s-shg.yaml --data runs/data"
    )
    train.add_argument("recipe", type=Path, help="a YAML file such as examples/recipes/s-shg.yaml")
    train.add_argument("--data", type=Path, help="folder of the files it names (default: the recipe's)")
    train.add_argument("--output", type=Path, help="folder for checkpoints (default: runs/RECIPE)")

    evaluate = command(
        "evaluate",
        [printing],
        "measure a model on articles and headlines",
        "test.jsonl --style plain --style humor --limit 200",
    )
    evaluate.add_argument("rows", type=Path, help="JSON Lines with article and headline, or a file from --save")
    evaluate.add_argument("--style", action="append", help="default plain; may be repeated")
    evaluate.add_argument("--limit", type=int, help="use only the first rows")
    evaluate.add_argument("--no-blanks", action="store_true", help="suppress blanks, so that stage two is not used")
    evaluate.add_argument("--save", type=Path, help="keep the rows and their new headlines in this file")
    evaluate.add_argument("--judge-train", type=Path, action="append", help="headline and style rows, for judges")
    evaluate.add_argument("--judge-model", default="distilbert/distilbert-base-uncased", help="the style judge's start")
    evaluate.add_argument("--fluency-train", type=Path, help="headline rows, for the perplexity model")
    evaluate.add_argument("--fluency-model", default="distilbert/distilgpt2", help="the perplexity model's start")

    push = command(
        "push",
        [],
        "upload a checkpoint, or one of its styles, to the Hub",
        "house your-name/house-headlines --style house",
    )
    push.add_argument("model", help="the checkpoint's folder")
    push.add_argument("repo_id", help="such as your-name/house-headlines")
    push.add_argument("--style", help="upload only this style")
    push.add_argument("--public", action="store_true", help="make the repository public (default: private)")

    serve = command(
        "serve", [writing], "answer POST /generate and POST /score as JSON", "--port 8080 --model s-shg-fast"
    )
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    serve.add_argument("--port", type=int, default=8000, help="the port to listen on")

    demo = command("demo", [writing], "open the editor's page on this machine", "--port 8080")
    demo.add_argument("--port", type=int, help="default: the first free one from 7860")
    demo.add_argument("--no-browser", action="store_true", help="only print the address")
    return parser


def _import_runner() -> Callable[[argparse.Namespace], int]:
    """Imports make a million lasting objects, which the collector would search again and again, and at exit."""
    if is_first := "torch" not in sys.modules:
        gc.disable()
    from hf_headlines.app.running import run

    if is_first:
        gc.freeze()
        gc.enable()
    return run


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(
            encoding="utf-8"
        )  # Redirected on Windows, it would be a code page that lacks most letters.
    args = _parser().parse_args(arguments)
    try:
        return _import_runner()(args)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
