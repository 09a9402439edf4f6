"""The commands that train and measure. Only they pay for importing `datasets`, scikit-learn and `Trainer`."""

import json
from argparse import Namespace
from pathlib import Path

import datasets

from ..evaluation import report
from ..training.add_style import add_style as teach_style
from ..training.learn_clicks import COLUMNS
from ..training.learn_clicks import learn_clicks as fit_clicks
from ..training.recipes import run_recipe
from .commands import pipeline_for

datasets.disable_progress_bars()
datasets.logging.set_verbosity(datasets.logging.CRITICAL)


def add_style(args: Namespace) -> str:
    taught = teach_style(args.name, args.examples, args.output, args.model, args.articles, args.device, args.serious)
    print(f"Saved {taught.folder}. The style alone is in {taught.style_folder}.")
    return "\n".join([*(f"before: {before}\nafter:  {after}" for before, after in taught.samples), taught.report])


def learn_clicks(args: Namespace) -> str:
    columns = {name: getattr(args, name) for name in COLUMNS}
    learnt = fit_clicks(args.table, args.output, args.model, columns, args.holdout, args.device)
    print(f"Learnt from {learnt.pairs:,} pairs. Rank by it with: --model {learnt.folder} --popularity 1")
    if learnt.accuracy <= max(learnt.longer_wins, learnt.before or 0):
        print("It does no better than a rival below. More tests may help.")
    shares = {"this predictor": learnt.accuracy, "longer wins": learnt.longer_wins, "before learning": learnt.before}
    lines = [f"{name}: {share:.3f}" for name, share in shares.items() if share is not None]
    return "\n".join([f"Pairwise accuracy on {learnt.held_out:,} held-out pairs", *lines])


def train(args: Namespace) -> str:
    data, output = args.data or args.recipe.parent, args.output or Path("runs", args.recipe.stem)
    return str(run_recipe(args.recipe, data, output, args.device))


def evaluate(args: Namespace) -> str:
    if args.save and args.save.exists():
        raise ValueError(f"{args.save} already exists. Name another file for --save.")
    rows = report.read_stories(args.rows, args.limit)
    judge_rows = report.read_judge_rows(args.judge_train or [])
    fluency = report.read_headlines(args.fluency_train) if args.fluency_train else None
    if "written" not in rows[0]:
        report.write_headlines(pipeline_for(args), rows, args.style or ["plain"], blanks=not args.no_blanks)
    elif args.style or args.no_blanks or args.load_style or args.model != "s-shg":
        raise ValueError(f"{args.rows} already holds headlines, so --model, --style and --no-blanks do not apply.")
    if args.save:
        args.save.parent.mkdir(parents=True, exist_ok=True)
        args.save.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    table = report.measure(rows, report.Judges(judge_rows, fluency, args.judge_model, args.fluency_model))
    return json.dumps(table) if args.json else report.as_markdown(table)
