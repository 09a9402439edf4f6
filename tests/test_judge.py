"""The judge, and what a writer does with its verdicts."""

import json
from dataclasses import replace

import pytest
import torch
import yaml
from datasets import Dataset
from safetensors.torch import load_file
from stories import ROWS, STORY
from transformers import DebertaV2Model, pipeline

from hf_headlines import HeadlineJudge, JudgeTrainer
from hf_headlines.loading import load_model
from hf_headlines.modeling.generation.decoding import View
from hf_headlines.modeling.generation.judging import JudgeSession, Verdict
from hf_headlines.modeling.generation.reranking import Candidate
from hf_headlines.modeling.generation.taste import taste_of
from hf_headlines.processing.passages import split_passages
from hf_headlines.processing.safety import may_be_tragic
from hf_headlines_cli import main

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]
GRADED = [
    {"article": BANK, "headline": "Bank cuts rates", "style": "plain", "grade": "G"},
    {"article": BANK, "headline": "Bank cuts rates", "style": "humor", "grade": "W"},
    {"article": ZOO, "headline": "Bank cuts rates", "style": "plain", "grade": "F"},
    {"article": ZOO, "headline": "Zoo house opens opens", "style": "plain", "grade": "B"},
]
FLAGGED = [{"article": ZOO, "grave": False}, {"article": BANK, "grave": True}]
LABELLED = [dict.fromkeys(("headline", "style", "grade", "grave")) | row for row in GRADED + FLAGGED]


@torch.no_grad()
def test_the_passes_match_stock_deberta_under_the_same_mask_and_distances(new_judge):
    judge = new_judge()
    judge.int8, story, question = False, [0, *range(40, 130), 2], [0, 2, 50, 51, 52, 2]
    size, own = len(story), torch.tensor([0, 39, 40, 41, 42, 43])
    places = torch.cat([torch.arange(size), own])
    distances = places[:, None] - places
    distances[size:, :size] = torch.where(own == 0, -20, 30)[:, None]
    distances[:size, size:] = -distances[size:, :size].T
    mask = torch.ones(1, len(places), len(places), dtype=torch.bool)
    mask[0, :size, size:] = mask[0, size:, 0] = mask[0, size:, size - 1] = False

    passes, stock = judge._passes({}), DebertaV2Model.from_pretrained(judge.config.backbone)
    words = stock.embeddings(input_ids=torch.tensor([story + question]))
    expected = stock.encoder(words, mask, relative_pos=(passes._buckets(distances) - 64)[None]).last_hidden_state
    found = passes.ask(passes.read([[0, 60, 2], story]), [[[0, 2, *range(60, 70), 2]], [[0, 2, 61, 2], question]])
    torch.testing.assert_close(found[2], expected[0, size], atol=1e-4, rtol=1e-4)


def test_it_learns_faults_styles_and_taste_and_reloads(new_judge, arguments, tmp_path):
    judge = new_judge()
    JudgeTrainer(judge, arguments(max_steps=80), Dataset.from_list(LABELLED)).train()
    judge.save_pretrained(tmp_path)
    assert all("lora_" in name or name.startswith("head.") for name in load_file(tmp_path / "model.safetensors"))
    session = JudgeSession(HeadlineJudge.from_pretrained(tmp_path))
    true, _, false, broken = session.verdicts([(row["article"], row["headline"]) for row in GRADED])
    assert true.faithfulness > 0.8 > 0.2 > false.faithfulness and broken.faithfulness > 0.8 > 0.2 > broken.soundness
    assert true.fitness["plain"] > 0.7 > 0.3 > true.fitness["humor"]
    assert [each["grave"] > 0.5 for each in session.topics([ZOO, BANK])] == [False, True]


def test_a_recipe_trains_a_judge_which_travels_with_a_pushed_writer(new_judge, trained, tmp_path, hub):
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in GRADED + FLAGGED))
    recipe = {"architecture": "judge", "model": {"backbone": new_judge().config.backbone}, "eight_bits": "."}
    recipe |= {"arguments": {"max_steps": 2}, "stages": [{"name": "all", "train": "rows.jsonl"}]}
    (tmp_path / "judge.yaml").write_text(yaml.safe_dump(recipe))
    assert main(["train", str(tmp_path / "judge.yaml"), "--output", str(tmp_path / "out")]) == 0
    trained.config.judge = str(tmp_path / "out/final")
    trained.push_to_hub("desk/judged")
    pulled, pair = load_model("desk/judged"), [(ZOO, "Zoo opens house")]
    assert pulled.config.judge != trained.config.judge
    assert pulled.judge_session().verdicts(pair) == trained.judge_session().verdicts(pair)


def test_a_row_with_no_grade_is_refused(new_judge, arguments):
    with pytest.raises(ValueError, match="needs a 'grade'"):
        JudgeTrainer(new_judge(), arguments(), Dataset.from_list(ROWS[:1]))


