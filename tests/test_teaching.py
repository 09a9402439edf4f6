"""`add-style`, and styles that travel alone."""

import json
import re

import pytest
import torch
from datasets import Dataset
from stories import LEADS, PIRATE_LINES, ROWS
from transformers import pipeline

from hf_headlines import SSHGTrainer, add_style
from hf_headlines.loading import load_model
from hf_headlines.modeling.generation.decoding import ArticleBatch, View
from hf_headlines.modeling.layers.adapters import style_weights
from hf_headlines.processing.form import is_unfinished
from hf_headlines.training.add_style import _report
from hf_headlines.training.style_data import read_examples
from hf_headlines.training.style_traits import (
    house_form,
    marked_words,
    respellings,
    style_words,
    without,
    without_stock_phrases,
)
from hf_headlines_cli import main

ZOO = ROWS[0]["article"]
PAIRS = [{"article": f"{ZOO[:-1]} in week {n}.", "headline": "Ahoy, the zoo opens a house"} for n in range(60)]
OLD_STYLES = ["plain", "clickbait", "humor", "romance"]


@torch.no_grad()
def gain_over_plain(model, headline):
    """How much likelier the newest style finds `headline` than plain does, in nats."""
    reader, (tokens,) = ArticleBatch(model, [ZOO]), model.processor.token_ids([headline])
    styled, plain = (
        reader.log_likelihoods([(View(0), tokens)], style_weights(model.config, index))[0] for index in (4, 0)
    )
    return styled - plain


@pytest.fixture(scope="module", autouse=True)
def fast_learner():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hf_headlines.training.add_style.LEARNING_RATE", 3e-2)
        patch.setattr("hf_headlines.training.add_style.REWARD_STEPS", 3)
        yield


@pytest.fixture(scope="module")
def taught(_trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    return add_style("pirate", Dataset.from_list(PAIRS), folder, model=_trained, articles=LEADS)


def test_the_new_style_is_learnt_and_the_old_ones_are_exactly_as_they_were(trained, taught):
    model, stories = load_model(taught.folder), [ZOO, ROWS[3]["article"]]
    assert model.config.styles == [*OLD_STYLES, "pirate"] and trained.config.styles == OLD_STYLES
    assert gain_over_plain(model, PAIRS[0]["headline"]) > 10
    assert model.write(stories, style=OLD_STYLES, num_headlines=2) == trained.write(
        stories, style=OLD_STYLES, num_headlines=2
    )
    assert "ahoy" not in model.processor.lexicon and taught.samples


def test_a_style_travels_alone_and_loads_no_second_backbone(trained, taught, monkeypatch):
    expected = pipeline("stylistic-headline", model=str(taught.folder))(ZOO, style="pirate")
    pipe = pipeline("stylistic-headline", model=trained)
    monkeypatch.setattr(type(trained.backbone), "from_pretrained", None)
    pipe.load_style(taught.style_folder)
    pipe.load_style(taught.style_folder, name="second")
    assert pipe(ZOO, style="pirate") == expected == [{**pipe(ZOO, style="second")[0], "style": "pirate"}]


def test_a_style_for_other_weights_or_a_newer_format_is_refused(trained, taught, tmp_path):
    load_model(taught.folder).save_style("pirate", tmp_path)
    settings = json.loads((tmp_path / "style.json").read_text())
    for changed, cause in (({**settings, "format_version": 9}, "format version 9"), ({"name": "x"}, "damaged")):
        (tmp_path / "style.json").write_text(json.dumps(changed))
        with pytest.raises(ValueError, match=cause):
            trained.load_style(tmp_path)
    with torch.no_grad():
        next(weight for name, weight in trained.named_parameters() if "lora_B.shared" in name).add_(0.1)
    with pytest.raises(ValueError, match="other base weights"):
        trained.load_style(taught.style_folder)


@pytest.fixture
def run(trained, tmp_path, monkeypatch, capsys):
    trained.save_pretrained(tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lines.txt").write_text("\n\n".join(PIRATE_LINES))
    (tmp_path / "few.txt").write_text("\n".join(PIRATE_LINES[:30] * 3))
    (tmp_path / "leads.txt").write_text("\n".join(LEADS))

    def command(name="pirate", examples="lines.txt", output="out"):
        capsys.readouterr()
        code = main(["add-style", name, examples, "--output", output, "--model", "model", "--articles", "leads.txt"])
        return code, *capsys.readouterr()

    return command


def test_unpaired_lines_resume_after_an_interruption(run, tmp_path, monkeypatch):
    runs, train = [], SSHGTrainer.train

    def dies_once(trainer, **options):
        runs.append(trainer.args.output_dir.rsplit("/", 1)[-1])
        if len(runs) == 2:
            raise KeyboardInterrupt
        return train(trainer, **options)

    monkeypatch.setattr(SSHGTrainer, "train", dies_once)
    assert run()[0] == 130 and not (tmp_path / "out").exists()
    code, out, _ = run()
    assert (
        code == 0 and "before: " in out and "after:  " in out and out.splitlines()[-1].startswith("The style's wording")
    )
    assert gain_over_plain(load_model("out"), PIRATE_LINES[0]) > 5
    assert runs == ["pairs", "rewards", "rewards"] and not (tmp_path / "out.partial").exists()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"examples": "few.txt"}, "at least 50 different examples, and there are 30"),
        ({"name": "Humor"}, "is taken"),
        ({"name": "../x"}, "letters, digits"),
        ({"output": "model"}, "not an empty folder"),
    ],
)
def test_a_mistake_gives_one_line_before_any_training(run, tmp_path, mistake, cause):
    before = set(tmp_path.rglob("*"))
    code, out, err = run(**mistake)
    assert (code, out, err.count("\n")) == (1, "", 1) and cause in err and set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "processor_config.json", "tokenizer.json"])
