"""The merged decoders that write must compute what the decoders that train do."""

import copy

import pytest
import torch
from datasets import Dataset
from stories import ROWS, STORY
from transformers import BartModel

from hf_headlines import SSHGTrainer
from hf_headlines.modeling.dense import Dense
from hf_headlines.modeling.reading import Reader
from hf_headlines.modeling.voiced import Target

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]


@pytest.mark.parametrize(("voices", "causal"), [({"style2": 0.6, "style0": 0.4}, True), ({"insertion": 1.0}, False)])
@torch.no_grad()
def test_merged_weights_give_the_states_of_training(trained, voices, causal):
    trained.int8, processor = False, trained.processor
    lines = [[40, processor.blank_ids[0], 42, 43, 2], [44, 2]]
    targets = [Target(0, line, voices, causal) for line in lines]
    expected = trained.decode(trained.encode(**processor([ZOO, STORY])), targets)
    inputs = [trained.with_prompt(line, causal) for line in lines]
    encoded = trained.runtime.encode([processor.article_ids(ZOO)])
    states = trained.runtime.decoder(voices).read(encoded, [inputs], [causal] * 2).split([*map(len, inputs)])
    for own, wanted in zip(states, expected, strict=True):
        torch.testing.assert_close(own[1 : len(wanted) + 1], wanted, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_untrained_voices_give_the_states_of_stock_bart(new_model, backbone):
    model, line = new_model(), [40, 41, 42, 2]
    inputs, stock = model.processor(ZOO), BartModel.from_pretrained(backbone)
    expected = stock(**inputs, decoder_input_ids=torch.tensor([model.with_prompt(line, True)])).last_hidden_state[0, 1:]
    (states,) = model.decode(model.encode(**inputs), [Target(0, line, model.style_mix(2))])
    torch.testing.assert_close(states, expected, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_a_frozen_encoder_gives_the_same_states_and_is_merged_once(trained):
    trained.int8, inputs = False, trained.processor([ZOO, STORY])
    targets = [Target(row, [40 + row, 41, 2], trained.style_mix(2)) for row in (0, 1)]
    expected = trained.decode(trained.encode(**inputs), targets)
    trained.train_only(["decoder", "humor"])
    torch.testing.assert_close(trained.decode(trained.encode(**inputs), targets), expected, atol=1e-4, rtol=1e-4)
    encoder = trained.runtime.encoder
    trained.runtime.expect_update()
    assert trained.runtime.encoder is encoder


@torch.no_grad()
def test_step_by_step_search_scores_as_one_pass_does(trained):
    trained.int8, processor = False, trained.processor
    options = {"suppress_tokens": processor.blank_ids, "length_penalty": 0.0}
    for article, (written,) in zip([ZOO, BANK], trained.write(**processor([ZOO, BANK]), **options), strict=True):
        line = (0, processor.pieces([" " + written.headline])[0])
        (log_prob,) = Reader(trained, [article]).log_likelihoods([line], trained.style_mix(0))
        assert written.score == pytest.approx(log_prob / 12, abs=1e-4)


@pytest.mark.parametrize("narrow", [lambda model: model.halve_backbone(), lambda model: model.to(torch.bfloat16)])
def test_both_models_write_in_half_precision(trained, porlhg, narrow):
    for model in (trained, porlhg):
        narrow(model)
        assert model.write(**model.processor(ZOO))[0][0].headline.startswith("Zoo opens")


def test_eight_bits_are_close_and_no_row_depends_on_another():
    torch.manual_seed(0)
    weight, bias, states = torch.randn(96, 64), torch.randn(96), torch.randn(5, 64)
    states[0] *= 1000
    layer, exact = Dense(weight, bias, int8=True), states @ weight.T + bias
    assert ((layer(states) - exact).norm(dim=1) < 0.02 * exact.norm(dim=1)).all()
    torch.testing.assert_close(layer(states)[1:], layer(states[1:]))


def test_writing_follows_the_weights_as_they_change(trained, arguments):
    inputs = trained.processor(ZOO)
    before = trained.write(**inputs, style="humor")
    assert copy.deepcopy(trained).write(**inputs, style="humor") == before
    trained.train_only(["humor"])
    SSHGTrainer(trained, arguments(max_steps=30), Dataset.from_list([{**ROWS[2], "style": "humor"}])).train()
    assert trained.eval().write(**inputs, style="humor")[0][0].headline == ROWS[2]["headline"]
