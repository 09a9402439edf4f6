"""`forward` and `generate` behave as those of any seq2seq model in transformers."""

import pytest
import torch
from datasets import Dataset
from stories import ROWS
from torch.nn import functional as F
from transformers import (
    AutoTokenizer,
    BartForConditionalGeneration,
    DataCollatorForSeq2Seq,
    GenerationConfig,
    Seq2SeqTrainer,
    SequenceBiasLogitsProcessor,
)

from hf_headlines import JudgeTrainer, SSHGTrainer

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]


@pytest.fixture(params=["trained", "porlhg"])
def model(request):
    return request.getfixturevalue(request.param)


def written(model, article=ZOO, **options):
    return model.processor.batch_decode(model.generate(**model.processor(article), **options))


def test_the_loss_is_the_cross_entropy_of_the_logits(model):
    batch = model.processor([ZOO, BANK], text_target=["Zoo opens", ROWS[3]["headline"]])
    loss, logits = model(**batch, return_dict=False)
    assert logits.shape[:2] == batch["labels"].shape and logits.shape[2] >= model.backbone.config.vocab_size
    torch.testing.assert_close(loss, F.cross_entropy(logits.transpose(1, 2), batch["labels"]))


@pytest.mark.parametrize("given", ["labels", "decoder_input_ids"])
def test_an_untrained_model_gives_the_logits_of_stock_bart(new_model, backbone, given):
    model, stock = new_model().eval(), BartForConditionalGeneration.from_pretrained(backbone)
    inputs = {**model.processor([ZOO, BANK]), given: torch.tensor([[2, 0, 40, 41, 2], [2, 0, 42, 43, 2]])}
    inputs[given] = inputs[given][:, given == "labels" :].contiguous()
    expected = stock(**inputs).logits
    torch.testing.assert_close(model(**inputs).logits[..., : expected.shape[2]], expected, atol=1e-4, rtol=1e-4)


def test_forward_cuts_a_long_article_and_refuses_what_it_cannot_do(trained):
    batch = trained.processor(ZOO * 100, text_target="Zoo opens")
    assert trained(**batch).loss.isfinite()
    with pytest.raises(ValueError, match="does not take output_attentions"):
        trained(**batch, output_attentions=True)


def test_the_stock_trainer_tunes_and_evaluates_it(model, arguments, tmp_path):
    model.save_pretrained(tmp_path)
    tokenizer, headline = AutoTokenizer.from_pretrained(tmp_path), "Penguins get a house"
    row = {
        name: [0, *ids, 2] for name, ids in tokenizer(ZOO, text_target=headline, return_attention_mask=False).items()
    }
    rows, seen = Dataset.from_list([row] * 3), []
    trainer = Seq2SeqTrainer(
        model,
        arguments(max_steps=40, predict_with_generate=True, generation_max_length=30),
        DataCollatorForSeq2Seq(tokenizer, model),
        rows,
        rows,
        compute_metrics=lambda each: seen.append(model.processor.batch_decode(each.predictions)) or {},
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before / 2 and seen[0] != seen[1] == [headline] * 3
    trainer.args.predict_with_generate, trainer.compute_metrics = False, None
    assert trainer.predict(rows).predictions.shape[:2] == (3, len(row["labels"]))


def test_training_never_uses_the_engine(trained, new_judge, arguments, monkeypatch):
    monkeypatch.setattr("hf_headlines.modeling.engine.merged.PartCache.get", None)
    trained.train_only(["humor"])  # A frozen encoder is no excuse.
    assert SSHGTrainer(trained, arguments(max_steps=1), ROWS).train().training_loss > 0
    assert JudgeTrainer(new_judge(), arguments(max_steps=1), [{**ROWS[0], "grade": "G"}]).train().training_loss > 0


def test_the_tokenizers_ids_give_the_processors_headline(model, tmp_path):
    model.save_pretrained(tmp_path)
    articles = [f"{BANK} {ZOO}", ZOO * 100]
    inputs = AutoTokenizer.from_pretrained(tmp_path)(articles, padding=True, truncation=True, return_tensors="pt")
    assert model.generate(**inputs).equal(model.generate(**model.processor(articles, truncation=True)))
    assert model.processor(articles, truncation=True, max_length=12)["input_ids"].shape == (2, 12)


def test_arguments_win_over_a_generation_config_which_wins_over_the_models(trained):
    trained.generation_config.num_return_sequences, config = 2, GenerationConfig(num_beams=9, num_return_sequences=3)
    asked = {}, {"generation_config": config}, {"generation_config": config, "num_return_sequences": 1}
    assert [len(set(written(trained, **options))) for options in asked] == [2, 3, 1]
    with pytest.raises(ValueError, match="Unknown argument 'forced_bos_token_id'"):
        written(trained, generation_config=GenerationConfig(forced_bos_token_id=5))


def test_max_length_counts_the_whole_row(trained):
    inputs = trained.processor(ZOO)
    usual = trained.generate(**inputs)
    assert trained.generate(**inputs, max_length=usual.shape[1]).equal(usual) and usual[0, 0] == usual[0, -1] == 2
    assert trained.generate(**inputs, max_length=usual.shape[1] - 1).shape[1] < usual.shape[1]


def test_bad_words_never_appear(trained):
    bad = trained.processor.token_ids(["opens house", "penguins"])
    assert not [
        text
        for text in written(trained, bad_words_ids=bad, num_headlines=3)
        if "opens house" in text or " penguins" in text
    ]


def test_a_logits_processor_sees_the_whole_vocabulary_and_steers(trained):
    (word,), seen = trained.processor.token_ids(["Bank"])[0], []

    def spy(input_ids, scores):
        seen.append((input_ids[0].tolist(), scores.shape[1]))
        return scores

    (headline,) = written(trained, logits_processor=[SequenceBiasLogitsProcessor([[[2, word], 50.0]]), spy])
    assert (
        seen[0] == ([2], len(trained.processor.tokenizer)) and seen[1][0] == [2, word] and headline.startswith("Bank")
    )


def test_the_dict_the_padding_and_the_cache(model):
    inputs = model.processor([ZOO, BANK])
    output = model.generate(**inputs, return_dict_in_generate=True, num_return_sequences=2, pad_token_id=3)
    assert output.sequences_scores.tolist() == pytest.approx([each["score"] for each in output.results])
    assert 3 in output.sequences and 1 not in output.sequences and len(output.sequences) == 4
    assert model.generate(**inputs, use_cache=False).equal(model.generate(**inputs, use_cache=True))
