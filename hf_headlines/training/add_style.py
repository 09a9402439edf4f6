"""`add_style`: teach the model a new style from examples, and leave the other styles as they are."""

import gc
import hashlib
import json
import math
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean, quantiles
from typing import Any

from datasets import Dataset
from safetensors.torch import save_file
from tqdm.auto import tqdm
from transformers import PrinterCallback, TrainingArguments, set_seed
from transformers.utils import is_torch_bf16_gpu_available

from ..atomic import staged
from ..data.resume import WorkFolder, last_whole_checkpoint
from ..evaluation.classifiers import ngram_classifier
from ..loading import available_device, load_model
from ..modeling.configuration import PLAIN
from ..modeling.engine.kernels import has_bf16
from ..modeling.generation.generator import quick_headlines
from ..modeling.storage.styles import base_digest
from ..modeling.storage.weights import read_weights
from ..processing.grounding import stated_share, unsupported_words
from ..processing.text import capitalise
from .base_trainer import device_arguments
from .sshg_trainer import SSHGTrainer
from .style_data import Example, marked_words, read_articles, read_examples, style_words, without

BATCH = 16
LEARNING_RATE = 1e-3
STRENGTHS = (0.7, 0.85, 1.0)  # Beyond 1, style words crowd in and garble the headline.
ENOUGH_IN_STYLE, ENOUGH_KEPT = 0.9, 0.75  # Of strengths that reach both, the lowest wins.
TRIAL_ARTICLES = 32
MAX_PRACTICE_ARTICLES = 1000
SAMPLES = 5
WRITING_BATCH_SIZE = 32

Evidence = Callable[[Sequence[str]], Any]


@dataclass(frozen=True)
class TaughtStyle:
    folder: Path  # the whole checkpoint
    style_folder: Path  # the style alone
    strength: float
    samples: list[tuple[str, str]]  # plain and styled headlines of articles that were not trained on


