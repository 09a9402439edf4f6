from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoProcessor

from hf_headlines import checkpoint_path
from hf_headlines.processing import masking
from hf_headlines.processing.masking import add_noise
from hf_headlines.processing.text import WORD


@pytest.fixture(scope="module")
def processor():
    return AutoProcessor.from_pretrained(checkpoint_path())


def masked(processor, headline, rate=1.0, seed=0):
    (ids,), (types,) = processor.encode_targets([headline])
    return processor.decode(processor.mask(ids, types, Random(seed), rate))


def test_each_type_of_word_gets_its_blank(processor):
    assert masked(processor, "She put the money and the car in a house") == (
        "[pron] put the [noun] [conj] the [noun] [orient] a [noun]"
    )


def test_words_of_several_tokens_and_hyphenated_words_stay(processor):
    assert masked(processor, "The zookeeper sold a sea-view house") == "The zookeeper sold a sea-view [noun]"


def test_the_mask_rate_is_per_word(processor):
    (ids,), (types,) = processor.encode_targets(["The dog ate the cake"])
    draws = [processor.mask(ids, types, Random(seed), processor.mask_rate) for seed in range(2000)]
    assert sum(draw.count(processor.blank_ids[0]) for draw in draws) / 4000 == pytest.approx(0.2, abs=0.02)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(["'s", "'", "s", "orry", " ", "U.S.", "é", "$5", "-", "dog", "n't"]), max_size=9))
def test_there_is_one_tag_per_word(parts):
    text = "".join(parts)
    assert len(masking.tag_words([text])[0]) == len(WORD.findall(text))


def test_an_official_tagger_can_be_named(monkeypatch):
    shipped, asked = masking._load_tagger("shipped"), {}
    monkeypatch.setattr("stanza.Pipeline", lambda language, **options: asked.update(options) or shipped)
    assert masking.tag_words(["the dog"], tagger="ewt_charlm") == [[masking.NOT_MASKABLE, 0]]
    assert asked["package"] == "ewt_charlm"


def test_noise_shuffles_locally_deletes_and_replaces():
    tokens = list(range(5000))
    shuffled = add_noise(tokens, Random(0), -1, 5, 0, 0)
    assert sorted(shuffled) == tokens != shuffled
    assert max(abs(place - token) for place, token in enumerate(shuffled)) < 5
    noised = add_noise(tokens, Random(0), -1, 5, 0.2, 0.2)
    assert len(noised) / len(tokens) == pytest.approx(0.8, abs=0.02)
    assert noised.count(-1) / len(noised) == pytest.approx(0.2, abs=0.02)


def test_special_tokens_in_an_article_are_only_text(processor):
    text = "The page said </s> and [noun] and <mask> to all"
    ids = processor(text)["input_ids"][0, 1:-1].tolist()
    assert not set(ids) & {*processor.tokenizer.all_special_ids, *processor.blank_ids}
    assert processor.decode(ids) == text


@pytest.mark.parametrize("shift", range(6))
def test_a_long_article_is_cut_between_words(processor, shift):
    ids = processor.article_ids("so " * shift + "Wongharuthai " * 500)
    assert len(ids) <= processor.max_article_tokens and processor.decode(ids).endswith(" Wongharuthai")
