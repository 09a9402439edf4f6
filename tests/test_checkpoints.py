import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from stories import ROWS
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoProcessor, PreTrainedModel, T5Config, pipeline

import hf_headlines
from hf_headlines import HeadlineProcessor, SSHGConfig, SSHGForConditionalGeneration
from hf_headlines.loading import load_model
from hf_headlines.modeling.generation.decoding import ArticleBatch, View
from hf_headlines.modeling.layers.adapters import style_weights

ARTICLE = ROWS[0]["article"]


@pytest.fixture
def folder(trained, tmp_path):
    trained.processor.mask_rate = 0.35
    trained.generation_config.num_beams = 3
    trained.save_pretrained(tmp_path)
    return tmp_path


def test_round_trip_through_the_auto_classes(trained, folder):
    model, processor = AutoModelForSeq2SeqLM.from_pretrained(folder), AutoProcessor.from_pretrained(folder)
    assert isinstance(model, PreTrainedModel) and isinstance(AutoConfig.from_pretrained(folder), SSHGConfig)
    assert isinstance(processor, HeadlineProcessor) and processor.to_dict() == trained.processor.to_dict()
    assert model.generation_config.num_beams == 3
    torch.testing.assert_close(model.state_dict(), trained.state_dict(), atol=0, rtol=0)
    assert model.generate(**processor(ARTICLE), style="humor").equal(
        trained.generate(**processor(ARTICLE), style="humor")
    )


def test_a_saved_pipeline_reloads_without_remote_code(folder, tmp_path_factory):
    first, second = pipeline("stylistic-headline", model=str(folder)), tmp_path_factory.mktemp("again")
    first.save_pretrained(second)
    assert pipeline("stylistic-headline", model=str(second))(ARTICLE) == first(ARTICLE)
    assert str(Path(hf_headlines.__file__).parent) not in (second / "config.json").read_text()
    assert {path.suffix for path in second.iterdir()} == {".json", ".safetensors", ".py"}


def test_the_backbone_is_saved_only_where_it_was_unfrozen(trained, folder):
    assert not trained.frozen.keys() & set(load_file(folder / "model.safetensors"))
    norm = trained.backbone.model.encoder.layernorm_embedding
    norm.requires_grad_(True).weight.data += 1
    trained.save_pretrained(folder)
    reloaded = SSHGForConditionalGeneration.from_pretrained(folder)
    torch.testing.assert_close(reloaded.state_dict(), trained.state_dict())


def test_a_newer_format_is_refused(folder):
    config = json.loads((folder / "config.json").read_text())
    assert config["format_version"] == 4
    (folder / "config.json").write_text(json.dumps({**config, "format_version": 5}))
    with pytest.raises(ValueError, match="format version 5"):
        SSHGForConditionalGeneration.from_pretrained(folder)


def test_missing_or_damaged_weights_are_refused(folder):
    path = folder / "model.safetensors"
    save_file(dict(list(load_file(path).items())[1:]), folder / "fewer")
    (folder / "fewer").replace(path)
    with pytest.raises(ValueError, match="missing or extra"):
        SSHGForConditionalGeneration.from_pretrained(folder)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ValueError, match="damaged"):
        SSHGForConditionalGeneration.from_pretrained(folder)


@pytest.fixture
def released(monkeypatch):
    """Opens a tiny checkpoint as a release saved it. Each learnt `ROWS`, and names its backbone by a relative path."""
    monkeypatch.chdir(Path(__file__).parent / "fixtures")

    def load(name):
        model = load_model(name)
        assert (model.config.format_version, model.config.judge) == (4, "shipped")
        model.config.judge = None  # It would rightly doubt what a tiny model writes.
        return model

    return load


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-2-porl-hg", "format-3"])
def test_a_released_format_opens_with_every_weight_that_writes(released, name, tmp_path):
    model, stored = released(name), load_file(f"{name}/model.safetensors")
    kept = {key: weight.float() for key, weight in stored.items() if "support" not in key and "sober" not in key}
    torch.testing.assert_close({key: model.delta_state_dict()[key] for key in kept}, kept, atol=0, rtol=0)
    model.save_pretrained(tmp_path)
    stories = [ROWS[3]["article"]]
    assert (
        model.write(stories)[0][0]["headline"]
        == load_model(tmp_path).write(stories)[0][0]["headline"]
        == ROWS[3]["headline"]
    )


