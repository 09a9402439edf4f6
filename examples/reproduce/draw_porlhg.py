"""Draw the pictures of docs/results.md. Run porlhg_ablations.py first.

python examples/reproduce/draw_porlhg.py runs/porl-hg-paper docs/images
"""

import argparse
import json
import textwrap
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from matplotlib import colormaps
from matplotlib.figure import Figure

from hf_headlines.loading import load_model
from hf_headlines.modeling.configuration import SIGNALS
from hf_headlines.modeling.layers.popularity import word_vectors

# Model-written, about no real events.
HEADLINES = [
    "Why the president cannot win the fight over health care",
    "Senate Republicans block a tax on billionaires",
    "Museum opens an exhibition of Dutch paintings",
    "Norway wins the cross-country relay",
]
ARTICLE = """It was standing room only at City Hall on Tuesday night. Some people had queued since noon. The council in
Portland voted to raise taxes on the wealthiest homeowners to pay for free buses. Opponents said they would go to court.
The vote was seven to four. The buses are due to start running in March."""
SMOOTHING = 4


def reward_curves(curves: dict[str, list[list[float]]]) -> Figure:
    figure = Figure(figsize=(6.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for label, points in curves.items():
        steps, rewards = zip(*points, strict=True)
        means = [fmean(rewards[max(0, end - SMOOTHING) : end]) for end in range(1, len(rewards) + 1)]
        axes.plot(steps, means, label=label)
    axes.set(xlabel="A2C step", ylabel="ROUGE-L + popularity", title="Reward during training (running mean)")
    axes.legend()
    return figure


def cnn_responses(model: Any) -> Figure:
    """Each feature map's value times the gradient of the comments output with respect to it, summed by width."""
    figure, config = Figure(figsize=(8, 5.5), layout="constrained"), model.config
    for axes, headline in zip(figure.subplots(len(HEADLINES)), HEADLINES, strict=True):
        tokens, maps = torch.tensor(model.processor.token_ids([" " + headline])), []
        hook = model.predictor.cnn.register_forward_hook(lambda _, __, output, maps=maps: maps.append(output))
        vectors = word_vectors(model.get_input_embeddings(), tokens).requires_grad_()
        logit = model.predictor(vectors, torch.ones_like(tokens).bool())[0, 0, SIGNALS.index("comments")]
        hook.remove()
        pull = (torch.autograd.grad(logit, maps)[0] * maps[0])[0].view(-1, len(config.cnn_widths), config.cnn_filters)
        image = axes.imshow(pull.sum(2).T.detach(), cmap="RdBu_r", vmin=-0.6, vmax=0.6, aspect="auto")
        axes.set_xticks(range(tokens.shape[1]), [model.processor.decode([token]) for token in tokens[0].tolist()])
        axes.set_yticks(range(len(config.cnn_widths)), [f"width {width}" for width in config.cnn_widths])
        axes.set_title(f"popularity {logit.sigmoid():.2f}", loc="left", fontsize=9)
    figure.colorbar(image, ax=figure.axes, label="pull on the log-odds, from the words that start here")
    return figure


def shaded_article(model: Any) -> Figure:
    sentences = model.processor.sentence_ids(" ".join(ARTICLE.split()))
    figure = Figure(figsize=(8, 2.8), layout="constrained")
    probs = model.sentence_probs(sentences)
    for axes, tokens, chance in zip(figure.subplots(len(sentences)), sentences, probs, strict=True):
        axes.set(xticks=[], yticks=[], facecolor=colormaps["Oranges"](0.7 * chance))
        axes.text(0.01, 0.5, f"{chance:.0%}", va="center", weight="bold")
        axes.text(0.08, 0.5, textwrap.fill(model.processor.decode(tokens), 105), va="center", fontsize=9)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the output folder of the recipe")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    model, curves = load_model(args.run / "final"), json.loads((args.run / "ablations/curves.json").read_text())
    for name, figure in (
        ("reward", reward_curves(curves)),
        ("cnn", cnn_responses(model)),
        ("sentences", shaded_article(model)),
    ):
        figure.savefig(args.output / f"porl-hg-{name}.png", dpi=100)


if __name__ == "__main__":
    main()