class _Lesson:
    """The steps of teaching. Each keeps its result in `work`, so that a second run goes on where the first stopped."""

    def __init__(self, model: Any, name: str, work: WorkFolder) -> None:
        self.model, self.name, self.work, self.kept = model, name, work.path, work.kept

    def write(self, texts: Sequence[str], description: str, **options: Any) -> list[str]:
        """Each text's best headline, or an empty text where there is none in the style."""
        headlines = []
        for start in tqdm(range(0, len(texts), WRITING_BATCH_SIZE), desc=description, unit="batch"):
            for own in self.model.eval().write(texts[start : start + WRITING_BATCH_SIZE], sober=False, **options):
                headlines.append("" if isinstance(own, ValueError) or own[0]["fallback"] else own[0]["headline"])
        return headlines

    def train(self, step: str, pairs: Sequence[tuple[str, str]], min_steps: int, max_epochs: int) -> None:
        done, model = self.work / f"{step}.safetensors", self.model
        gc.collect()  # Earlier copies of the model sit in reference cycles, at a gigabyte each.
        if not done.exists():
            print(f"Training on {len(pairs)} pairs", file=sys.stderr)
            rows = Dataset.from_list(
                [{"article": source, "headline": text, "style": self.name} for source, text in pairs]
            )
            args = TrainingArguments(
                str(self.work / step),
                num_train_epochs=min(max_epochs, math.ceil(min_steps * BATCH / len(rows))),
                per_device_train_batch_size=BATCH,
                learning_rate=LEARNING_RATE,
                warmup_steps=5,
                bf16=has_bf16() if model.device.type == "cpu" else is_torch_bf16_gpu_available(),
                **device_arguments(model.device),
                save_steps=50,
                save_total_limit=2,
                logging_strategy="no",
                disable_tqdm=False,
            )
            learner = model.with_config(stylistic_weight=1.0)  # A copy, whose word lists and precision may change.
            learner.train_only([self.name])
            if args.bf16:
                learner.halve_backbone()
            trainer = SSHGTrainer(learner, args, rows)
            trainer.remove_callback(PrinterCallback)
            trainer.train(resume_from_checkpoint=last_whole_checkpoint(self.work / step))
            own = {key: weight.detach().half() for key, weight in learner.named_parameters() if weight.requires_grad}
            with staged(self.work) as staging:
                save_file(own, staging / done.name)
        model.load_state_dict(read_weights(str(done)), strict=False)

    def learn_from_lines(self, lines: list[str], articles: list[str], rng: Random) -> Evidence:
        """Inverse paraphrasing, then self-training. Returns the classifier that chose among its results.

        The style first learns to restyle a plain headline. It then restyles the plain headlines of real articles, and
        learns to write from an article those results that pass the checks.
        """
        marked = marked_words(lines, articles, self.model.processor.style_words[self.name])
        bare = [capitalise(without(marked, line)) for line in lines]
        paraphrases = self.kept("paraphrases", lambda: quick_headlines(self.model, [f"{text}." for text in bare]))
        # A paraphrase that lost the line's content would teach the style to invent it.
        plain = [text if stated_share(own, text) >= 0.75 else own for own, text in zip(bare, paraphrases, strict=True)]
        pseudo = [(f"{source}.", line) for source, line in zip(plain, lines, strict=True) if len(source.split()) > 1]
        self.train("restyling", pseudo, min_steps=100, max_epochs=6)

        headlines = self.kept("plain", lambda: quick_headlines(self.model, articles))
        usable = [(article, f"{text}.") for article, text in zip(articles, headlines, strict=True) if text]
        restyled = self.kept("restyled", lambda: self.write([text for _, text in usable], "Restyling", style=self.name))
        evidence = _style_evidence(lines, plain)
        made = [(article, text) for (article, _), text in zip(usable, restyled, strict=True) if text]
        made = sorted(made, key=lambda pair: -evidence([pair[1]])[0])[: round(0.7 * len(made))]
        self.train("articles", made + rng.sample(pseudo, min(len(pseudo), len(made) // 2 + 1)), 50, max_epochs=3)
        return evidence

    def try_strengths(self, evidence: Evidence, held_out: list[str], articles: list[str]) -> dict[str, Any]:
        """The strength at which most headlines are as clearly styled as the held-out examples, and keep the news."""
        bar = quantiles(evidence(held_out), n=10)[0]
        plain = self.write(articles, "Trying plain")
        trials: list[dict[str, Any]] = []
        for strength in STRENGTHS:
            styled = self.write(articles, f"Trying strength {strength}", style=self.name, strength=strength)
            pairs = [(before, after or before) for before, after in zip(plain, styled, strict=True) if before]
            in_style = fmean(evidence([after for _, after in pairs]) >= bar) if pairs else 0.0
            kept = fmean(stated_share(before, after) for before, after in pairs) if pairs else 0.0
            trials.append({"strength": strength, "in_style": in_style, "kept": kept, "samples": pairs[:SAMPLES]})
        return max(
            trials, key=lambda trial: min(trial["in_style"], ENOUGH_IN_STYLE) + 2 * min(trial["kept"], ENOUGH_KEPT)
        )


def _style_evidence(styled: Sequence[str], plain: Sequence[str]) -> Evidence:
    """Gives texts' log-odds of being in the style, by their words and punctuation."""
    return ngram_classifier(styled, plain, token_pattern=r"\w+|[^\w\s]").decision_function


def _supported_pairs(examples: list[Example], model: Any) -> list[tuple[str, str]]:
    """A headline with a name or number that the model cannot read in its article would teach invention."""
    processor, pairs = model.processor, []
    lexicon = processor.lexicon | set(processor.style_words[model.config.styles[-1]])
    for example in examples:
        read = processor.decode(processor.article_ids(example["article"]))
        if len(unsupported_words(example["headline"], read, lexicon)) < 2:
            pairs.append((read, example["headline"]))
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
) -> TaughtStyle:
    """Write to `output` a checkpoint that has the styles of `model` and a new one. Call it again to resume.

    Args:
        name: The new style's.
        examples: Sentences in the style, or pairs with `article` and `headline`: a list, a `datasets` set or a path.
        output: A folder that is new or empty.
        model: An S-SHG model, its folder or its Hub id.
        articles: Articles to practise on, in place of the shipped leads: a list or a path.
        device: Where to train. By default on a GPU if there is one.

    Returns:
        The checkpoint's `folder`, the `style_folder` of the style alone, and `samples` of headlines before and after.

    Example:
        >>> taught = add_style("pirate", "pirate.txt", "house")  # doctest: +SKIP
        >>> pipe.load_style(taught.style_folder)  # doctest: +SKIP
    """
    output = Path(output)
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise ValueError(f"{output} is not an empty folder, and nothing in it is overwritten. Name another.")
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise ValueError("A style is taught in one process. Run this without accelerate launch.")
    base = load_model(model) if isinstance(model, str | os.PathLike) else model
    if not hasattr(base, "check_style_name"):
        raise ValueError("Only S-SHG has styles. PORL-HG writes in one.")
    base.check_style_name(name)
    device_arguments(device := available_device(device))
    rows, practice = read_examples(examples, base.processor.lexicon), read_articles(articles, base.processor.lexicon)
    rng, paired = Random(0), "article" in rows[0]
    rng.shuffle(rows)
    rng.shuffle(practice)
    held, tried = min(100, len(rows) // 10), min(TRIAL_ARTICLES, len(practice) // 4)
    lines = [row["headline"] for row in rows]

    set_seed(0)
    grown = base.with_config().to(device)
    grown.add_untrained_style(name)
    grown.processor.style_words[name] = style_words(lines)
    pairs = _supported_pairs(rows[held:], grown) if paired else []
    work = output.resolve().with_name(f"{output.resolve().name}.partial")
    content = hashlib.sha256(json.dumps([rows, practice]).encode()).hexdigest()
    origin = {"name": name, "examples": content, "styles": base.config.styles}
    lesson = _Lesson(
        grown, name, WorkFolder(work, {**origin, "base": base_digest(base.delta_state_dict(), base.config)}).claim()
    )
    if paired:
        lesson.train("pairs", pairs, min_steps=60, max_epochs=6)
        plain = lesson.kept("plain", lambda: quick_headlines(grown, [article for article, _ in pairs[:500]]))
        evidence = _style_evidence(lines[held:], plain)
    else:
        evidence = lesson.learn_from_lines(lines[held:], practice[tried:][:MAX_PRACTICE_ARTICLES], rng)
    best = lesson.kept("strength", lambda: lesson.try_strengths(evidence, lines[:held], practice[:tried]))

    grown.config.style_strengths[name] = best["strength"]
    figures = (
        f"on {tried} held-out articles, {best['in_style']:.0%} of headlines are in the style by the classifier that "
        f"set its strength, and they keep {best['kept']:.0%} of the {PLAIN} headlines' words."
    )
    kind = "pairs of article and headline" if paired else "sentences with no articles"
    grown.config.provenance.append({"style": name, "data": f"{len(rows):,} {kind}, not included.", "figures": figures})
    finished = work / "finished"
    grown.save_pretrained(finished)
    grown.save_style(name, finished / "style")
    if output.exists():
        output.rmdir()
    finished.rename(output)
    shutil.rmtree(work)
    return TaughtStyle(
        output, output / "style", best["strength"], [(before, after) for before, after in best["samples"]]
    )
