"""Training and tables under `accelerate launch`, with two CPU processes."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from stories import ROWS

from hf_headlines import PORLHGForConditionalGeneration
from hf_headlines_cli import main

pytestmark = pytest.mark.slow
TASKS = ("sshg", "rewards", "judge", "predictor", "extractor", "abstractor", "a2c")
EXAMPLES = Path(__file__).parents[1] / "examples"


def launch(*command, precision="no"):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--config_file", EXAMPLES / "accelerate/several-gpus.yaml", "--mixed_precision", precision]
    launcher = [sys.executable, "-m", "accelerate.commands.launch", *options, "--main_process_port", port]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOO_SOCKET_IFNAME", "lo")
        done = subprocess.run([*map(str, [*launcher, *command])], capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr[-4000:]
    return done


@pytest.fixture(scope="module")
def runs(_trained, new_judge, tmp_path_factory):
    folder, script = tmp_path_factory.mktemp("processes"), Path(__file__).with_name("train_in_processes.py")
    _trained.save_pretrained(folder / "sshg")
    new_judge().save_pretrained(folder / "judge")
    PORLHGForConditionalGeneration.from_sshg(_trained, num_topics=4, lstm_size=16).save_pretrained(folder / "porlhg")
    subprocess.run([sys.executable, script, folder, "one"], check=True, capture_output=True)
    launch(script, folder, "two")
    for precision in ("bf16", "fp16"):
        launch(script, folder, precision, precision=precision)
    return {path.stem: torch.load(path) for path in folder.glob("*.pt")}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", ["two", "bf16", "fp16"])
def test_both_processes_end_with_the_same_finite_weights(runs, task, name):
    first, second = (runs[f"{name}-{rank}"][task, "step"] for rank in (0, 1))
    assert first["world"] == 2 and first["precision"] == name.replace("two", "no")
    assert first["change"].any() and first["change"].isfinite().all() and first["change"].equal(second["change"])


@pytest.mark.parametrize(
    "task", [task for task in TASKS if task not in ("predictor", "rewards")]
)  # Their draws differ.
def test_one_step_matches_a_single_process_on_the_same_total_batch(runs, task):
    alone, shared = (runs[name][task, "step"]["change"] for name in ("one-0", "two-0"))
    assert (alone - shared).norm() < 1e-3 * alone.norm()


@pytest.mark.parametrize("task", TASKS)
def test_a_resumed_run_matches_an_unbroken_one(runs, task):
    torch.testing.assert_close(*(runs["two-0"][task, run]["change"] for run in ("resumed", "unbroken")))


def test_two_processes_write_the_same_table_as_one(trained, tmp_path):
    trained.save_pretrained(tmp_path / "model")
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"n": n, **ROWS[n % 8]}) + "\n" for n in range(100)))
    command = ["generate", str(tmp_path / "in.jsonl"), "--column", "article", "--model", str(tmp_path / "model")]
    assert main([*command, "--output", str(tmp_path / "one.csv")]) == 0
    done = launch("-m", "hf_headlines_cli", *command, "--output", tmp_path / "two.csv")
    assert (tmp_path / "two.csv").read_bytes() == (tmp_path / "one.csv").read_bytes()
    assert done.stderr.count("Wrote 100 rows") == 1


def test_the_training_example_runs_in_two_processes(trained, tmp_path):
    trained.save_pretrained(tmp_path / "model")
    (tmp_path / "pairs.jsonl").write_text("".join(json.dumps(ROWS[row]) + "\n" for row in (0, 3) * 8))
    done = launch(EXAMPLES / "train_on_pairs.py", tmp_path / "pairs.jsonl", tmp_path / "out", tmp_path / "model")
    assert "Trained in 2 processes" in done.stdout and (tmp_path / "out/model.safetensors").exists()
