"""The pipeline's contract, on a tiny model."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from datasets import Dataset
from stories import ROWS, STORY
from transformers import pipeline

from hf_headlines.modeling.generation.angles import other_angles
from hf_headlines.modeling.generation.decoding import ArticleBatch
from hf_headlines.modeling.layers.adapters import style_weights
from hf_headlines.processing.lexicon import banned_pattern
from hf_headlines.processing.salience import Salience, stems_of

ZOO, BANK = ROWS[0]["article"], ROWS[3]["article"]


@pytest.fixture
def pipe(trained):
    return pipeline("stylistic-headline", model=trained)


def texts(results):
    return [result["headline"] for result in results]


def test_each_style_writes_what_it_was_taught(pipe):
    assert texts(pipe(ZOO, style=["plain", "humor", "romance"])) == [row["headline"] for row in ROWS[:3]]


def test_generate_gives_rows_by_article_then_style(trained):
    rows = trained.generate(**trained.processor([ZOO, BANK]), style=["plain", "humor"])
    assert trained.processor.batch_decode(rows) == [ROWS[row]["headline"] for row in (0, 1, 3, 4)]


def test_it_prints(pipe):
    assert "SSHGForConditionalGeneration" in repr(pipe)


@pytest.mark.parametrize("kind", ["trained", "porlhg"])
@pytest.mark.parametrize(
    "options",
    [
        {"dtype": "float16"},
        {"dtype": torch.bfloat16},
        {"device": "cpu"},
        {"device_map": "auto"},
        {"device_map": {"": "cpu"}},
    ],
    ids=str,
)
def test_it_loads_in_any_precision_and_on_any_device(request, tmp_path, kind, options):
    request.getfixturevalue(kind).save_pretrained(tmp_path)
    pipe = pipeline("stylistic-headline", model=tmp_path, **options)
    assert str(options.get("dtype", "float32")) in str(pipe.dtype) and pipe(ZOO)[0]["headline"].startswith("Zoo opens")
    assert pipe.score("Zoo opens house", ZOO)["style"] in pipe.styles


def test_it_loads_and_writes_in_inference_mode_and_can_then_train(trained, tmp_path):
    trained.save_pretrained(tmp_path)
    with torch.inference_mode():
        pipe = pipeline("stylistic-headline", model=str(tmp_path))
        assert texts(pipe(ZOO)) == [ROWS[0]["headline"]]
    assert texts(pipe(BANK)) == [ROWS[3]["headline"]]
    pipe.model(**pipe.processor(ZOO, text_target="Zoo opens")).loss.backward()


def test_cache_dir_and_local_files_only_reach_every_download(trained, hub, tmp_path):
    trained.push_to_hub("desk/cached")
    options = {"model": "desk/cached", "cache_dir": str(tmp_path / "own")}
    with pytest.raises(ValueError, match="in reach"):
        pipeline("stylistic-headline", local_files_only=True, **options)
    pipeline("stylistic-headline", **options)
    hub.requests.clear()
    assert texts(pipeline("stylistic-headline", local_files_only=True, **options)(ZOO)) == [ROWS[0]["headline"]]
    assert not hub.requests and not list((tmp_path / "cache").glob("*/snapshots/*/model.safetensors"))


def test_other_tasks_are_left_alone(backbone):
    assert len(pipeline("feature-extraction", model=backbone)("Zoo opens")[0][0]) == 32


def test_truncation_and_generate_kwargs(pipe, trained):
    with pytest.raises(ValueError, match="truncation is False"):
        pipe([ZOO * 40], truncation=False)
    assert texts(pipe(ZOO + " " * 2_000_000, truncation=True)) == [ROWS[0]["headline"]]
    assert len(pipe(ZOO, generate_kwargs={"num_return_sequences": 2})) == 2
    assert len(pipeline("stylistic-headline", model=trained, generate_kwargs={"num_return_sequences": 3})(ZOO)) == 3


@pytest.mark.parametrize("batch_size", [1, 2, 8])
@pytest.mark.parametrize("kind", [list, tuple, iter, lambda rows: Dataset.from_dict({"text": rows})["text"]])
def test_several_articles_give_one_list_each(pipe, batch_size, kind):
    results = pipe(kind([ZOO, BANK, ZOO]), batch_size=batch_size)
    assert [texts(each) for each in results] == [[ROWS[row]["headline"]] for row in (0, 3, 0)]


def test_an_empty_list_gives_an_empty_list(pipe):
    assert pipe([]) == []


def test_threads_do_not_swap_styles(pipe):
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda row: pipe(ZOO, style=row["style"])[0]["headline"], ROWS[:3] * 3)
    assert list(results) == [row["headline"] for row in ROWS[:3] * 3]


def test_a_model_with_no_judge_still_spares_a_late_death(pipe):
    assert pipe(ZOO * 40 + " A keeper died.", style="humor")[0]["sober"]


def test_a_bad_article_does_not_stop_its_batch(pipe):
    first, second, third = pipe.try_each([ZOO, "Hello", BANK])
    assert texts(first + third) == [ROWS[0]["headline"], ROWS[3]["headline"]] and "too short" in str(second)


def test_search_options_take_effect(pipe):
    def length(**options):
        return len(pipe.model.processor.token_ids([pipe(ZOO, **options)[0]["headline"]])[0])

    (word,) = pipe.model.processor.token_ids([" house"])[0]
    assert "house" not in pipe(ZOO, suppress_tokens=[word])[0]["headline"].split()
    assert length(min_new_tokens=length() + 2) >= length() + 2
    assert pipe(ZOO, length_penalty=0.0)[0]["score"] != pipe(ZOO)[0]["score"]
    assert texts(pipe(ZOO, do_sample=True, top_k=1)) == texts(pipe(ZOO, num_beams=1)) == [ROWS[0]["headline"]]


def test_an_avoided_word_is_absent_in_every_form(pipe):
    assert not [
        text
        for text in texts(pipe(ZOO, avoid=["Open", "penguin"], num_headlines=2))
        if re.search(r"(?i)\b(opens?|opened|penguins?)\b", text)
    ]


@pytest.mark.parametrize(
    ("text", "banned"),
    [("Slammed", True), ("bikes-lanes", True), ("denies", True), ("US", True), ("uses", False), ("Islam", False)],
)
def test_what_counts_as_an_avoided_word(text, banned):
    assert bool(banned_pattern(["slam", "bike lane", "deny", "us"]).search(text)) == banned


def test_min_chars_and_title_case(pipe):
    assert len(pipe(ZOO, min_chars=len(ROWS[0]["headline"]) + 1)[0]["headline"]) > len(ROWS[0]["headline"])
    assert texts(pipe(ZOO, case="title")) == ["Zoo Opens House for Penguins"]


def test_a_keyword_that_the_article_lacks_is_reported(pipe):
    assert pipe(ZOO, keywords=["rates", "zoo"])[0]["unsupported"] == ["rates"] and pipe(ZOO)[0]["unsupported"] == []


def test_attention_to_a_sentence_changes_what_is_written(trained, monkeypatch):
    monkeypatch.setattr("hf_headlines.modeling.generation.decoding.FOCUS", 20.0)
    batch, plain = ArticleBatch(trained, [f"{ZOO} {BANK}"]), style_weights(trained.config, 0)
    (tokens,) = trained.processor.token_ids([ROWS[3]["headline"]])
    on_zoo, on_bank = batch.log_likelihoods([(batch.focused(0, each), tokens) for each in (ZOO, BANK)], plain)
    assert on_bank > on_zoo + 0.1


def test_other_angles_are_new_facts_and_no_quotations():
    facts = [
        "The bank cut rates and said prices were falling across the land.",
        "The zoo opened a house for penguins, the zoo said today.",
    ]
    opening = " ".join([ZOO, '"We are all so very glad about rates and prices now," he said.', *reversed(facts)])
    assert other_angles(opening, Salience(dict.fromkeys(stems_of(opening), 0.5)), 3) == facts


def test_an_untrained_model_still_writes(new_model):
    model = new_model().eval()
    assert model.write([STORY], style="romance")[0][0]["headline"]


@pytest.mark.parametrize(
    ("article", "options", "cause"),
    [
        ("", {}, "article is empty"),
        ([ZOO, " "], {}, "Article 2 of 2: The article is empty"),
        (None, {}, "must be a string"),
        (ZOO, {"style": "noir"}, "Unknown style 'noir'.*plain, clickbait, humor, romance"),
        (ZOO, {"style": []}, "at least one style"),
        (ZOO, {"stlye": "humor"}, "Unknown argument 'stlye'"),
        (ZOO, {"num_headlines": 0}, "num_headlines"),
        (ZOO, {"num_beams": 0}, "num_beams"),
        (ZOO, {"strength": float("nan")}, "strength"),
        (ZOO, {"case": "upper"}, "case must"),
        (ZOO, {"min_chars": 50, "max_chars": 40}, "more than max_chars"),
        (ZOO, {"keywords": [f"word{n}" for n in range(50)]}, "50 entries, over the limit"),
        (ZOO, {"keywords": "penguins", "avoid": "penguin"}, "both asked for and to be avoided"),
        (ZOO, {"sober": "yes"}, "sober"),
        (ZOO, {"max_chars": 3}, "no headline.*max_chars=3"),
        (ZOO, {"max_chars": 5, "keywords": ["penguins"]}, "do not fit"),
        (ZOO, {"template": "Why [verb] matters"}, r"unknown blank \[verb\]"),
        (ZOO, {"template": "Why [noun]s matter"}, "whole word"),
    ],
)
def test_mistakes_name_their_cause(pipe, article, options, cause):
    with pytest.raises(ValueError, match=cause):
        pipe(article, **options)
