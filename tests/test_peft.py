"""The models take a user's PEFT adapter, and a saved style is one."""

import copy

import pytest
import torch
from peft import LoraConfig, PeftConfig, PeftModel, get_peft_model
from stories import ROWS
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer

from hf_headlines.loading import load_model

ZOO, OTHER = ROWS[0]["article"], "Penguins get a house"


def headline(model, article=ZOO):
    return model.processor.decode(model.generate(**model.processor(article))[0])


@pytest.mark.parametrize("targets", [["q_proj", "v_proj", "fc2"], "all-linear"])
def test_a_users_lora_trains_switches_off_saves_and_merges(trained, arguments, tmp_path, targets):
    base, rows = copy.deepcopy(trained), [{k: v[0] for k, v in trained.processor(ZOO, OTHER, None).items()}] * 4
    tuned = get_peft_model(trained, LoraConfig(task_type="SEQ_2_SEQ_LM", r=8, lora_alpha=32, target_modules=targets))
    assert all(".default." in name for name, weight in tuned.named_parameters() if weight.requires_grad)
    Seq2SeqTrainer(
        tuned, arguments(max_steps=60), DataCollatorForSeq2Seq(base.processor.tokenizer, tuned), rows
    ).train()
    assert headline(tuned.eval()) == OTHER
    with tuned.disable_adapter():
        assert headline(tuned) == ROWS[0]["headline"]

    tuned.save_pretrained(tmp_path / "adapter")
    assert headline(PeftModel.from_pretrained(base, tmp_path / "adapter")) == OTHER
    with pytest.raises(ValueError, match="merge_and_unload"):
        trained.save_pretrained(tmp_path / "merged")
    tuned.merge_and_unload().save_pretrained(tmp_path / "merged")
    assert headline(load_model(tmp_path / "merged")) == OTHER


@pytest.mark.parametrize("style", ["humor", "clickbait"])  # With and without an adapter on the whole decoder.
@torch.no_grad()
def test_a_saved_style_is_a_peft_adapter_with_the_same_logits(trained, tmp_path, style):
    trained.config.style_strengths[style], batch = 0.8, trained.processor(ZOO, text_target=OTHER)
    trained.save_style(style, tmp_path)
    expected = trained(**batch, style_ids=torch.tensor([trained.config.style_index(style)])).logits
    assert PeftConfig.from_pretrained(tmp_path).task_type == "SEQ_2_SEQ_LM"
    torch.testing.assert_close(
        PeftModel.from_pretrained(trained, tmp_path)(**batch).logits, expected, atol=0.02, rtol=0
    )


def test_a_style_that_peft_loaded_writes_but_makes_no_joke_of_a_death(trained, tmp_path):
    trained.save_style("humor", tmp_path)
    joker = PeftModel.from_pretrained(trained, tmp_path)
    assert headline(joker) == ROWS[1]["headline"]
    with pytest.raises(ValueError, match="story is grave"):
        headline(joker, ZOO + " A keeper died.")
