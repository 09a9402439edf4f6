"""`PORLHGTrainer`: the three pre-training phases of PORL-HG, and A2C."""

from collections.abc import Mapping
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from transformers import TrainingArguments

from ..modeling.configuration import PLAIN
from ..modeling.modeling_porlhg import PORLHGForConditionalGeneration
from ..rewards import PAPERS_REWARD, Reward
from . import porlhg_data as data
from .base_trainer import EvalDataset, HeadlineTrainer, as_dataset

# What each phase trains, in the order in which they are meant to run.
PHASES = {"predictor": "predictor", "extractor": "extractor", "abstractor": PLAIN, "a2c": "extractor"}


def a2c_loss(logits: Tensor, values: Tensor, candidates: Tensor, rewards: Tensor, draws: Tensor) -> dict[str, Any]:
    """One A2C update. An episode is one step: choose a sentence, and be rewarded for its rewrite.

    Args:
        logits, values: The actor's (articles, sentences) and the critic's (articles,).
        candidates, rewards: (articles, candidates), the sentences with a cached rewrite (-1 for none), and r for each.
        draws: (articles, actions), uniform in [0, 1).
    """
    # The policy pi(s), over the sentences whose reward is known.
    log_policy = logits.gather(1, candidates.clamp(min=0)).masked_fill(candidates < 0, -torch.inf).log_softmax(1)

    # Act: j ~ pi(s).
    cumulative = log_policy.detach().exp().cumsum(1)
    actions = torch.searchsorted(cumulative, draws * cumulative[:, -1:])

    # r = the weighted rewards of abs(s_j), and the advantage A = r - V(s).
    reward = rewards.gather(1, actions)
    advantage = reward - values[:, None]

    # The actor follows A * grad log pi(j | s), and the critic regresses on r.
    actor = -(advantage.detach() * log_policy.gather(1, actions)).mean()
    critic = advantage.square().mean()
    terms = {"actor": actor, "critic": critic, "reward": reward.mean()}
    return {"loss": actor + critic, "logits": logits, "terms": terms}


class PORLHGTrainer(HeadlineTrainer):
    """Trains one phase of `PORLHGForConditionalGeneration`, and freezes the rest of it.

    Args:
        model, args, train_dataset, eval_dataset, **kwargs: As for `SSHGTrainer`. `compute_metrics` gets the logits of
            the phase's own choice: of being popular, of each sentence, or of each token.
        phase: `"predictor"` takes a `headline` column with a raw `count`, a 0 or 1 in `popular`, or the `loser` that it
            beat, and may have a `signal`. `"extractor"`, `"abstractor"` and `"a2c"` take `article` and `headline`.
            The extractor's phase also fits the topics, and retrieves by `count` if there is one.
        rewards: For A2C, functions like those of `hf_headlines.rewards`, with their weights. By default the paper's.
        candidates: For A2C, how many sentences of each article are rewritten and can be chosen.

    Example:
        >>> output = PORLHGTrainer(porlhg, TrainingArguments("run"), rows, phase="extractor").train()
    """

    def __init__(
        self,
        model: PORLHGForConditionalGeneration,
        args: TrainingArguments | None = None,
        train_dataset: Dataset | None = None,
        eval_dataset: EvalDataset = None,
        phase: str = "a2c",
        rewards: Mapping[Reward, float] | None = None,
        candidates: int = 6,
        **kwargs: Any,
    ) -> None:
        if phase not in PHASES:
            raise ValueError(f"Unknown phase {phase!r}. Known: {', '.join(PHASES)}.")
        if rewards is not None and (phase != "a2c" or not rewards):
            raise ValueError("rewards belong to the a2c phase, and must name at least one function.")
        args = args or TrainingArguments(learning_rate=1e-4 if phase == "a2c" else 1e-3)
        self.phase, self.rewards, self.candidates = phase, rewards or PAPERS_REWARD, candidates
        model.to(args.device).eval()
        # A model with no shared weights of its own yet must learn them here.
        untrained = not any(weight.any() for name, weight in model.named_parameters() if "lora_B.shared" in name)
        model.train_only([PHASES[phase], *["shared"] * (phase == "abstractor" and untrained)])
        if phase == "extractor" and train_dataset is not None:
            if model.topics is None:  # The paper's two CNNs are one. Ours part here, so that the reward stays fixed.
                model.extractor.cnn.load_state_dict(model.predictor.cnn.state_dict())
            train_dataset = data.extractor_rows(as_dataset(train_dataset), model, refit_topics=True)
        collator = data.PORLHGCollator(model, phase, args.seed)
        super().__init__(model, args, collator, train_dataset, eval_dataset, **kwargs)
        if phase == "abstractor" and self.train_dataset is not None:
            rows: Any = self.train_dataset
            model.processor.learn_words(rows["article"], rows["headline"])

    def _prepare(self, dataset: Dataset, model: Any) -> Dataset:
        if self.phase == "a2c":
            return data.a2c_rows(dataset, model, self.rewards, self.candidates)
        prepare = {
            "predictor": data.popularity_rows,
            "extractor": data.extractor_rows,
            "abstractor": data.abstractor_rows,
        }
        return prepare[self.phase](dataset, model)  # type: ignore[operator]

    def _outputs(self, model: Any, inputs: dict[str, Any]) -> Mapping[str, Any]:
        if self.phase != "a2c":
            return model(phase=self.phase, **inputs)
        experience = {name: inputs.pop(name) for name in ("candidates", "rewards", "draws")}
        del inputs["labels"]  # The best-rewarded sentence, which only `compute_metrics` sees.
        return a2c_loss(**model(phase=self.phase, **inputs), **experience)
