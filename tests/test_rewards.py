"""S-SHG's policy gradient, the built-in rewards, and learning from clicks."""

from random import Random

import pytest
import torch
from stories import ROWS
from transformers import pipeline

from hf_headlines import SSHGTrainer, rewards
from hf_headlines.modeling.generation.judging import Verdict
from hf_headlines.training.learn_clicks import read_tests
from hf_headlines.training.policy_gradient import pet_shares
from hf_headlines_cli import main

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]


def planted(headlines):
    return [float("love" in headline) for headline in headlines]


def shuffled(headlines):
    return Random(str(headlines)).sample(planted(headlines), len(headlines))


def share_in_love(model):
    torch.manual_seed(0)
    inputs = model.processor([ZOO] * 300)
    zeros = torch.zeros(300, dtype=torch.long)
    drawn, _ = model.eval().sample(**inputs, style_ids=zeros + 2, limit_ids=zeros, cues=[[]] * 300)
    return sum(planted(model.processor.batch_decode(drawn))) / 300


def train(model, arguments, reward, steps=30, **options):
    model.train_only(["humor"])
    args = arguments(max_steps=steps, learning_rate=1e-2, logging_steps=5, per_device_train_batch_size=2)
    trainer = SSHGTrainer(
        model, args, [{"article": ZOO, "style": "humor"}] * 2, rewards={reward: 5.0}, samples=24, **options
    )
    trainer.train()
    return trainer


@pytest.mark.parametrize(("reward", "learns"), [(planted, True), (shuffled, False)])
def test_it_learns_a_planted_reward_but_not_a_shuffled_one(trained, arguments, reward, learns):
    before, plain = share_in_love(trained), trained.write([ZOO])
    train(trained, arguments, reward)
    after = share_in_love(trained)
    assert before < 0.15 and (after > 0.5 if learns else after < 0.2), after
    assert trained.write([ZOO]) == plain


def test_the_charge_for_drift_holds_the_style_near_its_start(trained, arguments):
    trainer = train(trained, arguments, planted, drift_cost=20.0)
    assert share_in_love(trained) < 0.25 and {"reward", "drift", "pet_phrases"} <= trainer.state.log_history[0].keys()
    assert 0 <= trainer.evaluate([{"article": ZOO, "style": "humor"}])["eval_reward"] < 0.5


def test_only_a_phrase_that_other_stories_get_too_is_a_pet():
    headlines = ["Zoo opens, shiver me", "Zoo opens grandly", "Zoo opens grandly", "Bank cuts rates, shiver me"]
    shares = pet_shares([*headlines, "Bank grandly cuts"], [ZOO] * 3 + [BANK] * 2, ["pirate"] * 4 + ["humor"])
    assert [share > 0 for share in shares] == [True, False, False, True, False]


def test_the_judges_rewards_give_nothing_for_an_invented_number(trained):
    class Trusting:
        def verdicts(self, pairs):
            return [Verdict(0.9, 0.8, {"humor": 0.5})] * len(pairs)

    trained.judge_session = Trusting
    texts = {"headlines": ["Zoo opens house", "Zoo opens 9 houses", ""], "articles": [ZOO] * 3, "styles": ["humor"] * 3}
    weights = {rewards.faithfulness: 1.0, rewards.verdict: 10.0}
    assert rewards.total_reward(weights, model=trained, references=[""] * 3, **texts) == pytest.approx([7.9, 0, 0])
    with pytest.raises(ValueError, match="rouge_1 needs a 'headline'"):
        rewards.total_reward({rewards.rouge_1: 1.0}, references=[""] * 3, **texts)


def write_tests(path, count=80):
    """Readers here click on penguins."""
    lines = ["Story;Headline;Impressions;Clicks"]
    for test in range(count):
        lines += [f'{test};Zoo opens penguins;"2,000";90', f"{test};Zoo opens house for {test};2000;30"]
    path.write_text("\n".join(lines))


def test_only_clear_wins_count_and_a_repeated_headline_is_added_up(tmp_path):
    rows = ["test,headline,impressions,clicks", "1,a,500,14", "1,b,1000,10", "1,a,500,16", "2,c,100,3", "2,d,100,2"]
    (tmp_path / "tests.csv").write_text("\n".join(rows))
    assert read_tests(tmp_path / "tests.csv", {}) == [[("a", "b")]]
    with pytest.raises(ValueError, match="Row 1 .* more clicks than impressions"):
        read_tests(tmp_path / "tests.csv", {"clicks": "impressions", "impressions": "clicks"})


@pytest.mark.parametrize("kind", ["trained", "porlhg"])
def test_learn_clicks_saves_a_checkpoint_that_ranks_by_them(request, kind, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("hf_headlines.training.learn_clicks.EPOCHS", 40)
    request.getfixturevalue(kind).save_pretrained(tmp_path / "model")
    write_tests(tmp_path / "tests.csv")
    command = ["learn-clicks", str(tmp_path / "tests.csv"), "--model", str(tmp_path / "model"), "--test", "story"]
    assert main([*command, "--output", str(tmp_path / "out")]) == 0
    assert "16 held-out pairs\nthis predictor: 1.000\nlonger wins: 0.000" in capsys.readouterr().out

    pipe = pipeline("stylistic-headline", model=str(tmp_path / "out"))
    usual, popular, sober = (
        pipe(ZOO, **each)[0] for each in ({}, {"popularity": 10}, {"popularity": 10, "sober": True})
    )
    assert popular["score"] > usual["score"] >= sober["score"]
    assert pipe.score(popular["headline"])["popularity"] >= pipe.score(usual["headline"])["popularity"]
    assert pipe.score("Zoo opens penguins")["popularity"] > pipe.score("Zoo opens house for 3")["popularity"]


def test_too_few_tests_and_no_predictor_are_refused(trained, tmp_path, capsys):
    write_tests(tmp_path / "tests.csv", 10)
    assert (
        main(["learn-clicks", str(tmp_path / "tests.csv"), "--test", "story", "--output", str(tmp_path / "out")]) == 1
    )
    assert "needs 50 pairs" in capsys.readouterr().err
    with pytest.raises(ValueError, match="needs a predictor"):
        trained.write([ZOO], popularity=1)
