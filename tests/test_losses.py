"""Each term of Eq. 6 moves the weights it should, and no others."""

import pytest
import torch
from datasets import Dataset
from stories import ROWS

from hf_headlines.collator import SSHGCollator
from hf_headlines.modeling.modeling_sshg import LOSS_TERMS
from hf_headlines.modeling.voiced import Target
from hf_headlines.modeling.voices import owner
from hf_headlines.trainer import prepare_dataset

HUMOR_PAIR, ROMANCE_TEXT = ROWS[1], ROWS[7]


def batch_of(model, rows, mask_rate=1.0):
    model.processor.mask_rate = model.processor.insertion_mask_rate = mask_rate
    return SSHGCollator(model.processor)(prepare_dataset(Dataset.from_list(rows), model).to_list())


@pytest.fixture
def model(new_model):
    """LoRA starts with one factor at zero, which would hide the other's gradient."""
    model = new_model()
    model.train_only(["shared", "insertion", *model.config.styles])
    for weight in model.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.1)
    return model


@pytest.mark.parametrize(
    ("term", "voice"),
    [
        ("stylistic_pairs", "style2"),
        ("stylistic_denoising", "style3"),
        ("insertion_pairs", "insertion"),
        ("insertion_denoising", "insertion"),
    ],
)
def test_a_term_moves_the_shared_weights_and_its_own_voice_only(model, term, voice):
    model(**batch_of(model, [HUMOR_PAIR, ROMANCE_TEXT]))[term].backward()
    weights = dict(model.named_parameters())
    moved = {name for name, weight in weights.items() if weight.grad is not None and weight.grad.any()}
    expected = {name for name in weights.keys() - model.pristine if name.startswith("backbone.")}
    assert moved == {name for name in expected if owner(name) in ("shared", voice)}
    assert any(".encoder." in name for name in moved)
    assert any(f"offsets.{voice}" in name for name in moved)
    assert any("encoder_attn.q_proj" in name and voice in name for name in moved)


@pytest.mark.parametrize("stage", ["stylistic", "insertion"])
def test_pairs_and_denoising_are_scored_on_their_own_rows(model, stage):
    both = model(**batch_of(model, [HUMOR_PAIR, ROMANCE_TEXT]))
    for task, row in (("pairs", HUMOR_PAIR), ("denoising", ROMANCE_TEXT)):
        alone = model(**batch_of(model, [row]))
        torch.testing.assert_close(both[f"{stage}_{task}"], alone[f"{stage}_{task}"], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("weight", [0.5, 0.2])
def test_lambda_weighs_the_two_stages(model, weight):
    model.config.stylistic_weight = weight
    output = model(**batch_of(model, ROWS))
    terms = [output[term] for term in LOSS_TERMS]
    torch.testing.assert_close(output.loss, weight * sum(terms[:2]) + (1 - weight) * sum(terms[2:]))


def test_insertion_is_scored_on_blanks_only(model):
    batch = batch_of(model, [HUMOR_PAIR])
    before = model(**batch).insertion_pairs
    blanks = model.is_blank(batch["insertion_templates"])
    assert model(**{**batch, "labels": batch["labels"].masked_fill(~blanks, 50)}).insertion_pairs == before
    assert model(**{**batch, "labels": batch["labels"].masked_fill(blanks, 50)}).insertion_pairs != before


def test_a_batch_without_blanks_has_a_finite_loss(model):
    output = model(**batch_of(model, ROWS, mask_rate=0.0))
    assert output.loss.isfinite() and output.insertion_pairs is None


def test_only_the_insertion_decoder_sees_later_words(model):
    encoded, blank = model.encode(**model.processor(HUMOR_PAIR["article"])), model.processor.blank_ids[0]
    lines = [blank, 40, 41, 2], [blank, 40, 42, 2]
    first, second = model.decode(encoded, [Target(0, line, {"insertion": 1.0}, causal=False) for line in lines])
    assert not torch.allclose(first[0], second[0])
    first, second = model.decode(encoded, [Target(0, line, model.style_mix(2)) for line in lines])
    torch.testing.assert_close(first[:3], second[:3])


def test_a_sealed_prompt_alone_is_blind_to_the_template(model):
    model.config.seals_prompt = True
    encoded, lines = model.encode(**model.processor(HUMOR_PAIR["article"])), ([40, 41, 2], [40, 42, 2])
    first, second = model.decode(encoded, [Target(0, line, {"insertion": 1.0}, causal=False) for line in lines])
    torch.testing.assert_close(first[0], second[0])
    assert not torch.allclose(first[1], second[1])


def test_a_target_does_not_depend_on_its_batch(model):
    article, target = HUMOR_PAIR["article"], Target(0, [40, 41, 42, 2], model.style_mix(2), limit_id=3)
    others = [Target(1, [43, 2], model.style_mix(0)), Target(0, [44, 2], {"insertion": 1.0}, causal=False)]
    (alone,) = model.decode(model.encode(**model.processor(article)), [target])
    together = model.decode(model.encode(**model.processor([article, article * 2])), [*others, target])
    torch.testing.assert_close(together[-1], alone, atol=1e-5, rtol=1e-5)


def test_a_phrase_is_read_but_not_learnt(model):
    batch = batch_of(model, [{**HUMOR_PAIR, "phrase": "get a house"}], mask_rate=0.0)
    (length,) = batch["cue_lengths"].tolist()
    assert model.processor.decode(batch["labels"][0, :length]) == "get a house"
    assert model(**batch).loss != model(**batch_of(model, [HUMOR_PAIR], mask_rate=0.0)).loss
    assert model(**batch).loss != model(**{**batch, "cue_lengths": torch.tensor([0])}).loss