def test_a_damaged_checkpoint_gives_one_line(run, tmp_path, name):
    path = tmp_path / "model" / name
    path.write_bytes(path.read_bytes()[:100])
    code, _, err = run()
    assert (code, err.count("\n")) == (1, 1) and "model" in err and not (tmp_path / "out").exists()


def test_a_table_of_pairs_as_people_save_it(tmp_path):
    lines = [f"{row['headline']};{row['article']}" for row in PAIRS]
    (tmp_path / "pairs.csv").write_text(
        "\n".join(["House style", " Headline;ARTICLE", "", *lines]), encoding="utf-8-sig"
    )
    assert read_examples(tmp_path / "pairs.csv", ())[0] == PAIRS
    (tmp_path / "pairs.csv").write_text("\n".join(["headline;body", *lines]))
    with pytest.raises(ValueError, match="needs an 'article' column"):
        read_examples(tmp_path / "pairs.csv", ())


def test_a_style_takes_its_own_words_but_no_names():
    words = style_words([*PIRATE_LINES, *["Smith thanks Jones"] * 9])
    assert {"ahoy", "hearties"} <= set(words) and not {"smith", "jones"} & set(words)
    marked = marked_words(PIRATE_LINES, [without({"ahoy", "me", "hearties"}, line) for line in PIRATE_LINES], words)
    assert without(marked, PIRATE_LINES[0]) == "the zoo opens a house"


def test_a_houses_form_is_read_from_its_examples():
    lines = [f"Schools: Board Backs Later Start in Ward {number}" for number in range(50)]
    assert house_form([*lines, "Teachers win a raise"]) == {"prefix": "Schools: ", "case": "title", "max_chars": 34}
    assert house_form([f"Ward {number}: {ZOO} Nobody came at all." for number in range(50)]) == {}
    assert read_examples(lines, {"board", "backs", "later", "start", "in", "ward"})[0][0] == {
        "headline": "Board backs later start in ward 0"
    }


def test_a_habit_of_spelling_extends_to_other_words():
    verbs = ["sail", "keep", "hold", "sink", "read", "walk", "talk", "lift", "pull", "turn", "spend"]
    words = style_words([f"They be {verb}in' along" for verb in verbs[:-1]])
    assert respellings(words, {f"{verb}ing" for verb in verbs})["spendin'"] == "spending"
    assert not is_unfinished("They be sailin' along", words) and is_unfinished("They be sailin' along")


@pytest.fixture
def house(trained):
    """Untrained, so that it rewrites the plain headline as plain would."""
    trained.add_untrained_style("house")
    trained.config.style_settings["house"] = {"restyles": True, "case": "title", "prefix": "Zoos: "}
    return pipeline("stylistic-headline", model=trained)


def test_a_house_style_has_its_form_within_the_callers_limits(house, tmp_path):
    house.model.save_style("house", tmp_path)
    house.load_style(tmp_path, "copy")
    assert re.fullmatch(r"Zoos:( [A-Z]\w+| for| as)+", house(ZOO, style="copy")[0]["headline"])
    assert house(ZOO, style="house", case="sentence")[0]["headline"].split()[2].islower()
    assert len(house(ZOO, style="house", max_chars=30)[0]["headline"]) <= 30
    assert "Zoos:" not in house(ZOO, style="house", avoid="zoos")[0]["headline"]


@pytest.mark.parametrize("serious", [True, False])
def test_only_a_serious_style_is_used_for_a_grave_story(house, serious):
    house.model.config.style_settings["house"]["serious"] = serious
    (result,) = house(ZOO, style="house", sober=True)
    assert (result["sober"], result["fallback"], result["headline"].startswith("Zoos: ")) == (
        True,
        not serious,
        serious,
    )


@pytest.mark.parametrize(("share", "words"), [(0.8, "wording took:"), (0.1, "wording did not take:")])
def test_the_report_says_whether_the_style_took(share, words):
    assert words in _report({"in_style": share, "fell_back": 0.0, "kept": 0.9}, {}, 32)


def test_tags_that_many_lines_share_are_not_learnt():
    lines = [f"Blimey, zoo {number} be open, me hearties" for number in range(3)] + ["Alas, the zoo be shut, says he"]
    assert without_stock_phrases(lines) == ["Zoo 0 be open", "Zoo 1 be open", "Zoo 2 be open", lines[-1]]