class Scripted:
    """Stands in for a `JudgeSession`, with the given doubts."""

    def __init__(self, doubts=lambda _: False, fit=1.0, topic=None, where=""):
        self.doubts, self.fit, self.topic, self.where = doubts, fit, topic, where

    def verdicts(self, pairs):
        probs = [0.1 if self.doubts(headline) else 0.9 for _, headline in pairs]
        return [Verdict(each, each, {"plain": each, "humor": each * self.fit}) for each in probs]

    def topics(self, passages):
        names = "grave", "child", "personal"
        return [{name: float(name == self.topic and self.where in text) for name in names} for text in passages]


@pytest.fixture
def judged(trained):
    def build(model=trained, **script):
        model.judge_session = lambda *_: Scripted(**script)
        return pipeline("stylistic-headline", model=model)

    return build


@pytest.mark.parametrize("script", [{"doubts": lambda text: text != ROWS[0]["headline"]}, {"fit": 0.01}])
def test_a_doubted_or_unfit_joke_gives_way_to_plain(judged, script):
    (result,) = judged(**script)(ZOO, style="humor")
    assert (result["headline"], result["style"], result["faithfulness"]) == (ROWS[0]["headline"], "humor", 0.9)
    assert result["fallback"] and not result["sober"]


def test_a_doubted_plain_headline_gives_way_to_another(judged):
    (result,) = judged(doubts=lambda text: text == ROWS[0]["headline"])(ZOO)
    assert result["headline"] != ROWS[0]["headline"] and result["faithfulness"] == 0.9


def test_both_models_refuse_when_everything_is_doubted(judged, trained, porlhg):
    for model in (trained, porlhg):
        with pytest.raises(ValueError, match="no headline that passed the checks"):
            judged(model, doubts=lambda _: True)(ZOO)


def test_score_reports_the_verdict(judged):
    pipe = judged(doubts=lambda text: "shuts" in text)
    found = [pipe.score(*each) for each in (("Zoo opens house", ZOO), ("Zoo shuts house", ZOO), ("Zoo shuts house",))]
    assert [(each["faithfulness"], each["doubtful"]) for each in found] == [(0.9, False), (0.1, True), (None, None)]


def test_taste_comes_from_the_whole_article(judged, trained, porlhg):
    for model in (trained, porlhg):
        pipe = judged(model, topic="grave", where="never walk")
        assert pipe(f"{ZOO} " * 60 + "The keeper will never walk again.")[0]["sober"]
        assert not pipe(f"{ZOO} {STORY} Killer whales came too.")[0]["sober"]


@pytest.mark.parametrize("style", ["humor", ["plain", "clickbait"]])
def test_a_playful_style_waits_for_passages_with_no_alarming_word(judged, style):
    ending = "The keeper is with the angels now."
    assert not may_be_tragic(ending)
    results = judged(topic="grave", where="angels")(f"{ZOO} " * 60 + ending, style=style)
    assert results[-1]["sober"] and results[-1]["fallback"]


def test_the_judge_reads_no_passage_that_it_does_not_need():
    def read(story, **options):
        judge, seen = Scripted(topic="grave", where="crash"), []
        topics, judge.topics = judge.topics, lambda passages: seen.extend(passages) or topics(passages)
        taste_of([story], judge, **options)
        return len(seen)

    light = " ".join(f"The zoo opened gate number {number} today." for number in range(40))
    assert read(light) == len(split_passages(light)) > 2
    assert (read(light, skims=True), read(f"A crash. {light}"), read(f"{light} A crash.")) == (1, 1, 2)


@pytest.mark.parametrize("topic", ["child", "personal"])
@pytest.mark.parametrize("sober", ["auto", False])
def test_romance_alone_gives_way_for_a_child_or_two_people(judged, topic, sober):
    results = judged(topic=topic)(ZOO, style=["humor", "romance"], sober=sober)
    assert [(each["fallback"], each["sober"]) for each in results] == [(False, False), (True, False)]


def test_a_taught_style_must_be_true_sound_and_unlike_plain():
    def candidate(faithfulness, soundness, contrast):
        verdict = Verdict(faithfulness, soundness, {"plain": 0.1})
        return Candidate(View(0), [40], "Zoo be open", "", -1.0, 0.0, 0.5, "pirate", verdict=verdict, contrast=contrast)

    cases = (0.9, 0.6, 10.0), (0.5, 0.5, 10.0), (0.9, 0.2, 10.0), (0.9, 0.6, -1.0)
    assert [candidate(*case).is_publishable() for case in cases] == [True, False, False, False]
    assert replace(candidate(0.9, 0.2, 10.0), has_dialect=True).is_publishable()
    assert candidate(0.9, 0.6, 10.0).score > candidate(0.9, 0.6, 2.0).score
