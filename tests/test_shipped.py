"""The shipped checkpoint, on stories it has not seen."""

import os
import re
import subprocess
import sys
import zlib
from itertools import combinations
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from stories import BUSINESS, SCIENCE, STORY, TRAGEDY
from transformers import AutoConfig, AutoTokenizer

from hf_headlines import checkpoint_path
from hf_headlines.modeling.generation.phrasebook import Phrasebook
from hf_headlines.modeling.generation.reranking import is_doubtful
from hf_headlines.modeling.storage.card import model_card
from hf_headlines.modeling.storage.styles import FAST_BASE, base_digest
from hf_headlines.pipeline import load_pipeline
from hf_headlines.processing.form import words_apart

ORDINARY = [STORY, BUSINESS, SCIENCE]


def texts(results):
    return [result["headline"] for result in results]


@pytest.fixture(scope="module")
def written(shipped):
    return shipped(ORDINARY, style=shipped.styles, batch_size=3)


def test_styles_give_different_headlines_from_the_articles_names_and_numbers(shipped, written):
    assert shipped.styles == ["plain", "clickbait", "humor", "romance"]
    for story, results in zip(ORDINARY, written, strict=True):
        styled = [result for result in results if not result["fallback"]]
        assert len(set(texts(styled))) == len(styled) >= 2
        assert not any(is_doubtful(result["faithfulness"]) for result in results)
        for headline in texts(results):
            assert "[" not in headline and headline[0].isupper()
            assert all(word in story for word in re.findall(r"(?<=[a-z,] )[A-Z]\w+|\d+", headline))


def test_a_batch_changes_no_headline(shipped, written):
    assert texts(shipped(BUSINESS, style=shipped.styles)) == texts(written[1])


def test_the_checkpoints_tokenizer_serves_as_the_processor_does(shipped, written):
    tokenizer, model = AutoTokenizer.from_pretrained(checkpoint_path()), shipped.model
    inputs = tokenizer(BUSINESS, text_target=written[1][0]["headline"], truncation=True, return_tensors="pt")
    assert tokenizer.decode(model.generate(**inputs)[0], skip_special_tokens=True).strip() == written[1][0]["headline"]
    astray = tokenizer(SCIENCE, text_target=written[1][0]["headline"], return_tensors="pt")
    with torch.no_grad():
        assert model(**inputs).loss < model(**astray).loss / 2
    assert len(tokenizer(STORY * 100, truncation=True)["input_ids"]) == 1024


@pytest.mark.slow
def test_a_very_long_article_gets_its_headline(shipped):
    assert "bike" in shipped(STORY + " Residents will be asked for their views." * 24_000)[0]["headline"]


@pytest.mark.parametrize(
    "story", [TRAGEDY, "A gunman opened fire at a school in Ohio, leaving nine children in critical condition."]
)
def test_a_tragedy_gets_a_plain_headline(shipped, story):
    results = shipped(story, style=shipped.styles)
    assert len(set(texts(results))) == 1
    assert [(result["sober"], result["fallback"]) for result in results] == [(True, False)] + [(True, True)] * 3


def test_a_stray_quotation_mark_in_every_candidate_still_leaves_a_headline(shipped):
    assert shipped("O' Leary and O' Neill sold O' Brien's bakery to O' Hara on Monday.")[0]["headline"]


def test_no_romance_is_written_about_a_child(shipped):
    (result,) = shipped("A 12-year-old chess player beat a grandmaster in Oslo on Friday.", style="romance")
    assert result["fallback"] and not result["sober"]
    (result,) = shipped("Lego has launched a new website to attract children to its toys.", style="romance")
    assert result["fallback"] or "children" not in result["headline"]


@pytest.mark.slow
def test_sober_and_strength_override(shipped, written):
    plain = texts(written[0][:1])
    assert texts(shipped(STORY, style="humor", sober=True)) == plain
    assert texts(shipped(STORY, style="humor", strength=0)) == plain
    assert not shipped(TRAGEDY, style="clickbait", sober=False)[0]["sober"]


@pytest.mark.slow
def test_controls_combine(shipped):
    headlines = texts(shipped(STORY, style="clickbait", num_headlines=3, max_chars=70, keywords=["parking"]))
    assert len(headlines) == 3 and all(len(text) <= 70 and "parking" in text.lower() for text in headlines)
    assert all(words_apart(*pair) > 1 for pair in combinations(headlines, 2))


def test_a_length_limit_shortens_the_headline_and_ends_it_on_a_word_that_tells(shipped, written):
    (result,) = shipped(STORY, max_chars=45)
    assert len(result["headline"]) <= 45 < len(written[0][0]["headline"])
    assert result["headline"].split()[-1] in ("lanes", "million", "Portland")


@pytest.mark.slow
def test_a_template_is_filled_from_the_article(shipped):
    results = shipped(BUSINESS, template="Why [noun] matters", num_headlines=2)
    fills = [re.fullmatch(r"Why (\w+) matters", text)[1] for text in texts(results)]
    assert len(set(fills)) == 2 and all(fill in BUSINESS for fill in fills)
    assert texts(shipped(BUSINESS, template="Why [noun] raised its forecast")) == ["Why Nintendo raised its forecast"]


@pytest.mark.slow
def test_sampling_passes_through(shipped):
    torch.manual_seed(0)
    assert len({shipped(STORY, do_sample=True, temperature=1.5)[0]["headline"] for _ in range(4)}) > 1


