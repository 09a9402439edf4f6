"""`add_style`: teach the model a new style from examples, and leave the other styles as they are."""

import gc
import hashlib
import json
import math
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import torch
from transformers import PrinterCallback, TrainingArguments, set_seed
from transformers.utils import is_torch_bf16_gpu_available

from ..atomic import check_is_free, staged
from ..data.resume import WorkFolder, last_whole_checkpoint
from ..evaluation.classifiers import ngram_classifier
from ..loading import available_device, load_model
from ..modeling.engine.kernels import has_bf16
from ..modeling.generation.generator import quick_headlines
from ..modeling.storage.styles import base_digest
from ..modeling.storage.weights import read_weights, write_weights
from ..processing.form import words_of
from ..processing.grounding import stated_share, unsupported_words
from ..processing.text import capitalise
from ..rewards import faithfulness, rouge_1
from .base_trainer import device_arguments
from .sshg_trainer import SSHGTrainer
from .style_data import Example, read_articles, read_examples
from .style_traits import marked_words, respellings, style_words, usually_spelt, without, without_stock_phrases

BATCH, LEARNING_RATE, STEPS, MAX_EPOCHS = 32, 1.5e-3, 80, 6
REWARD_STORIES, REWARD_LEARNING_RATE, REWARD_STEPS = 12, 1.5e-4, 24
DRIFT_COST = 0.1  # The classifier also likes style words in a jumble, so the grammar that pairs taught must be held.
ENOUGH_STYLE = 0.8  # The classifier's probability past which more earns nothing.
CHANGED_SHARE = 0.7
MAX_LINES, MAX_PRACTICE_ARTICLES, TRIAL_ARTICLES, SAMPLES = 2000, 500, 32, 5
EVERYDAY_TOKENS = 12_000  # A tokenizer's ids go roughly by frequency.
TOOK, TOOK_FAINTLY = 0.6, 0.3  # shares of the trial headlines that are in the style


@dataclass(frozen=True)
class TaughtStyle:
    folder: Path  # the whole checkpoint
    style_folder: Path  # the style alone
    samples: list[tuple[str, str]]  # plain and styled headlines of articles that were not trained on
    in_style: float  # the share of those articles whose headline is in the style
    report: str  # how well the style took, in words


