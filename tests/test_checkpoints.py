import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from stories import ROWS
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoProcessor, PreTrainedModel, pipeline

from hf_headlines import HeadlineProcessor, SSHGConfig, SSHGForConditionalGeneration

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
    assert "custom_pipelines" not in (second / "config.json").read_text()
    assert {path.suffix for path in second.iterdir()} == {".json", ".safetensors"}


def test_the_backbone_is_saved_only_where_it_was_unfrozen(trained, folder):
    assert not trained.pristine & set(load_file(folder / "model.safetensors"))
    norm = trained.backbone.model.encoder.layernorm_embedding
    norm.requires_grad_(True).weight.data += 1
    trained.save_pretrained(folder)
    reloaded = SSHGForConditionalGeneration.from_pretrained(folder)
    torch.testing.assert_close(reloaded.state_dict(), trained.state_dict())


def test_a_newer_format_is_refused(folder):
    config = json.loads((folder / "config.json").read_text())
    assert config["format_version"] == 2
    (folder / "config.json").write_text(json.dumps({**config, "format_version": 3}))
    with pytest.raises(ValueError, match="format version 3"):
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


def test_format_1_opens_whole(trained, tmp_path):
    """Format 1 had no alignment marks for the scorer, no shortlist of words, and nothing for taught styles."""
    model = trained.with_config(support_rank=2)
    model.save_pretrained(tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    save_file({name: weights[name] for name in weights.keys() - {"support_head.steps"}}, tmp_path / "older")
    (tmp_path / "older").replace(tmp_path / "model.safetensors")
    newer = {"style_strengths", "provenance", "headline_words", "opening_words", "style_words", "max_sentences"}
    for name, changes in (("config.json", {"format_version": 1}), ("processor_config.json", {})):
        settings = json.loads((tmp_path / name).read_text())
        (tmp_path / name).write_text(json.dumps({key: settings[key] for key in settings.keys() - newer} | changes))

    opened = SSHGForConditionalGeneration.from_pretrained(tmp_path)
    torch.testing.assert_close(opened.state_dict(), model.state_dict(), atol=0, rtol=0)
    assert opened.config.format_version == 2 and opened.processor.headline_words == model.processor.lexicon
    inputs = model.processor(ARTICLE)
    assert opened.write(**inputs, style="humor") == model.write(**inputs, style="humor")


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
        trained.with_config(support_rank=2).save_pretrained(folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
