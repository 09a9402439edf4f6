"""The trainers evaluate and predict as transformers' own do."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from stories import ROWS, articles_with

from hf_headlines import PORLHGTrainer, SSHGTrainer

ZOO = ROWS[0]["article"]
ARTICLES = [{**row, "headline": ROWS[0]["headline"]} for row in articles_with(ZOO, "", 6)]


@pytest.fixture(params=["sshg", "predictor", "extractor", "abstractor", "a2c"])
def build(request, trained, porlhg, arguments):
    rows = ROWS[:6] if request.param == "sshg" else ARTICLES

    def trainer(dev, compute_metrics=None, **settings):
        args, options = arguments(per_device_eval_batch_size=4, **settings), {"compute_metrics": compute_metrics}
        if request.param == "sshg":
            return SSHGTrainer(trained, args, rows, dev(rows), **options)
        return PORLHGTrainer(porlhg, args, rows, dev(rows), phase=request.param, **options)

    return trainer, rows


def test_metrics_for_each_of_several_sets_and_predictions_for_each_row(build):
    def count(each):
        assert len(each.predictions) == len(each.label_ids)
        return {"rows": len(each.label_ids)}

    trainer = build[0](lambda rows: {"all": rows, "few": rows[:3]}, count)
    metrics = trainer.evaluate()
    assert (metrics["eval_all_rows"], metrics["eval_few_rows"]) == (6, 3) and np.isfinite(metrics["eval_few_loss"])
    assert trainer.predict(build[1][:5]).metrics["test_rows"] == 5


def test_the_best_model_is_loaded_at_the_end(build):
    scores = iter([1.0, 3.0, 2.0])
    settings = {"eval_strategy": "steps", "save_strategy": "steps", "eval_steps": 1, "save_steps": 1, "max_steps": 3}
    settings |= {"load_best_model_at_end": True, "metric_for_best_model": "merit"}
    trainer = build[0](lambda rows: rows, lambda _: {"merit": next(scores)}, **settings)
    trainer.train()
    best, last = (load_file(f"{trainer.args.output_dir}/checkpoint-{step}/model.safetensors") for step in (2, 3))
    torch.testing.assert_close(trainer.model.delta_state_dict(), best, check_dtype=False)
    assert any(not best[name].equal(last[name]) for name in best)


def test_predict_with_generate_writes_each_row_in_its_own_style(trained, arguments):
    decode = trained.processor.batch_decode

    def exact(each):
        return {"exact": np.mean(np.array(decode(each.predictions)) == decode(each.label_ids))}

    trainer = SSHGTrainer(trained, arguments(predict_with_generate=True), eval_dataset=ROWS[:5], compute_metrics=exact)
    assert trainer.evaluate()["eval_exact"] == 1 > trainer.evaluate(max_chars=29)["eval_exact"]
    assert decode(trainer.predict([{"article": ZOO, "style": "humor"}]).predictions) == [ROWS[1]["headline"]]


@pytest.mark.parametrize("phase", ["extractor", "abstractor", "a2c"])
def test_porlhg_predicts_with_generate(porlhg, arguments, phase):
    trainer = PORLHGTrainer(porlhg, arguments(predict_with_generate=True), phase=phase)
    (headline,) = porlhg.processor.batch_decode(trainer.predict(ROWS[:1]).predictions)
    assert headline.startswith("Zoo opens")


def test_several_gpus_in_one_process_do_not_split_a_batch(trained, arguments, monkeypatch, caplog):
    args = arguments(max_steps=1)
    args._n_gpu = 2
    monkeypatch.setattr(torch.nn, "DataParallel", type("Unusable", (), {}))
    assert SSHGTrainer(trained, args, ROWS).train().global_step == 1 and "accelerate launch" in caplog.text
