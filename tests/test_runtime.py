"""The merged decoders that write must compute what the decoders that train do."""

import ast
import copy
import random
import re
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from stories import ROWS, STORY

from hf_headlines import SSHGTrainer
from hf_headlines.modeling.engine import kernels
from hf_headlines.modeling.engine.kernels import brief_use, fast_linear
from hf_headlines.modeling.engine.pages import release_pages
from hf_headlines.modeling.generation import decoding
from hf_headlines.modeling.generation.decoding import ArticleBatch, View
from hf_headlines.modeling.layers.adapters import style_weights
from hf_headlines.modeling.layers.bart import Line, attention
from hf_headlines.modeling.layers.past import USUAL_STEPS, Past
from hf_headlines.modeling.modeling_forward import Target
from hf_headlines.processing.text import batches_of

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]


@pytest.mark.parametrize(("shares", "causal"), [({"style2": 0.6, "style0": 0.4}, True), ({"insertion": 1.0}, False)])
@torch.no_grad()
def test_merged_weights_give_the_states_of_training(trained, shares, causal):
    trained.int8, processor, shares = False, trained.processor, {"shared": 1.0, **shares}
    lines = [Line(0, [2, 0, *tokens], causal) for tokens in ([40, processor.blank_ids[0], 42, 43, 2], [44, 2])]
    expected = trained._decode(*processor([ZOO, STORY]).values(), [Target(line, shares, first=0) for line in lines])[1]
    engine = trained.engine()
    states = engine.decoder(engine.weights(shares)).read(engine.encode([processor.article_ids(ZOO)]), lines, 0.0)
    torch.testing.assert_close(states, expected, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_step_by_step_search_scores_as_one_pass_does(trained):
    trained.int8, processor = False, trained.processor
    options = {"suppress_tokens": processor.blank_ids, "length_penalty": 0.0}
    for article, (written,) in zip([ZOO, BANK], trained.write([ZOO, BANK], **options), strict=True):
        line = (View(0), processor.token_ids([written["headline"]])[0])
        (log_prob,) = ArticleBatch(trained, [article]).log_likelihoods([line], style_weights(trained.config, 0))
        assert written["score"] == pytest.approx(log_prob / 12, abs=1e-4)


def test_only_the_parts_that_were_trained_are_merged_again(trained, arguments):
    def parts():
        engine = trained.engine()
        clickbait, humor = (engine.weights(style_weights(trained.config, index)) for index in (1, 2))
        return engine.encoder, humor.merged, clickbait.low_rank, humor.low_rank

    trained.train_only(["humor"])
    before = parts()
    SSHGTrainer(trained, arguments(max_steps=1, optim="adamw_torch_fused"), Dataset.from_list(ROWS)).train()
    assert [old is new for old, new in zip(before, parts(), strict=True)] == [True, True, True, False]


def test_private_torch_calls_are_in_one_file_and_none_runs_at_import():
    private = re.compile(r"torch\.ops\.|torch\.(?:\w+\.)*_\w|\._version\b|torch\.\w+, \"_")
    root = Path(__file__).parents[1]
    sources = [path for folder in ("hf_headlines", "modeling", "processing") for path in (root / folder).rglob("*.py")]
    (file,) = {path.resolve() for path in sources if private.search(path.read_text("utf-8"))}
    top_level = [
        node for node in ast.parse(file.read_text()).body if not isinstance(node, ast.FunctionDef | ast.ClassDef)
    ]
    assert file.name == "kernels.py" and not private.search("\n".join(map(ast.unparse, top_level)))


@pytest.mark.parametrize("narrow", [lambda model: model.halve_backbone(), lambda model: model.to(torch.bfloat16)])
def test_both_models_write_in_half_precision(trained, porlhg, narrow):
    for model in (trained, porlhg):
        narrow(model)
        assert model.write([ZOO])[0][0]["headline"].startswith("Zoo opens")


@pytest.mark.parametrize("has_vnni", [True, False])
def test_eight_bits_are_close_and_no_row_depends_on_another(has_vnni, monkeypatch):
    works = kernels._works
    monkeypatch.setattr(kernels, "_works", lambda *kind: (has_vnni or 127 not in kind) and works(*kind))
    torch.manual_seed(0)
    weight, bias, states = torch.randn(96, 64), torch.randn(96), torch.randn(5, 64)
    states[0] *= 1000
    layer, exact = fast_linear(weight, bias, int8=True), states @ weight.T + bias
    assert ((layer(states) - exact).norm(dim=1) < 0.03 * exact.norm(dim=1)).all()
    torch.testing.assert_close(layer(states)[1:], layer(states[1:]))


def test_writing_follows_the_weights_as_they_change(trained, arguments):
    stories = [ZOO]
    before = trained.write(stories, style="humor")
    assert copy.deepcopy(trained).write(stories, style="humor") == before
    trained.train_only(["humor"])
    SSHGTrainer(trained, arguments(max_steps=30), Dataset.from_list([{**ROWS[2], "style": "humor"}])).train()
    assert trained.eval().write(stories, style="humor")[0][0]["headline"] == ROWS[2]["headline"]


def test_a_brief_process_gets_the_same_sums():
    torch.manual_seed(0)
    weight, bias, states = torch.randn(96, 64), torch.randn(96), torch.randn(37, 64)
    with brief_use():
        brief = fast_linear(weight, bias, int8=True)
    assert brief(states).equal(fast_linear(weight, bias, int8=True)(states))


def test_styles_written_together_are_those_written_apart(trained):
    styles = trained.config.styles
    (together,) = trained.write([STORY], style=styles)
    apart = [trained.write([STORY], style=style)[0][0] for style in styles]
    assert [each["headline"] for each in together] == [each["headline"] for each in apart]
    assert [each["score"] for each in together] == pytest.approx([each["score"] for each in apart], abs=0.02)


def test_each_draft_may_be_read_in_a_style_of_its_own(trained, monkeypatch):
    monkeypatch.setattr(decoding, "TOKENS_PER_BATCH", 8)
    trained.int8, draft = False, (View(0), [40, 41, 42, 43])
    batch, shares = ArticleBatch(trained, [ZOO]), [style_weights(trained.config, index) for index in range(4)]
    apart = [batch.log_likelihoods([draft], own)[0] for own in shares]
    assert len(set(apart)) > 1 and batch.log_likelihoods([draft] * 4, shares) == pytest.approx(apart, abs=1e-4)


def test_the_past_follows_beams_that_fork_end_and_outgrow_its_room():
    torch.manual_seed(0)
    past, lines, parents = Past(), [[]], [0]
    for _ in range(3 * USUAL_STEPS):
        qkv = torch.randn(len(parents), 3, 2, 4)
        lines = [[*lines[parent], own] for parent, own in zip(parents, qkv, strict=True)]
        past.go_on(parents, len(parents), 2, qkv.device)
        seen = [torch.stack(line).permute(1, 2, 0, 3) for line in lines]
        expected = [attention(own[0, :, -1:], own[1], own[2]).flatten() for own in seen]
        torch.testing.assert_close(past.attend(0, qkv), torch.stack(expected))
        parents = torch.randint(len(lines), (int(torch.randint(1, 7, ())),)).tolist()


@pytest.mark.parametrize("origin", ["file", "changed", "memory"])
def test_releasing_pages_loses_no_value(tmp_path, origin):
    expected = torch.randn(1 << 16)
    expected.numpy().tofile(tmp_path / "weight")
    weight = expected.clone() if origin == "memory" else torch.from_file(str(tmp_path / "weight"), size=len(expected))
    if origin == "changed":
        weight[30_000] = expected[30_000] = 7.0
    assert weight.equal(expected)
    release_pages(weight)
    assert weight.equal(expected)


@pytest.mark.parametrize("seed", range(20))
def test_batches_hold_every_text_once_and_keep_to_their_size(seed):
    draw = random.Random(seed)
    lengths, tokens = [draw.choice([0, 1, 5, 300]) for _ in range(draw.randrange(40))], draw.randrange(400)
    runs = batches_of(lengths, tokens)
    assert [at for run in runs for at in range(len(lengths))[run]] == [*range(len(lengths))]
    assert all(lengths[run] and sum(lengths[run][:-1]) <= max(1, tokens) for run in runs)
