import pytest
from stories import ROWS
from transformers import AutoTokenizer, BertConfig, BertModel, GPT2Config, GPT2LMHeadModel

from hf_headlines.evaluation import metrics
from hf_headlines.evaluation.classifiers import BertJudge, FluencyJudge, NgramJudge
from hf_headlines.evaluation.report import lead_sentence

PLAIN, HUMOR = ROWS[3]["headline"], ROWS[1]["headline"]
EXAMPLES = {"plain": [PLAIN] * 800, "humor": [HUMOR] * 800}


def saved(model, backbone, folder):
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(backbone).save_pretrained(folder)
    return str(folder)


def test_word_measures_on_worked_examples():
    scores = metrics.rouge(["Banks cut rates"], ["bank cuts its rates today"])
    assert scores == pytest.approx({"R-1": 75, "R-2": 100 / 3, "R-L": 75})
    assert metrics.bleu([PLAIN.upper()], [PLAIN]) == pytest.approx(100)
    assert metrics.distinct(["a b a b", "a b"], 2) == 50
    assert metrics.commonest(["a b c", "x a b", "y z"], 2) == pytest.approx(200 / 3)
    assert metrics.commonest(["a b c", "x a b", "y z"], 2, opening=True) == pytest.approx(100 / 3)


def test_the_lead_sentence_survives_an_abbreviation():
    assert lead_sentence("The U.S. Senate met. It voted.") == "The U.S. Senate met."


def test_the_ngram_judge_ignores_case_and_final_punctuation():
    assert NgramJudge(EXAMPLES).in_style([HUMOR.upper() + "!", PLAIN], "humor") == [True, False]


def test_the_bert_judge_learns_a_style(backbone, tmp_path):
    config = BertConfig(vocab_size=700, hidden_size=64, num_hidden_layers=1, num_attention_heads=2, pad_token_id=1)
    judge = BertJudge(EXAMPLES, saved(BertModel(config), backbone, tmp_path))
    assert judge.in_style([HUMOR, PLAIN], "humor") == [True, False]


def test_perplexity_prefers_the_order_it_was_trained_on(backbone, tmp_path):
    model = GPT2LMHeadModel(GPT2Config(vocab_size=700, n_embd=64, n_layer=1, n_head=2, eos_token_id=2, bos_token_id=0))
    judge = FluencyJudge(EXAMPLES["plain"], saved(model, backbone, tmp_path))
    assert judge.perplexity([PLAIN]) < judge.perplexity([" ".join(reversed(PLAIN.split()))])
