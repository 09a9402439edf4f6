"""Push, then reload by id, through the real client and a loopback stand-in for the Hub."""

import re

import pytest
from datasets import Dataset
from huggingface_hub import ModelCard
from stories import ROWS, articles_with
from transformers import pipeline

from hf_headlines import PORLHGTrainer, SSHGTrainer
from hf_headlines.modeling.style_files import with_new_style
from hf_headlines_cli import main

ZOO = ROWS[0]["article"]


def assert_nothing_leaks(files, backbone):
    assert all(name.endswith((".json", ".safetensors", "README.md")) for name in files)
    for secret in (backbone.rsplit("/", 2)[0], "hf_dummy", ZOO[:25], ROWS[1]["headline"]):
        assert not [name for name, data in files.items() if secret.encode() in data], secret


def test_a_pushed_pipeline_is_private_reloads_by_id_and_has_a_card_that_runs(trained, hub, backbone, capsys):
    pipe = pipeline("stylistic-headline", model=trained, processor=trained.processor)
    pipe.push_to_hub("desk/whole")
    assert hub.private["desk/whole"]
    assert_nothing_leaks(hub.files["desk/whole"], backbone)
    assert pipeline("stylistic-headline", model="desk/whole")(ZOO, style="humor") == pipe(ZOO, style="humor")

    card = ModelCard(hub.files["desk/whole"]["README.md"].decode())
    assert card.data.library_name == "hf-headlines" and "SSHGTrainer on 8 rows" in card.text
    capsys.readouterr()
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], {})
    assert capsys.readouterr().out.strip()


def test_the_command_pushes_one_style_which_loads_by_id(trained, hub, tmp_path, backbone):
    with_new_style(trained, "house").save_pretrained(tmp_path / "model")
    assert main(["push", str(tmp_path / "model"), "desk/house", "--style", "house", "--public"]) == 0
    assert not hub.private["desk/house"] and set(hub.files["desk/house"]) == {
        "README.md",
        "style.json",
        "style.safetensors",
    }
    assert_nothing_leaks(hub.files["desk/house"], backbone)
    assert trained.with_style("desk/house").config.styles[-1] == "house"


def test_a_public_repository_takes_no_push_that_was_meant_to_be_private(trained, hub):
    hub.files["desk/open"], hub.private["desk/open"] = {}, False
    with pytest.raises(ValueError, match="is public"):
        trained.push_to_hub("desk/open")
    assert not hub.files["desk/open"]


def test_both_trainers_push(trained, porlhg, arguments, hub, backbone):
    settings = {"max_steps": 1, "push_to_hub": True, "save_strategy": "steps", "save_steps": 1}
    SSHGTrainer(trained, arguments(hub_model_id="desk/sshg", **settings), Dataset.from_list(ROWS)).train()
    rows = Dataset.from_list(articles_with(ZOO, "Zoo opens", 6))
    trainer = PORLHGTrainer(porlhg, arguments(max_steps=1, hub_model_id="desk/porlhg"), rows, phase="extractor")
    trainer.train()
    trainer.push_to_hub()
    for repo in ("desk/sshg", "desk/porlhg"):
        assert hub.private[repo]
        assert_nothing_leaks(hub.files[repo], backbone)
    reloaded = pipeline("stylistic-headline", model="desk/porlhg")
    assert reloaded.model.topics and reloaded(ZOO)[0]["sentence"] == ZOO
