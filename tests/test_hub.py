"""Push, then reload by id, through the real client and a loopback stand-in for the Hub."""

import copy
import re
import socket

import pytest
from datasets import Dataset
from huggingface_hub import ModelCard, constants
from stories import ROWS, articles_with
from transformers import pipeline

from hf_headlines import PORLHGTrainer, SSHGTrainer
from hf_headlines_cli import main

ZOO = ROWS[0]["article"]


def assert_nothing_leaks(files, backbone):
    assert all(name.endswith((".json", ".safetensors", "README.md", "load_hf_headlines.py")) for name in files)
    for secret in (backbone.rsplit("/", 2)[0], "hf_dummy", ZOO[:25], ROWS[1]["headline"]):
        assert not [name for name, data in files.items() if secret.encode() in data], secret


def test_a_pushed_pipeline_is_private_reloads_by_id_and_has_a_card_that_runs(trained, hub, backbone, capsys):
    pipe = pipeline("stylistic-headline", model=trained)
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
    house = copy.deepcopy(trained)
    house.add_untrained_style("house")
    house.save_pretrained(tmp_path / "model")
    assert main(["push", str(tmp_path / "model"), "desk/house", "--style", "house", "--public"]) == 0
    assert not hub.private["desk/house"] and set(hub.files["desk/house"]) == {
        "README.md",
        "adapter_config.json",
        "adapter_model.safetensors",
        "style.json",
        "style.safetensors",
    }
    assert_nothing_leaks(hub.files["desk/house"], backbone)
    trained.load_style("desk/house")
    assert trained.config.styles[-1] == "house"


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


def card_of(hub, repo):
    return ModelCard(hub.files[repo]["README.md"].decode())


def test_our_card_is_renewed_and_an_edited_one_is_kept(trained, hub):
    trained.push_to_hub("desk/card", tags=["local"])
    trained.config.provenance.append({"data": "A second run."})
    trained.push_to_hub("desk/card")
    assert "A second run." in card_of(hub, "desk/card").text
    hub.files["desk/card"]["README.md"] = hub.files["desk/card"]["README.md"].replace(b"English only", b"For our desk")
    trained.push_to_hub("desk/card", tags=["sport"])
    card = card_of(hub, "desk/card")
    assert "For our desk" in card.text and {"local", "sport", "stylistic-headline"} <= set(card.data.tags)


@pytest.mark.parametrize(("options", "branch"), [({"revision": "trial"}, "trial"), ({"create_pr": True}, "refs/pr/1")])
def test_a_branch_or_a_pull_request_leaves_main_alone(trained, hub, options, branch):
    trained.push_to_hub("desk/branch", **options)
    assert not hub.files["desk/branch"] and "model.safetensors" in hub.branches["desk/branch", branch]


def test_a_bad_token_fails_before_training(trained, arguments, hub):
    with pytest.raises(OSError, match="401. Is the token right"):
        SSHGTrainer(trained, arguments(push_to_hub=True, hub_model_id="desk/x", hub_token="hf_bad"), ROWS)


def test_a_hub_error_in_mid_run_is_a_warning(trained, arguments, hub, caplog):
    hub.failing_commits = 1
    args = arguments(max_steps=2, push_to_hub=True, hub_model_id="desk/x", save_strategy="steps", save_steps=1)
    assert SSHGTrainer(trained, args, ROWS).train().global_step == 2
    assert "Step 1 was not pushed" in caplog.text and "model.safetensors" in hub.files["desk/x"]


def test_an_unreachable_hub_is_one_line(trained, hub, tmp_path, monkeypatch, capsys):
    trained.save_pretrained(tmp_path / "model")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        capsys.readouterr()
        assert main(["push", str(tmp_path / "model"), "desk/x"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "out of reach" in line
