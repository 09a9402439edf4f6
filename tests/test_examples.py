"""The short examples run on tiny models, and the recipes are well formed."""

import json
import runpy
import sys
from pathlib import Path

import pytest
import yaml
from stories import LEADS, PIRATE_LINES, ROWS, articles_with

from hf_headlines.loading import load_model
from hf_headlines.training.recipe_file import read_recipe

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(trained, porlhg, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    trained.save_pretrained("sshg")
    porlhg.save_pretrained("porlhg")
    rows = articles_with(ROWS[0]["article"], "Zoo opens house", 8)
    Path("rows.jsonl").write_text("".join(json.dumps({**row, "headline": ROWS[0]["headline"]}) + "\n" for row in rows))

    def example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return example


def test_quick_start(run):
    assert [line.split()[0] for line in run("quick_start.py", "sshg").splitlines()] == load_model("sshg").config.styles


def test_new_style(run):
    Path("lines.txt").write_text("\n".join(PIRATE_LINES))
    Path("leads.txt").write_text("\n".join(LEADS))
    assert run("new_style.py", "pirate", "lines.txt", "out", "sshg", "leads.txt").strip()
    assert load_model("out").config.styles[-1] == "pirate"


def test_train_on_pairs(run):
    run("train_on_pairs.py", "rows.jsonl", "out", "sshg")
    assert "8 rows" in load_model("out").config.provenance[-1]["data"]


def test_porlhg_on_counts(run):
    run("porlhg_on_counts.py", "rows.jsonl", "out", "porlhg")
    assert load_model("out").topics is not None


def test_push_to_hub(run, hub):
    assert "'romance'" in run("push_to_hub.py", "sshg", "desk/example") and hub.private["desk/example"]


def test_map_dataset(run):
    Path("two.jsonl").write_text("".join(json.dumps({"article": text}) + "\n" for text in ("Hi", ROWS[0]["article"])))
    assert run("map_dataset.py", "two.jsonl", "sshg").splitlines() == ["", ROWS[0]["headline"]]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("recipes/**/*.yaml")), ids=lambda path: path.stem)
def test_a_recipe_is_well_formed(path, monkeypatch):
    monkeypatch.setattr(Path, "is_file", lambda _: True)
    assert len(read_recipe(path, Path())["stages"]) == len(yaml.safe_load(path.read_text())["stages"]) > 0