class _Lesson:
    """The steps of teaching. Each keeps its result in `work`, so that a second run goes on where the first stopped."""

    def __init__(self, model: Any, name: str, work: WorkFolder) -> None:
        self.model, self.name, self.work = model, name, work

    def train(self, step: str, rows: Sequence[Example], rewards: Mapping[Any, float] | None = None) -> None:
        done, model = self.work.path / f"{step}.safetensors", self.model
        model.parts.clear()
        gc.collect()  # Earlier copies of the model sit in reference cycles, at a gigabyte each.
        if not done.exists():
            print(f"Learning from {len(rows)} {step}", file=sys.stderr)
            batch, steps = (REWARD_STORIES, REWARD_STEPS) if rewards else (BATCH, STEPS)
            args = TrainingArguments(
                str(self.work.path / step),
                max_steps=min(steps, MAX_EPOCHS * math.ceil(len(rows) / batch)),
                per_device_train_batch_size=batch,
                learning_rate=REWARD_LEARNING_RATE if rewards else LEARNING_RATE,
                warmup_steps=3,
                bf16=has_bf16() if model.device.type == "cpu" else is_torch_bf16_gpu_available(),
                save_steps=20,
                save_total_limit=2,
                logging_strategy="no",
                disable_tqdm=False,
                **device_arguments(model.device),
            )
            learner = model.with_config(stylistic_weight=1.0)  # A copy, whose word lists and precision may change.
            learner.train_only([self.name])
            for name, weight in model.named_parameters():
                if name in learner.frozen and weight.dtype == torch.float32:  # One backbone in memory serves both.
                    learner.get_parameter(name).data = weight.data
            if args.bf16:
                learner.halve_backbone()
            trainer = SSHGTrainer(
                learner, args, [{**row, "style": self.name} for row in rows], rewards=rewards, drift_cost=DRIFT_COST
            )
            trainer.remove_callback(PrinterCallback)
            trainer.train(resume_from_checkpoint=last_whole_checkpoint(self.work.path / step))
            own = {key: weight.detach().half() for key, weight in learner.named_parameters() if weight.requires_grad}
            with staged(self.work.path) as staging:
                write_weights(own, staging / done.name)
        model.load_state_dict(read_weights(str(done)), strict=False)

    def plain_versions(self, lines: list[str], news: list[str], spellings: Mapping[str, str]) -> list[Example]:
        """Each line with a plain source: itself without the style's words, and the plain style's paraphrase of it."""
        processor, own_words = self.model.processor, set(self.model.processor.style_words[self.name])
        usual = [usually_spelt(line, spellings) for line in lines]
        words = sorted(
            own_words.intersection(word for line in usual for word in words_of(line)) - {*words_of(" ".join(news))}
        )
        rare = {
            word
            for word, ids in zip(words, processor.token_ids(words), strict=True)
            if ids[1:] or ids[0] > EVERYDAY_TOKENS
        }
        marked = marked_words(usual, news, own_words)
        sources = [f"{capitalise(without(marked, line))}." for line in usual]
        paraphrases = self.work.kept("paraphrases", lambda: quick_headlines(self.model, sources, avoid=rare | marked))
        pairs = []
        for line, source, paraphrase in zip(lines, sources, paraphrases, strict=True):
            # A source that lost the line's names or its content would teach the style to invent them.
            lost = (
                unsupported_words(line, paraphrase, processor.lexicon | own_words)
                or stated_share(source, paraphrase) < 0.4
            )
            for text in dict.fromkeys(
                [capitalise(without(marked | rare, source[:-1])), source[:-1] if lost else paraphrase]
            ):
                pairs += [{"article": f"{text}.", "headline": line}] * (stated_share(source, text) >= 0.4)
        # The search finds the likeliest headline, and that is a copy of the source if many pairs are nearly copies.
        pairs.sort(key=lambda pair: -len({*words_of(pair["headline"])} - {*words_of(pair["article"])}))
        return pairs[: math.ceil(CHANGED_SHARE * len(pairs))]

    def reward(self, lines: list[str], plain: list[str], articles: list[str], drafts: list[str]) -> None:
        """Practise on real stories, for a classifier of the examples, for the judge, and for keeping plain's news."""
        classifier = ngram_classifier(lines, plain + drafts, token_pattern=r"\w+|[?!]")
        settings = self.model.config.settings_of(self.name)

        def sounds_like_the_examples(headlines: list[str]) -> list[float]:
            return classifier.predict_proba(headlines)[:, 1].clip(max=ENOUGH_STYLE).tolist()

        rows: list[Any] = [
            {
                "article": f"{draft}." if settings.restyles else article,
                "headline": draft,
                "max_chars": settings.max_chars,
            }
            for article, draft in zip(articles, drafts, strict=True)
            if draft
        ]
        rewards: dict[Any, float] = {sounds_like_the_examples: 1.5, rouge_1: 1.0}
        if rows:
            self.train("rewards", rows, rewards | ({faithfulness: 1.0} if self.model.config.judge else {}))

    def trial(self, lines: list[str], plain: list[str], articles: list[str]) -> dict[str, Any]:
        """By a classifier of letters, which gave no reward. A headline counts only if the plain one does not."""
        print(f"Trying the style on {len(articles)} other articles", file=sys.stderr)
        written = self.model.eval().write(articles, style=["plain", self.name], sober=False)
        pairs = [(own[0]["headline"], own[1]) for own in written if isinstance(own, list)]
        prefix = self.model.config.settings_of(self.name).prefix
        styled = [(before, after["headline"].removeprefix(prefix)) for before, after in pairs if not after["fallback"]]
        judge = ngram_classifier(lines, plain, analyzer="char_wb", ngram_range=(1, 4))
        return {
            "in_style": sum(judge.predict(pair).tolist() == [False, True] for pair in styled) / len(articles),
            "fell_back": 1 - len(styled) / len(articles),
            "kept": fmean([stated_share(before, after["headline"]) for before, after in pairs] or [0]),
            "samples": [(before, after["headline"]) for before, after in pairs[:SAMPLES]],
        }


def _report(trial: dict[str, Any], form: dict[str, Any], articles: int) -> str:
    share = trial["in_style"]
    outcome = "took" if share >= TOOK else "took only in part" if share >= TOOK_FAINTLY else "did not take"
    traits = {"prefix": "the prefix {!r}", "case": "Title Case", "max_chars": "a limit of {} characters"}
    learnt = ", ".join(traits[name].format(value) for name, value in form.items())
    return (
        f"The style's wording {outcome}: on {articles} articles that it had not seen, {share:.0%} of headlines sound "
        f"like the examples, {trial['fell_back']:.0%} fell back to plain, and they keep {trial['kept']:.0%} of "
        "plain's words."
        + f" It learnt {learnt}." * bool(learnt)
        + " More examples, or ones that differ more from plain news, may help." * (share < TOOK)
    )