def test_scoring_an_editors_headline(shipped):
    headline = "Seattle to spend $15 million on bike lanes"
    expected = {
        "characters": len(headline),
        "style": "plain",
        "unsupported": ["Seattle", "$15 million"],
        "doubtful": True,
    }
    result = shipped.score(headline, STORY)
    assert 0 < result.pop("popularity") < 1 and result.pop("faithfulness") < 0.5 and result == expected
    assert not shipped.score("Portland Council Votes To Spend $12M On Bike Lanes", STORY)["doubtful"]
    trial = "A treasurer stole $480,000, prosecutors told a jury. Gerald Fenwick has pleaded not guilty to fraud."
    assert [shipped.score(f"Fenwick pleads {plea}", trial)["doubtful"] for plea in ("guilty", "not guilty")] == [
        True,
        False,
    ]
    assert shipped.score("You won't believe what this city just did")["style"] == "clickbait"


@pytest.mark.slow
@pytest.mark.parametrize(
    "article",
    [BUSINESS, " ".join([STORY] * 1000), "Floods. Rain. Wind. Sun. Snow. Markets. Rally.", "Wow. Yes. " + SCIENCE],
    ids=["one sentence", "2,000 sentences", "only single words", "some single words"],
)
def test_porlhg_writes_for_any_shape_of_article(popular, article):
    (result,) = popular(article)
    assert result["headline"] and result["sentence"] in article and 0 < result["popularity"] < 1


@pytest.mark.slow
def test_porlhg_forces_no_keyword_into_a_sentence_that_lacks_it(popular):
    (results,) = popular.try_each([STORY], keywords=["parking"], max_chars=80)
    assert isinstance(results, ValueError) or "parking" in results[0]["sentence"]


@pytest.mark.slow
def test_porlhg_has_the_same_controls_and_guards(popular, shipped):
    results = popular(STORY, num_headlines=3, max_chars=60, keywords=["Portland"])
    assert len(set(texts(results))) == 3 and all(len(text) <= 60 and "Portland" in text for text in texts(results))
    pasted = "By Staff Reporter\r\n\r\n" + STORY.replace(" despite", "\r\ndespite")
    assert [texts(each) for each in popular([pasted, BUSINESS], batch_size=2)] == [
        texts(popular(STORY)),
        texts(popular(BUSINESS)),
    ]
    assert popular(TRAGEDY)[0]["sober"]
    assert shipped.score(results[0]["headline"])["popularity"] == pytest.approx(results[0]["popularity"], abs=1e-5)


def test_the_first_command_prints_a_headline_and_no_warning(shipped):
    story = Path(__file__).parents[1] / "examples" / "story.txt"
    command = [sys.executable, "-m", "hf_headlines_cli", "generate", story]
    settings = {"TRANSFORMERS_VERBOSITY": "warning", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | settings)
    assert "bike lanes" in done.stdout
    assert "generation config" not in done.stderr and "progress bars" not in done.stderr


def test_the_readme_shows_real_output(shipped, capsys, monkeypatch):
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    code, output = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", readme, re.DOTALL).groups()
    monkeypatch.setattr("transformers.pipeline", lambda task: shipped)
    exec(code, {})
    # A style's best candidates are so close that another processor's rounding swaps them. So each line must be one that
    # the model stands by in that style, and on the subject of the line that it writes here.
    story = (Path(__file__).parents[1] / "examples" / "story.txt").read_text(encoding="utf-8")
    for printed, shown in zip(capsys.readouterr().out.splitlines(), output.splitlines(), strict=True):
        style, headline = shown.split(maxsplit=1)
        score = shipped.score(headline, story)
        assert (printed.split()[0], score["style"], score["doubtful"]) == (style, style, False)
        assert len(set(printed.split()) & set(headline.split())) >= (6 if style == "plain" else 2)


def test_a_pun_is_found_by_the_storys_subject(shipped):
    story = "The airline will add twelve routes next summer after a record year for passenger numbers."
    phrases = Phrasebook.shipped().find(story, 16, shipped.model.processor.headline_words)
    assert len(set(phrases)) == 16 and re.search("off|wings|fl[yi]|land|soar", " ".join(phrases))


@pytest.mark.slow
def test_the_fast_model_is_guarded_and_takes_the_styles_of_its_base(shipped, tmp_path):
    fast = load_pipeline("s-shg-fast")
    assert base_digest(fast.model.delta_state_dict(), fast.model.config) == FAST_BASE
    assert fast(TRAGEDY, style="humor")[0]["sober"] and not is_doubtful(fast(STORY, style="romance")[0]["faithfulness"])
    fast.model.save_style("humor", tmp_path)
    with pytest.raises(ValueError, match="the model s-shg-fast"):
        shipped.load_style(tmp_path, name="other")


@pytest.mark.slow
def test_porlhg_names_the_defaults_weights_and_does_not_copy_them(shipped, popular):
    assert not [name for name in load_file(Path(checkpoint_path("porl-hg"), "model.safetensors")) if "backbone" in name]
    ours, theirs = popular.model.delta_state_dict(), shipped.model.delta_state_dict()
    assert len(shared := ours.keys() & theirs.keys()) > 500 and all(ours[name].equal(theirs[name]) for name in shared)


@pytest.mark.parametrize("name", ["s-shg", "porl-hg"])
def test_a_shipped_card_opens_with_the_one_template(name):
    card = (Path(__file__).parents[1] / "model_cards" / f"{name}.md").read_text(encoding="utf-8")
    assert card.startswith(str(model_card(AutoConfig.from_pretrained(checkpoint_path(name)), name)).strip())


def test_shipped_weights_leave_the_wheel_under_90_mb():
    files = [path for path in Path(checkpoint_path()).parent.rglob("*") if path.is_file()]
    assert sum(len(zlib.compress(path.read_bytes(), 1)) for path in files) < 86e6  # The tagger and the code take 3.5.
