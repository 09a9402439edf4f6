import json

import pytest
import torch
import yaml
from datasets import Dataset
from stories import ROWS

from hf_headlines import SSHGForConditionalGeneration, SSHGTrainer
from hf_headlines.modeling.generation.decoding import ArticleBatch, View
from hf_headlines.modeling.generation.phrasebook import Phrasebook
from hf_headlines.modeling.layers.adapters import owner, style_weights
from hf_headlines.modeling.modeling_sshg import LOSS_TERMS
from hf_headlines_cli import main

DATASET = Dataset.from_list(ROWS)


def changed_by(trainer):
    before = {name: weight.clone() for name, weight in trainer.model.named_parameters()}
    trainer.train()
    return {name for name, weight in trainer.model.named_parameters() if not torch.equal(weight, before[name])}


def test_every_term_is_logged(new_model, arguments):
    trainer = SSHGTrainer(new_model(), arguments(max_steps=4, logging_steps=4), DATASET, DATASET)
    trainer.train()
    assert set(LOSS_TERMS) <= set(trainer.state.log_history[0])
    assert "eval_stylistic_pairs" in trainer.evaluate()


def test_a_resumed_run_matches_an_unbroken_one(new_model, arguments):
    settings = {"max_steps": 7, "per_device_train_batch_size": 3, "save_strategy": "steps", "save_steps": 4}
    unbroken = SSHGTrainer(new_model(), arguments(**settings), DATASET)
    unbroken.train()
    resumed = SSHGTrainer(new_model(), arguments(**settings), DATASET)
    resumed.train(resume_from_checkpoint=f"{unbroken.args.output_dir}/checkpoint-4")
    torch.testing.assert_close(resumed.model.delta_state_dict(), unbroken.model.delta_state_dict())


def test_masks_are_drawn_afresh_each_epoch(new_model, arguments):
    model, seen = new_model(), set()
    model.register_forward_pre_hook(
        lambda _, __, inputs: seen.add(str(inputs["insertion_templates"].tolist())), with_kwargs=True
    )
    SSHGTrainer(model, arguments(num_train_epochs=8), Dataset.from_list(ROWS[2:3])).train()
    assert len(seen) > 2


def test_training_one_style_leaves_the_rest_alone(new_model, arguments):
    model = new_model()
    model.train_only(["humor"])
    assert {owner(name) for name in changed_by(SSHGTrainer(model, arguments(max_steps=2), DATASET))} == {"style2"}


def test_a_limit_reaches_the_decoder_and_changes_nothing_else(trained, arguments):
    stories, limit = [ROWS[3]["article"]], len(ROWS[3]["headline"])
    before = trained.write(stories)
    trained.train_only(["length", "plain"])
    rows = [{**ROWS[3], "max_chars": 0}, {**ROWS[3], "headline": "Bank cuts rates", "max_chars": limit}] * 4
    SSHGTrainer(trained, arguments(max_steps=100), Dataset.from_list(rows)).train()
    assert trained.eval().write(stories)[0][0]["headline"] == before[0][0]["headline"] == ROWS[3]["headline"]
    assert trained.write(stories, max_chars=limit - 1)[0][0]["headline"] == "Bank cuts rates"
    line = [(View(0), trained.processor.token_ids([" Bank cuts rates"])[0])]
    reader, plain = ArticleBatch(trained, [ROWS[3]["article"]]), style_weights(trained.config, 0)
    assert reader.log_likelihoods(line, plain, 1)[0] > reader.log_likelihoods(line, plain)[0] + 1


def test_humor_is_written_around_the_phrase_that_was_found(trained, arguments, monkeypatch):
    jokes = {"a nap": "Bank cuts rates and takes a nap", "in love": "Bank falls in love with rates"}
    rows = [{**ROWS[4], "headline": headline, "phrase": phrase} for phrase, headline in jokes.items()]
    SSHGTrainer(trained, arguments(max_steps=80), Dataset.from_list(rows)).train()
    trained.eval().config.phrase_styles = ["humor"]
    for phrase, headline in jokes.items():
        monkeypatch.setattr(Phrasebook, "find", lambda *_, found=phrase: [found])
        assert trained.write([ROWS[4]["article"]], style="humor")[0][0]["headline"] == headline


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"title": "x", "article": "y"}], "'headline' column"),
        ([{"headline": " ", "article": "y"}], "Row 0 has no headline"),
        ([{"headline": "x", "style": "noir"}], "Unknown style 'noir'"),
    ],
)
def test_bad_rows_are_refused(new_model, arguments, rows, cause):
    with pytest.raises(ValueError, match=cause):
        SSHGTrainer(new_model(), arguments(), Dataset.from_list(rows))


@pytest.fixture
def recipe(backbone, tmp_path):
    files = {
        "rows": ROWS,
        "pairs": ROWS[:6],
    }
    for name, rows in files.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    stages = [
        {"name": "all", "train": "rows.jsonl", "dev": "rows.jsonl"},
        {"name": "humor", "train": "pairs.jsonl", "train_only": ["humor"]},
    ]

    heads = {"salience": "pairs.jsonl"}

    def run(**changes):
        settings = {"model": {"backbone": backbone}, "arguments": {"max_steps": 2}, "stages": stages}
        (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({**settings, **heads, **changes}))
        return main(["train", str(tmp_path / "recipe.yaml"), "--output", str(tmp_path / "out")])

    return run


def test_a_recipe_trains_once_and_never_reuses_other_work(recipe, tmp_path, capsys):
    assert recipe() == 0
    assert capsys.readouterr().out == f"{tmp_path / 'out/final'}\n"
    model = SSHGForConditionalGeneration.from_pretrained(tmp_path / "out/final")
    assert model.config.has_salience

    weights = tmp_path / "out/all/model.safetensors"
    written = weights.stat().st_mtime_ns
    assert recipe() == 0
    assert recipe(arguments={"max_steps": 3}) == 1
    assert "other settings or data" in capsys.readouterr().err
    assert weights.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"stage": []}, "unknown key 'stage'"),
        ({"arguments": {"epochs": 1}}, "'epochs'"),
        ({"salience": "absent.jsonl"}, "absent.jsonl"),
        ({"stages": [{"name": "final", "train": "rows.jsonl"}]}, "name of its own"),
    ],
)
def test_a_faulty_recipe_is_refused_before_training(recipe, tmp_path, capsys, changes, cause):
    assert recipe(**changes) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()
