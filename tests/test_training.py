import json

import pytest
import torch
import yaml
from datasets import Dataset
from stories import ROWS, SCIENCE, TRAGEDY

from hf_headlines import SSHGForConditionalGeneration, SSHGTrainer
from hf_headlines.modeling.modeling_sshg import LOSS_TERMS
from hf_headlines.modeling.reading import Reader
from hf_headlines.modeling.voices import owner
from hf_headlines.support_training import SupportTrainer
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
    torch.testing.assert_close(resumed.model.delta(), unbroken.model.delta())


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


def test_the_support_scorer_learns_and_moves_only_its_own_weights(new_model, arguments):
    model = new_model(support_rank=4)
    texts = ["Bank cuts rates", "Rates cuts bank"]
    rows = [{"article": ROWS[3]["article"], "headline": text, "supported": text == texts[0]} for text in texts]
    rows = [{**row, "corrected": "" if row["supported"] else texts[0]} for row in rows]
    changed = changed_by(SupportTrainer(model, arguments(max_steps=40), Dataset.from_list(rows)))
    assert changed and all("support" in name for name in changed)
    reader = Reader(model, [model.processor.article_ids(ROWS[3]["article"])])
    with torch.no_grad():
        true, false = reader.supports([(0, ids) for ids in model.processor.pieces([" " + text for text in texts])])
    assert true > 0.5 > false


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
        "support": [{**row, "supported": row["style"] == "plain"} for row in ROWS[:6]],
        "sober": [{"article": text, "sober": text == TRAGEDY} for text in (TRAGEDY, SCIENCE) * 5],
    }
    for name, rows in files.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    stages = [
        {"name": "all", "train": "rows.jsonl", "dev": "rows.jsonl"},
        {"name": "support", "train": "support.jsonl", "support_rank": 2},
    ]

    heads = {"sober": "sober.jsonl", "salience": "support.jsonl"}

    def run(**changes):
        settings = {"model": {"backbone": backbone}, "arguments": {"max_steps": 2}, "stages": stages}
        (tmp_path / "recipe.yaml").write_text(yaml.safe_dump({**settings, **heads, **changes}))
        return main(["train", str(tmp_path / "recipe.yaml"), "--output", str(tmp_path / "out")])

    return run


def test_a_recipe_trains_once_and_never_reuses_other_work(recipe, tmp_path, capsys):
    assert recipe() == 0
    assert capsys.readouterr().out == f"{tmp_path / 'out/final'}\n"
    model = SSHGForConditionalGeneration.from_pretrained(tmp_path / "out/final")
    assert model.config.support_rank == 2 and model.sober_head.weight.any() and model.config.has_salience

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
        ({"sober": "absent.jsonl"}, "absent.jsonl"),
        ({"stages": [{"name": "final", "train": "rows.jsonl"}]}, "name of its own"),
    ],
)
def test_a_faulty_recipe_is_refused_before_training(recipe, tmp_path, capsys, changes, cause):
    assert recipe(**changes) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()