@pytest.mark.parametrize(
    ("name", "under_its_release"),
    [
        ("format-1", [-1.575, -1.908, -2.564, -2.152, -2.525, -3.439]),
        ("format-2", [-1.571, -1.902, -2.575, -2.143, -2.522, -3.471]),
    ],
)
@torch.no_grad()
def test_a_released_format_keeps_all_its_styles(released, name, under_its_release):
    model = released(name)
    model.int8 = False
    for row, expected in zip(ROWS[:6], under_its_release, strict=True):
        line, style = (View(0), model.processor.token_ids([row["headline"]])[0]), model.config.style_index(row["style"])
        (log_prob,) = ArticleBatch(model, [row["article"]]).log_likelihoods([line], style_weights(model.config, style))
        assert log_prob == pytest.approx(expected, abs=0.01)


def test_a_released_style_opens(released):
    model = released("format-2")
    model.load_style("style-1")
    assert model.write([ARTICLE], style="pirate")[0][0]["headline"] == "The zoo takes a house"


def test_eight_bits_are_close_and_lose_nothing_more_when_saved_again(trained, tmp_path):
    rounded = {name for name in trained.delta_state_dict() if "lora_" in name}
    trained.save_pretrained(tmp_path / "first", eight_bits=rounded)
    assert load_file(tmp_path / "first/model.safetensors")[min(rounded)].dtype == torch.int8
    opened = load_model(tmp_path / "first")
    torch.testing.assert_close(opened.delta_state_dict(), trained.delta_state_dict(), atol=0.01, rtol=0)
    opened.save_pretrained(tmp_path / "second")
    torch.testing.assert_close(
        load_model(tmp_path / "second").delta_state_dict(), opened.delta_state_dict(), atol=0, rtol=0
    )


@pytest.mark.parametrize("step", ["writing", "renaming"])
def test_an_interrupted_save_leaves_the_earlier_checkpoint_whole(trained, folder, monkeypatch, step):
    before, rename = {path.name: path.read_bytes() for path in folder.iterdir()}, Path.rename

    def interrupt(*_):
        raise KeyboardInterrupt

    if step == "writing":
        monkeypatch.setattr(HeadlineProcessor, "save_pretrained", interrupt)
    else:
        last = folder / "model.safetensors"
        monkeypatch.setattr(
            Path, "rename", lambda path, target: (interrupt if target == last else rename)(path, target)
        )
    with pytest.raises(KeyboardInterrupt):
        trained.with_config(stylistic_weight=0.9).save_pretrained(folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_the_normal_route_runs_no_code_from_a_checkpoint(folder):
    (folder / "load_hf_headlines.py").write_text("raise SystemExit('ran')")
    assert pipeline("stylistic-headline", model=str(folder))(ARTICLE)[0]["headline"] == ROWS[0]["headline"]
    assert isinstance(AutoModelForSeq2SeqLM.from_pretrained(folder), SSHGForConditionalGeneration)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["", "'stylistic-headline', "])
def test_a_trusted_checkpoint_loads_and_saves_again_with_no_import(folder, tmp_path_factory, monkeypatch, task):
    again = tmp_path_factory.mktemp("again")
    monkeypatch.setenv("HF_MODULES_CACHE", str(tmp_path_factory.mktemp("modules")))
    code = f"""from transformers import pipeline
pipe = pipeline({task}model={str(folder)!r}, trust_remote_code=True)
print(pipe({ARTICLE!r})[0]["headline"])
pipe.save_pretrained({str(again)!r})"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.strip() == ROWS[0]["headline"], done.stderr
    assert {path.name for path in again.iterdir()} == {path.name for path in folder.iterdir()}


def test_a_checkpoint_can_name_the_weights_that_it_shares_and_is_whole_when_saved_again(trained, porlhg, tmp_path):
    trained.save_pretrained(tmp_path / "base")
    porlhg.save_pretrained(tmp_path / "own", share_with=tmp_path / "base")
    assert not [name for name in load_file(tmp_path / "own/model.safetensors") if "lora_B.shared" in name]
    load_model(tmp_path / "own").save_pretrained(tmp_path / "elsewhere/whole")
    torch.testing.assert_close(load_model(tmp_path / "elsewhere/whole").state_dict(), porlhg.state_dict())


def test_a_backbone_that_is_not_bart_is_refused(tmp_path):
    T5Config().save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="must be a bart model, but .* is t5"):
        SSHGForConditionalGeneration(SSHGConfig(backbone=tmp_path))


def test_a_new_model_pins_its_backbones_commit(backbone, hub):
    hub.files["desk/bart"] = {path.name: path.read_bytes() for path in Path(backbone).iterdir()}
    hub.private["desk/bart"] = False
    assert SSHGForConditionalGeneration(SSHGConfig(backbone="desk/bart")).config.backbone_revision == hub.commit_id(
        "desk/bart"
    )
