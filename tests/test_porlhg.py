"""PORL-HG's parts, phases and pipeline, on a tiny model."""

import json
import re
from random import Random

import numpy as np
import pytest
import torch
import yaml
from datasets import Dataset
from stories import FILLERS, ROWS, articles_with
from transformers import AutoModelForSeq2SeqLM, pipeline

from hf_headlines import PORLHGTrainer
from hf_headlines.evaluation.features import feature_report
from hf_headlines.modeling.generation.angles import sentence_order
from hf_headlines.modeling.generation.rewriting import in_context
from hf_headlines.processing.sentences import faithful_label, split_sentences
from hf_headlines.processing.topics import TopicIndex, topic_label
from hf_headlines.training.porlhg_data import popularity_rows
from hf_headlines_cli import main

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]
ARTICLES = articles_with(ZOO, "Zoo opens house for penguins", 24)


def chance_of_zoo(model):
    probs = []
    for row in ARTICLES[:6]:
        sentences = model.processor.sentence_ids(row["article"])
        probs.append(model.eval().sentence_probs(sentences)[model.processor.batch_decode(sentences).index(ZOO)])
    return np.mean(probs)


def planted(sentences, **_):
    return [float(sentence == ZOO) for sentence in sentences]


def shuffled(sentences, **_):
    return Random(0).sample(planted(sentences), len(sentences))


@pytest.mark.parametrize(("reward", "learns"), [(planted, True), (shuffled, False)])
def test_a2c_learns_a_planted_sentence_but_not_from_a_shuffled_reward(porlhg, arguments, reward, learns):
    assert chance_of_zoo(porlhg) < 0.45
    rows = Dataset.from_list(articles_with(ZOO, "Zoo opens house", 150))
    args = arguments(max_steps=30, per_device_train_batch_size=50, logging_steps=5)
    trainer = PORLHGTrainer(porlhg, args, rows, rewards={reward: 1.0})
    trainer.train()
    assert chance_of_zoo(porlhg) > 0.9 if learns else chance_of_zoo(porlhg) < 0.6
    assert trainer.state.log_history[-2]["critic"] < trainer.state.log_history[0]["critic"]


def test_rewards_are_weighted_and_checked(porlhg, arguments):
    rows = Dataset.from_list(ARTICLES[:1])
    trainer = PORLHGTrainer(porlhg, arguments(), rows, rewards={planted: 2.0, lambda sentences, **_: [1, 1, 1]: 0.5})
    assert trainer.train_dataset[0]["rewards"] == [2.5, 0.5, 0.5]
    with pytest.raises(ValueError, match="one finite number"):
        PORLHGTrainer(porlhg, arguments(), rows, rewards={lambda **_: [1]: 1.0})


@pytest.mark.parametrize(
    ("phase", "parts"),
    [
        ("predictor", {"predictor"}),
        ("extractor", {"extractor"}),
        ("abstractor", {"backbone", "copy_head"}),
        ("a2c", {"extractor"}),
    ],
)
def test_each_phase_moves_its_own_part_only(porlhg, arguments, phase, parts):
    rows = Dataset.from_list([{**row, "headline": "Zoo opens house for penguins"} for row in ARTICLES])
    trainer = PORLHGTrainer(porlhg, arguments(max_steps=3), rows, rows, phase=phase)
    before = {name: weight.clone() for name, weight in porlhg.named_parameters()}
    trainer.train()
    moved = {name for name, weight in porlhg.named_parameters() if not torch.equal(weight, before[name])}
    assert {name.split(".")[0] for name in moved} == parts and not any("shared" in name for name in moved)
    assert np.isfinite(trainer.evaluate()["eval_loss"])


def test_the_extractor_learns_the_faithful_label(porlhg, arguments):
    porlhg.config.topic_loss_weight = 0.0
    PORLHGTrainer(porlhg, arguments(max_steps=40), Dataset.from_list(ARTICLES), phase="extractor").train()
    assert chance_of_zoo(porlhg) > 0.9


def test_the_predictor_learns_each_signal_in_its_own_output(porlhg, arguments):
    zoo, bank = ROWS[0]["headline"], ROWS[3]["headline"]
    rows = [{"headline": text, "signal": "comments", "count": n, "loser": None} for text, n in ((zoo, 900), (bank, 2))]
    rows.append({"headline": bank, "signal": "clicks", "count": None, "loser": zoo})
    PORLHGTrainer(porlhg, arguments(max_steps=60), Dataset.from_list(rows), phase="predictor").train()
    comments, clicks = (porlhg.eval().popularity([zoo, bank], signal) for signal in ("comments", "clicks"))
    assert comments[0] > 0.5 > comments[1] and clicks[0] < clicks[1]


def test_counts_are_split_at_the_median(porlhg):
    rows = Dataset.from_list([{"headline": "Zoo opens", "count": count} for count in (0, 5, 7, 100_000)])
    assert list(popularity_rows(rows, porlhg)["label"]) == [0, 0, 1, 1]


def test_the_popularity_loss_has_a_gradient(porlhg):
    porlhg.train_only(["plain"])
    porlhg(**porlhg.processor(ZOO, text_target=ROWS[0]["headline"]), phase="abstractor").terms["popularity"].backward()
    assert any(weight.grad is not None and weight.grad.any() for weight in porlhg.backbone.parameters())


def test_copying_gives_a_distribution_that_favours_the_source(porlhg):
    uniform = torch.full((2, 10), 0.1).log()
    probs = porlhg.copy_head(uniform, torch.randn(2, 32), torch.randn(3, 32), torch.tensor([4, 4, 7])).exp()
    torch.testing.assert_close(probs.sum(1), torch.ones(2))
    assert ((probs > 0.1) == torch.isin(torch.arange(10), torch.tensor([4, 7]))).all()