def _supported_pairs(examples: list[Example], model: Any) -> list[Example]:
    """A headline with a name or number that the model cannot read in its article would teach invention."""
    processor = model.processor
    lexicon = processor.lexicon | set(processor.style_words[model.config.styles[-1]])
    pairs = [{**each, "article": processor.decode(processor.article_ids(each["article"]))} for each in examples]
    pairs = [each for each in pairs if len(unsupported_words(each["headline"], each["article"], lexicon)) < 2]
    if len(pairs) < len(examples) / 4:
        raise ValueError("Most headlines have names or numbers that their articles lack. Are the rows out of step?")
    return pairs


def add_style(
    name: str,
    examples: Any,
    output: str | os.PathLike[str],
    model: Any = "s-shg",
    articles: Any = None,
    device: Any = None,
    serious: bool = False,
) -> TaughtStyle:
    """Write to `output` a checkpoint that has the styles of `model` and a new one. Call it again to resume.

    Args:
        name: The new style's.
        examples: Sentences in the style, or pairs with `article` and `headline`: a list, a `datasets` set or a path.
        output: A folder that is new or empty.
        model: An S-SHG model, its folder or its Hub id.
        articles: Articles to practise on, in place of the shipped leads: a list or a path.
        device: Where to train. By default on a GPU if there is one.
        serious: Whether the style is fit for a grave story, as a house voice is and a joke is not.

    Returns:
        The checkpoint's `folder`, the `style_folder` of the style alone, `samples` of headlines before and after, and a
        `report` on how well the style took.

    Example:
        >>> taught = add_style("pirate", "pirate.txt", "house")  # doctest: +SKIP
        >>> pipe.load_style(taught.style_folder)  # doctest: +SKIP
    """
    check_is_free(output := Path(output))
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise ValueError("A style is taught in one process. Run this without accelerate launch.")
    device_arguments(device := available_device(device))
    base = load_model(model) if isinstance(model, str | os.PathLike) else model
    if not hasattr(base, "check_style_name"):
        raise ValueError("Only S-SHG has styles. PORL-HG writes in one.")
    base.check_style_name(name)
    (rows, form), practice = (
        read_examples(examples, base.processor.lexicon),
        read_articles(articles, base.processor.lexicon),
    )
    for each in (rows, practice):
        Random(0).shuffle(each)  # type: ignore[arg-type]
    lines, paired = without_stock_phrases([row["headline"] for row in rows]), "article" in rows[0]
    rows = [{**row, "headline": line} for row, line in zip(rows, lines, strict=True)]
    tried = min(TRIAL_ARTICLES, len(practice) // 4)
    trial_articles, practice = practice[:tried], practice[tried:][:MAX_PRACTICE_ARTICLES]

    set_seed(0)
    grown, own_words = base.with_config().to(device), style_words(lines)
    grown.add_untrained_style(name)
    spellings = respellings(own_words, grown.processor.headline_words)
    grown.processor.style_words[name] = sorted(own_words | {*spellings, *(word.rstrip("'") for word in spellings)})
    grown.config.style_settings[name] = {**form, "restyles": not paired, "serious": serious}
    pairs = _supported_pairs(rows, grown) if paired else []
    origin = {"name": name, "examples": hashlib.sha256(json.dumps([rows, form, practice]).encode()).hexdigest()}
    origin |= {"styles": base.config.styles, "base": base_digest(base.delta_state_dict(), base.config)}
    work = WorkFolder(output.resolve().with_name(f"{output.resolve().name}.partial"), origin)

    with work.locked():
        lesson = _Lesson(grown, name, work.claim())
        drafts = work.kept("drafts", lambda: quick_headlines(grown, practice, max_chars=form.get("max_chars")))
        pairs = pairs or lesson.plain_versions(lines[:MAX_LINES], practice, spellings)
        lesson.train("pairs", pairs)
        plain = [] if paired else [pair["article"][:-1] for pair in pairs]
        lesson.reward(lines, plain, practice, drafts)
        trial = work.kept("trial", lambda: lesson.trial(lines, plain + drafts, trial_articles))

        report, kind = _report(trial, form, tried), "pairs of article and headline" if paired else "sentences"
        grown.config.provenance.append(
            {"style": name, "data": f"{len(rows):,} {kind}, not included.", "figures": report}
        )
        grown.save_pretrained(finished := work.path / "finished")
        grown.save_style(name, finished / "style")
        check_is_free(output)
        if output.exists():
            output.rmdir()
        finished.rename(output)
    shutil.rmtree(work.path)
    return TaughtStyle(
        output, output / "style", [(old, new) for old, new in trial["samples"]], trial["in_style"], report
    )
