"""Each term of Eq. 6 moves the weights it should, and no others."""

import pytest
import torch
from datasets import Dataset
from stories import ROWS

from hf_headlines.modeling.layers.adapters import owner, style_weights
from hf_headlines.modeling.layers.bart import Line
from hf_headlines.modeling.modeling_forward import Target
from hf_headlines.modeling.modeling_sshg import LOSS_TERMS
from hf_headlines.training.sshg_data import SSHGCollator, prepare_dataset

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
    ("term", "adapter"),
    [
        ("stylistic_pairs", "style2"),
        ("stylistic_denoising", "style3"),
        ("insertion_pairs", "insertion"),
        ("insertion_denoising", "insertion"),
    ],
)
def test_a_term_moves_the_shared_weights_and_its_own_adapter_only(model, term, adapter):
    model(**batch_of(model, [HUMOR_PAIR, ROMANCE_TEXT])).terms[term].backward()
    weights = dict(model.named_parameters())
    moved = {name for name, weight in weights.items() if weight.grad is not None and weight.grad.any()}
    expected = {name for name in weights.keys() - model.frozen.keys() if name.startswith("backbone.")}
    assert moved == {name for name in expected if owner(name) in ("shared", adapter)}
    assert any(".encoder." in name for name in moved)
    assert any(f"offsets.{adapter}" in name for name in moved)
    assert any("encoder_attn.q_proj" in name and adapter in name for name in moved)


@pytest.mark.parametrize("stage", ["stylistic", "insertion"])
def test_pairs_and_denoising_are_scored_on_their_own_rows(model, stage):
    both = model(**batch_of(model, [HUMOR_PAIR, ROMANCE_TEXT]))
    for task, row in (("pairs", HUMOR_PAIR), ("denoising", ROMANCE_TEXT)):
        alone = model(**batch_of(model, [row]))
        torch.testing.assert_close(both.terms[f"{stage}_{task}"], alone.terms[f"{stage}_{task}"], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("weight", [0.5, 0.2])
def test_lambda_weighs_the_two_stages(model, weight):
    model.config.stylistic_weight = weight
    output = model(**batch_of(model, ROWS))
    terms = [output.terms[term] for term in LOSS_TERMS]
    torch.testing.assert_close(output.loss, weight * sum(terms[:2]) + (1 - weight) * sum(terms[2:]))


def test_insertion_is_scored_on_blanks_only(model):
    batch = batch_of(model, [HUMOR_PAIR])
    before = model(**batch).terms["insertion_pairs"]
    blanks = batch["insertion_templates"] >= model.processor.blank_ids[0]
    assert model(**{**batch, "labels": batch["labels"].masked_fill(~blanks, 50)}).terms["insertion_pairs"] == before
    assert model(**{**batch, "labels": batch["labels"].masked_fill(blanks, 50)}).terms["insertion_pairs"] != before


def test_a_batch_without_blanks_has_a_finite_loss(model):
    output = model(**batch_of(model, ROWS, mask_rate=0.0))
    assert output.loss.isfinite() and "insertion_pairs" not in output.terms


def states_of(model, lines, causal, articles=HUMOR_PAIR["article"], **settings):
    shares = style_weights(model.config, 2) if causal else {"shared": 1.0, "insertion": 1.0}
    targets = [Target(Line(row, [2, 0, *tokens], causal), shares, **settings) for row, tokens in lines]
    return model._decode(*model.processor(articles).values(), targets)[1]


@pytest.mark.parametrize(("causal", "sealed", "blind"), [(True, False, 2), (False, False, 0), (False, True, 1)])
def test_only_the_insertion_decoder_sees_later_words_and_a_sealed_prompt_does_not(model, causal, sealed, blind):
    model.config.seals_prompt = sealed
    first, second = states_of(model, [(0, [40, 41, 2]), (0, [40, 42, 2])], causal)
    assert [torch.allclose(*pair, atol=1e-6) for pair in zip(first, second, strict=True)].index(False) == blind


def test_a_target_does_not_depend_on_its_batch(model):
    article, line = HUMOR_PAIR["article"], (0, [40, 41, 42])
    (alone,) = states_of(model, [line], True, limit_id=3)
    together = states_of(model, [(0, [44]), (1, [43]), line], True, [article, article * 2], limit_id=3)
    torch.testing.assert_close(together[-1], alone, atol=1e-5, rtol=1e-5)


def test_a_phrase_is_read_but_not_learnt(model):
    batch = batch_of(model, [{**HUMOR_PAIR, "phrase": "get a house"}], mask_rate=0.0)
    assert model.processor.decode(batch["templates"][batch["labels"] == -100]) == "get a house"
    assert model(**batch).loss != model(**batch_of(model, [HUMOR_PAIR], mask_rate=0.0)).loss
    assert model(**batch).loss != model(**{**batch, "labels": batch["templates"]}).loss