def test_topic_attention_can_be_switched_off(porlhg):
    sentences, topics = porlhg.processor.sentence_ids(ARTICLES[0]["article"]), torch.rand(3, 4)
    assert porlhg.sentence_probs(sentences, topics) != porlhg.sentence_probs(sentences, 0 * topics)
    porlhg.config.topic_attention = False
    assert porlhg.sentence_probs(sentences, topics) == porlhg.sentence_probs(sentences, 0 * topics)


def test_retrieval_takes_the_most_popular_of_the_nearest_others():
    vectors = {
        "topic_words": np.ones((2, 1)),
        "articles": np.array([[1.0, 0.0], [0.9, 0.1], [0.8, 0.2], [0.0, 1.0]]),
        "headlines": np.array([[0.1, 0.9], [0.2, 0.8], [0.3, 0.7], [0.4, 0.6]]),
        "popularity": np.array([9, 1, 2, 8]),
    }
    index = TopicIndex(["zoo"], vectors)
    assert index.popular_headline(np.array([1.0, 0.0]), top_m=2) == pytest.approx([0.3, 0.7])
    assert topic_label(np.array([[0.1, 0.1], [0.0, 0.3]])) == 1


def test_sentences_and_the_faithful_label():
    sentences = split_sentences(f"Mr. Li of the U.S. spoke. {BANK} {ZOO}")
    assert sentences[1:] == [BANK, ZOO] and faithful_label(sentences, "Zoos open houses") == 2


def test_a_sentence_that_refers_back_or_is_too_short_is_not_chosen_first():
    assert sentence_order(["He warns that the land is barren.", "Yes.", ZOO], [0.5, 0.4, 0.1]) == [2, 0]


def test_the_pipeline_reports_its_sentence_and_popularity(porlhg):
    pipe = pipeline("stylistic-headline", model=porlhg)
    (result,) = pipe(f"{BANK} {ZOO}", keywords=["penguins"])
    assert result["sentence"] == ZOO and re.fullmatch("Zoo .* penguins", result["headline"])
    assert result["popularity"] == pipe.score(result["headline"])["popularity"]
    assert pipe([ZOO, BANK], batch_size=2) == [pipe(ZOO), pipe(BANK)]
    for options in ({"style": "humor"}, {"strength": 0.5}, {"template": "Why [noun] matters"}):
        with pytest.raises(ValueError, match="Unknown style|does not apply"):
            pipe(ZOO, **options)


def test_a_sober_story_is_not_ranked_by_popularity(porlhg):
    sober, light = (porlhg.write([ZOO], sober=flag)[0][0] for flag in (True, False))
    assert sober["sober"] and light["score"] - sober["score"] == pytest.approx(
        porlhg.config.popularity_rank_weight * light["popularity"], abs=1e-5
    )


def test_the_feature_report_finds_a_planted_feature():
    headlines = [f"Zoo opens house{'?' * (number % 2)}{' 7' * (number % 3 == 0)}" for number in range(60)]
    lines = feature_report(headlines, [number + 100 * (number % 2) for number in range(60)]).splitlines()
    verdicts = {line.split(" | ")[0]: line.split(" | ")[-1] for line in lines}
    assert (verdicts["| question"], verdicts["| number"]) == ("higher counts |", "no clear difference |")


def test_a_newsrooms_table_trains_every_phase_and_leaves_no_text_behind(porlhg, tmp_path, capsys):
    lines = [
        f'Zoo opens house for penguins{"?" * (n % 2)};{row["article"]};"1,{n:03}"' for n, row in enumerate(ARTICLES)
    ]
    (tmp_path / "table.csv").write_text("\n".join(["Our stories", "Title ;BODY;Comments", *lines]))
    porlhg.save_pretrained(tmp_path / "start")
    recipe = {
        "architecture": "porl-hg",
        "start_from": str(tmp_path / "start"),
        "model": {"signal": "clicks"},
        "columns": {"article": "body", "headline": "title", "count": "comments"},
        "feature_report": "table.csv",
        "arguments": {"max_steps": 2},
        "stages": [{"name": name, "train": "table.csv"} for name in ("predictor", "extractor", "abstractor", "a2c")],
    }
    recipe["stages"][-1]["rewards"] = {"rouge_l": 1, "clicks": 0.5}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    assert main(["train", str(tmp_path / "recipe.yaml"), "--output", str(tmp_path / "out")]) == 0
    assert "| question | 12 | 1012 | 1011 |" in (tmp_path / "out/features.md").read_text()

    final = tmp_path / "out/final"
    assert {path.suffix for path in final.iterdir()} == {".json", ".safetensors", ".py"}
    assert not any(FILLERS[0][:20].encode() in path.read_bytes() for path in final.iterdir())
    model = AutoModelForSeq2SeqLM.from_pretrained(final)
    assert model.config.signal == "clicks" and model.topic_features([ZOO, BANK]).any()
    capsys.readouterr()
    (tmp_path / "story.txt").write_text(ZOO)
    assert main(["generate", str(tmp_path / "story.txt"), "--model", str(final), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["sentence"] == ZOO


def test_with_context_the_abstractor_reads_the_lead_and_reports_the_chosen_sentence(porlhg):
    porlhg.config.reads_context = True
    ((first,), (second,)) = porlhg.write([f"{ZOO} Yes.", BANK])
    assert (first["sentence"], second["sentence"]) == (ZOO, BANK) and "penguins" in first["headline"]
    assert in_context(["a.", "b.", "c.", "d.", "e."], [4, 1], "a. b. c.") == ("a. b. c. e.", ["e.", "b."])
