"""The S-SHG paper's Table 1: the shipped model beside short runs of three recipes that have only unpaired style text.

python examples/reproduce/compare_recipes.py runs/data runs/ablations
"""

import argparse
import json
from pathlib import Path
from typing import Any

import yaml

from hf_headlines.evaluation import report
from hf_headlines.pipeline import load_pipeline
from hf_headlines.training.recipes import run_recipe

STYLES = ["clickbait", "humor", "romance"]
RECIPES = Path(__file__).parents[1] / "recipes/ablations"


def train(data: Path, output: Path) -> dict[str, dict[str, Path]]:
    """Each system's checkpoint for each style."""
    folders = {path.stem: run_recipe(path, data, output / path.stem) for path in sorted(RECIPES.glob("*.yaml"))}
    systems = {name: dict.fromkeys(STYLES, folder) for name, folder in folders.items()}
    arguments = yaml.safe_load((RECIPES / "headlines-first.yaml").read_text())["arguments"]
    for style in STYLES:
        stages = [{"name": "text", "train": f"ablation_{style}.jsonl"}]
        recipe = output / f"then-{style}.yaml"
        recipe.write_text(
            yaml.safe_dump({"start_from": str(folders["headlines-first"]), "arguments": arguments, "stages": stages})
        )
        systems["headlines-first"][style] = run_recipe(recipe, data, output / recipe.stem)
    return systems


def written(stories: list[dict[str, Any]], checkpoints: dict[str, Any], saved: Path) -> list[dict[str, Any]]:
    """The stories with one headline for each style. Every system writes for the same stories, so none is sober."""
    if not saved.exists():
        rows = [{**story, "written": []} for story in stories]
        for checkpoint in dict.fromkeys(checkpoints.values()):
            own, styles = [dict(story) for story in stories], [s for s in checkpoints if checkpoints[s] == checkpoint]
            report.write_headlines(load_pipeline(str(checkpoint), sober=False), own, styles)
            for row, story in zip(rows, own, strict=True):
                row["written"] += story["written"]
        saved.write_text(json.dumps(rows))
    return json.loads(saved.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the output folder of prepare_data.py")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    systems = train(args.data, args.output)

    stories = report.read_stories(args.data / "stories.test.jsonl")
    report.write_headlines(load_pipeline("s-shg"), stories, ["plain", *STYLES])
    (args.output / "shipped.json").write_text(json.dumps(stories))
    light = [story for story in stories if not story["written"][0]["sober"]]
    rows = {"shipped": light} | {
        name: written(light, own, args.output / f"{name}.json") for name, own in systems.items()
    }

    examples = report.read_judge_rows([args.data / "same_story.jsonl", args.data / "corpus.jsonl"])
    fluency = report.read_headlines(args.data / "fluency.jsonl")
    judges = report.Judges(examples, fluency, "distilbert/distilbert-base-uncased", "distilbert/distilgpt2")
    for name, own in rows.items():
        print(f"\n{name}\n{report.as_markdown(report.measure(own, judges))}")


if __name__ == "__main__":
    main()
