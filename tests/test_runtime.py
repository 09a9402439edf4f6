"""The merged decoders that write must compute what the decoders that train do."""

import copy

import pytest
import torch
from datasets import Dataset
from stories import ROWS, STORY

from hf_headlines import SSHGTrainer
from hf_headlines.modeling.dense import Dense
from hf_headlines.modeling.reading import Reader
from hf_headlines.processing.alignment import Aligner, Step

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]


@pytest.mark.parametrize(("voices", "causal"), [({"style2": 0.6, "style0": 0.4}, True), ({"insertion": 1.0}, False)])
@torch.no_grad()
def test_merged_weights_give_the_states_of_training(trained, voices, causal):
    trained.int8, processor = False, trained.processor
    tokens = processor.pad_targets([[40, processor.blank_ids[0], 42, 43], [44]])
    inputs = trained.with_prompt(tokens, causal)
    expected = trained.decode(trained.encode(**processor([ZOO, STORY])).select([0, 0]), inputs, voices, causal)
    (states,) = trained.runtime.decoder(voices).read(
        trained.runtime.encode([processor.article_ids(ZOO)]), [inputs], causal
    )
    real = inputs != processor.tokenizer.pad_token_id
    torch.testing.assert_close(states[real], expected[real], atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_a_frozen_encoder_trains_on_the_same_memory(trained):
    trained.int8, inputs = False, trained.processor([ZOO, STORY])
    tokens = torch.tensor([[40, 41, 2], [42, 43, 2]])
    expected = trained.stylistic_states(trained.encode(**inputs), tokens, 2)
    trained.train_only(["humor"])
    torch.testing.assert_close(
        trained.stylistic_states(trained.encode(**inputs), tokens, 2), expected, atol=1e-4, rtol=1e-4
    )


@torch.no_grad()
def test_step_by_step_search_scores_as_one_pass_does(trained):
    trained.int8, processor = False, trained.processor
    options = {"suppress_tokens": processor.blank_ids, "length_penalty": 0.0}
    for article, (written,) in zip([ZOO, BANK], trained.write(**processor([ZOO, BANK]), **options), strict=True):
        line = (0, processor.pieces([" " + written.headline])[0])
        (log_prob,) = Reader(trained, [processor.article_ids(article)]).log_likelihoods([line], trained.style_mix(0))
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


@pytest.mark.parametrize(
    ("headline", "step"),
    [
        ("Arsenal sign striker", Step.PAST_NEGATION),
        ("Chelsea beat Arsenal", Step.BACK),
        ("Arsenal lose", Step.NOT_IN_ARTICLE),
        ("Arsenal never beat Chelsea", Step.NEXT),
        ("Coach resigns", Step.PAST_HEDGE),
        ("Striker today", Step.OTHER_SENTENCE),
    ],
)
def test_the_path_through_the_article(headline, step):
    def pieces(text):
        return [word if word == "." else "Ġ" + word for word in text.split()]

    article = "Arsenal beat Chelsea but did not sign a striker . Their coach may resign today ."
    assert step in Aligner(pieces(article)).steps(pieces(headline))
    assert set(Aligner(pieces(article)).steps(pieces("Arsenal beat Chelsea"))) == {Step.FIRST, Step.NEXT}
